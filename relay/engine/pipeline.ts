import { MAX_EVIDENCE_LENGTH, MAX_NAME_LENGTH, MAX_REASON_LENGTH, type RejectBody } from '../../schema/record.ts';
import { lazy } from '../base/lazy.ts';
import { truncate } from '../base/text.ts';
import { excerpt } from '../effects/redaction/redact.ts';
import { Changes } from './changes.ts';
import { joinWithin } from './context-budget.ts';
import type { Event, Outcome } from './event.ts';
import { textsDue } from './late-context.ts';
import { isActive } from './layer.ts';
import { stepsSeenBy } from './layer-steps.ts';
import type { Op, Requests, Situation } from './op.ts';
import { OpRunner } from './op-runner.ts';
import { selectOps } from './op-selection.ts';
import { saveBeforeCall } from './saving.ts';
import { settleScripts } from './script-gate.ts';
import { SessionMemory } from './session-memory.ts';
import { describeViolation, type Violation, verdictOf, withoutAsking } from './violation.ts';

/** Unlike `oneLine`, it also drops control characters, which a terminal would obey. */
const plainLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, ' ');

/**
 * Tells the user once that a report was answered, whichever ops the policy has.
 * A reply is not signed, so it never goes into an agent's context.
 */
function announceReplies({ event, layers, unattended, services }: Situation, { notify, write }: Requests): void {
  const userIsPresent = (event.kind === 'session_start' || event.kind === 'prompt') && !unattended;
  if (!userIsPresent || !layers.some(({ name }) => name === 'fleet')) return;
  try {
    for (const { record, rule, closed_by, reply } of services.store().replies.unannounced()) {
      notify(plainLine(`Holdgate: ${closed_by} closed your report of ${rule}${reply ? `: ${reply}` : '.'}`));
      write((store) => store.replies.markAnnounced(record));
    }
  } catch {
    // A store that cannot be read must not fail the event. The replies wait for a later prompt.
  }
}

const OP_TIMEOUT_MS = 10_000;

export interface PipelineResult {
  outcome: Outcome;
  violations: Violation[];
  changes: Changes;
}

function rejectOf(violation: Violation, event: Event): RejectBody {
  return {
    kind: 'reject',
    event: truncate(event.name, MAX_NAME_LENGTH),
    op: violation.op,
    rule: violation.rule,
    layer: violation.layer.name,
    tool: 'call' in event ? truncate(event.call.tool, MAX_NAME_LENGTH) : undefined,
    action: violation.action,
    reason: excerpt(violation.reason, MAX_REASON_LENGTH),
    evidence: excerpt(violation.evidence, MAX_EVIDENCE_LENGTH),
    suppressed: violation.suppressed || undefined,
    failure: violation.failure,
    lifted: violation.lifted,
    after_the_fact: violation.isAfterTheFact,
  };
}

/** Gates, responders, injectors, recorders. It reads only through the situation, and writes nothing. */
export async function runPipeline(
  situation: Situation,
  ops: readonly Op[],
  opTimeoutMs: number = OP_TIMEOUT_MS,
): Promise<PipelineResult> {
  const { event, layers, world, unattended } = situation;
  const changes = new Changes();
  const inForce = event.kind === 'unreadable' ? [] : selectOps(ops, layers, world);
  const selected = event.kind === 'tool_call' ? inForce.filter(({ op }) => !op.skipsToolCalls) : inForce;
  const outcome: Outcome = {};
  const settings = Object.fromEntries(inForce.map((one) => [one.op.name, one.settings]));
  const violations: Violation[] = [];
  const steps = lazy(() => stepsSeenBy(undefined, situation));
  const memory = new SessionMemory(situation);
  const runner = new OpRunner(
    { ...situation, steps, pastOf: memory.pastOf, ops: settings, outcome, violations },
    changes,
    opTimeoutMs,
  );

  const objections = await settleScripts(await memory.judge(), situation);
  for (const one of selected) {
    const violation = one.op.gate && (await runner.gate(one));
    if (violation) objections.push(violation);
  }
  const judged = objections.map((violation) => withoutAsking(violation, event.abilities, unattended));
  const { after, line } =
    event.kind === 'tool_call' ? await saveBeforeCall(judged, selected, runner) : { after: judged };
  violations.push(...after);
  for (const violation of violations) changes.record(rejectOf(violation, event));

  const verdict = verdictOf(violations);
  if (verdict) outcome.verdict = verdict;
  memory.keep(verdict, changes);
  const replacing = violations.find(({ replacement, suppressed }) => replacement !== undefined && !suppressed);
  if (replacing) outcome.output = replacing.replacement;

  if (event.kind === 'prompt' && !verdict) {
    for (const one of selected) {
      const answer = outcome.answer ?? (await runner.failingOpen(one, one.op.respond));
      if (answer !== undefined) outcome.answer = answer;
    }
  }

  // Injectors mark what they have delivered, so they run only when the model will see it.
  if (event.abilities.context > 0 && verdict?.action !== 'deny' && outcome.answer === undefined) {
    const texts = violations
      .filter(({ action, suppressed }) => action === 'warn' && !suppressed)
      .map(describeViolation);
    if (line) texts.push(line);
    for (const one of selected) {
      const text = one.op.inject && (await runner.failingOpen(one, one.op.inject));
      if (text) texts.push(text);
    }
    const due = textsDue(texts, situation, changes);
    if (due.length > 0) outcome.context = joinWithin(due, event.abilities.context);
  }

  for (const one of selected) if (one.op.record) await runner.failingOpen(one, one.op.record);

  if (event.kind === 'session_start') {
    for (const layer of layers) {
      const trouble = isActive(layer) ? layer.caveat : layer.problem;
      if (trouble) changes.notify(`Holdgate: ${trouble}`);
    }
  }
  announceReplies(situation, changes);
  if (changes.notices.length > 0) outcome.notice = changes.notices.join('\n');
  return { outcome, violations, changes };
}
