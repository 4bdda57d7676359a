import { listed, partsOf } from '../../schema/match.ts';
import type { CompiledPolicy } from '../../schema/policy.ts';
import { analyse } from '../effects/analyse.ts';
import { joinSteps, mappedSteps } from '../effects/mcp/mapped.ts';
import { excerpt } from '../effects/redaction/redact.ts';
import type { World } from '../effects/world.ts';
import { ImaginedSession } from '../engine/rule-memory.ts';
import { createRuleSet, type Hit, type Subject } from '../rules/rule-set.ts';
import { runConditionsOf } from '../rules/run-matcher.ts';
import type { PastCall } from '../store/history.ts';

const EXAMPLES_PER_RULE = 3;
const SLICE_MS = 0.25;

interface RuleChange {
  rule: string;
  newly_refused: number;
  newly_passed: number;
  /** A few of those calls, redacted. They stay on this machine. */
  examples: { change: 'newly_refused' | 'newly_passed'; evidence: string }[];
}

export interface Replayed {
  calls: number;
  /** Calls past a limit, which neither policy could judge. */
  unjudged: number;
  /** All the calls that the draft refuses. */
  refused: number;
  newly_refused: number;
  newly_passed: number;
  /** Only the rules that change something, the busiest first. */
  rules: RuleChange[];
}

type Judging = Pick<CompiledPolicy, 'rules' | 'tools'> & Partial<Pick<CompiledPolicy, 'ops'>>;

/**
 * Gives the refusals of each past call, in order. A rule's mode is ignored, so one in observe mode counts for what it
 * would refuse. The history has no results, so tests are taken to have passed, and a person to have said yes.
 */
function refusalsUnder(policy: Judging = { rules: [] }): (subject: Subject, past: PastCall) => Hit[] {
  const rules = createRuleSet(policy.rules);
  const sessions = new Map<string, ImaginedSession>();
  return (subject, { session: id }) => {
    const session = (id && sessions.get(id)) || new ImaginedSession(policy, rules);
    if (id) sessions.set(id, session);
    const hits = session.play(mapped(subject, policy.tools));
    return hits.filter(({ rule, error }) => rule.action !== 'warn' && error === undefined);
  };
}

/** Each policy judges a call with its own `tools`. */
function mapped(subject: Subject, tools: CompiledPolicy['tools']): Subject {
  if (!tools || !('call' in subject)) return subject;
  const { call, world, steps } = subject;
  return { ...subject, steps: joinSteps(call, steps, mappedSteps(call, world, tools)) };
}

/** A rule on a pipe shows the whole command, since `sh` alone explains nothing. A rule on content never does. */
function sampleOf({ rule, evidence }: Hit, { call }: PastCall): string {
  const parts = partsOf(rule.match);
  const runs = parts.flatMap(({ run }) => listed(run)).map(runConditionsOf);
  const isOnPipe = runs.some((run) => run.code_from || run.stdin_from) && !parts.some(({ content }) => content);
  const command = call.actions.find((action) => action.kind === 'shell')?.command;
  return excerpt((isOnPipe && command) || evidence, 200);
}

/**
 * Judges past calls under two policies, against the disk as it is now, and counts where they differ. Nothing is run.
 * A call for which `worldOf` gives no world is left out. `rest` is awaited between short slices of the work.
 */
export async function replay(
  calls: Iterable<PastCall> | AsyncIterable<PastCall>,
  current: Judging | undefined,
  draft: Judging,
  worldOf: (past: PastCall) => World | undefined,
  rest?: () => Promise<void>,
): Promise<Replayed> {
  const [before, after] = [refusalsUnder(current), refusalsUnder(draft)];
  const totals = { calls: 0, unjudged: 0, refused: 0, newly_refused: 0, newly_passed: 0 };
  const changes = new Map<string, RuleChange>();

  function note(change: 'newly_refused' | 'newly_passed', hits: Hit[], past: PastCall): void {
    totals[change]++;
    for (const hit of hits) {
      const entry = changes.get(hit.rule.id) ?? { rule: hit.rule.id, newly_refused: 0, newly_passed: 0, examples: [] };
      changes.set(entry.rule, entry);
      entry[change]++;
      if (entry.examples.length >= EXAMPLES_PER_RULE) continue;
      const evidence = sampleOf(hit, past);
      if (entry.examples.every((example) => example.evidence !== evidence)) entry.examples.push({ change, evidence });
    }
  }

  function judge(past: PastCall): void {
    let subject: Subject | undefined;
    try {
      const world = worldOf(past);
      if (!world) return;
      subject = {
        actor: { ...past.actor, agent: past.agent },
        world,
        call: past.call,
        steps: analyse(past.call, world),
      };
    } catch {
      totals.unjudged++;
    }
    totals.calls++;
    const [was, is] = subject ? [before(subject, past), after(subject, past)] : [[], []];
    if (is.length > 0) totals.refused++;
    if (is.length > 0 && was.length === 0) note('newly_refused', is, past);
    if (is.length === 0 && was.length > 0) note('newly_passed', was, past);
  }

  let sliceStart = performance.now();
  for await (const past of calls) {
    judge(past);
    if (rest && performance.now() - sliceStart > SLICE_MS) {
      await rest();
      sliceStart = performance.now();
    }
  }
  const size = (change: RuleChange): number => change.newly_refused + change.newly_passed;
  return { ...totals, rules: [...changes.values()].sort((a, b) => size(b) - size(a)) };
}
