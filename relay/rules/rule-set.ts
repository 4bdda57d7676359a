import { listed, partsOf, pathConditionsOf } from '../../schema/match.ts';
import type { CompiledRule } from '../../schema/policy.ts';
import { lazy } from '../base/lazy.ts';
import { type Memo, memo } from '../base/memo.ts';
import { parsePathGlob } from '../base/path-glob.ts';
import { truncate } from '../base/text.ts';
import type { ToolCall } from '../effects/call.ts';
import type { Step } from '../effects/step.ts';
import type { World } from '../effects/world.ts';
import { chainOf, definitePart, isCommittedStep } from './committed-steps.ts';
import { appliesTo, createMatchTest, indexKeysOfMatch, indexKeysOfStep, type MatchTest } from './conditions.ts';
import { commandEvidence, MAX_EVIDENCE, redactorFor } from './evidence.ts';
import type { PathKey, StepContext } from './key-tests.ts';
import { keysOf, type SubjectKind } from './match-keys.ts';
import type { Memory } from './memory-tests.ts';
import { createLinkFinder, type Link } from './path-links.ts';
import { soughtGlobs, targetOf } from './path-matcher.ts';
import { EVERY_STEP } from './rule-index.ts';
import { runConditionsOf } from './run-matcher.ts';

export interface Actor {
  /** Set only inside a subagent. */
  id?: string;
  type?: string;
  /** The agent that it runs in, such as `codex`. */
  agent?: string | undefined;
  /** As the agent names it. Not every agent says. */
  permissionMode?: string | undefined;
}

/** What rules are judged against: a tool call with its steps, or a prompt. */
export type Subject = { actor: Actor; world: World; memory?: Memory } & (
  | { call: ToolCall; steps: readonly Step[] }
  | { prompt: string }
);

export interface Hit {
  rule: CompiledRule;
  /** The offending part, in one line. Never a file's content or a prompt's text. */
  evidence: string;
  /** It comes from a file that is committed and unchanged. */
  isCommitted?: boolean;
  /** For a rule that is undoable or has a limit, every step that it matches. */
  steps?: readonly Step[];
  /** Set when the rule could not be judged, in which case `on_error` decides. */
  error?: unknown;
}

export interface RuleSet {
  /** At most one hit for each rule, in the policy's order. */
  match(subject: Subject): Hit[];
}

interface Entry {
  rule: CompiledRule;
  order: number;
  /** Made when the rule is first reached. */
  test?: MatchTest;
  /** Several index keys of one step may lead to the rule, which is judged once. */
  judgedAt?: number;
}

/** A step that does nothing. */
export const emptyStep = (cwd: string): Step => ({
  text: '',
  via: [],
  run: undefined,
  cwd,
  paths: [],
  hosts: [],
  content: [],
  opaque: undefined,
});

/** A stored rule with a pattern that does not parse fails alone, when it is judged. */
function orElse<T>(fallback: T, attempt: () => T): T {
  try {
    return attempt();
  } catch {
    return fallback;
  }
}

const listsSteps = ({ undoable, limit }: CompiledRule): boolean => undoable === true || limit !== undefined;

function indexRules(rules: readonly CompiledRule[], kind: SubjectKind): Map<string, Entry[]> {
  const index = new Map<string, Entry[]>();
  for (const [order, rule] of rules.entries()) {
    const { match } = rule;
    if (!appliesTo(match, kind)) continue;
    if (
      kind === 'prompt' &&
      !partsOf(match)
        .flatMap(keysOf)
        .some(({ entry }) => entry.subject === 'prompt')
    )
      continue;
    const entry = { rule, order };
    for (const key of new Set(orElse([EVERY_STEP], () => indexKeysOfMatch(match)))) {
      if (!index.get(key)?.push(entry)) index.set(key, [entry]);
    }
  }
  return index;
}

function linkFinderFor(rules: readonly CompiledRule[], keys: readonly PathKey[]): (world: World) => Link[] {
  const lists = rules.flatMap((rule) => partsOf(rule.match)).flatMap((part) => keys.flatMap((key) => part[key] ?? []));
  const globs = soughtGlobs(lists.flatMap((paths) => listed(pathConditionsOf(paths).path)));
  return createLinkFinder(globs.flatMap((glob) => orElse([], () => parsePathGlob(glob, false))));
}

/** Shows the command that feeds a step too, since `sh` alone would not explain a refusal. */
function withSources(step: Step, steps: readonly Step[], show: (command: string) => string): string {
  const earlier = steps.slice(0, steps.indexOf(step));
  const source = earlier.findLast(({ run }) => run && run.program === step.run?.codeFrom[0]);
  const command = step.pipeline ?? step.text;
  return source && !command.includes(source.text) && !step.pipeline
    ? `${show(source.text)} … ${show(command)}`
    : show(command);
}

function evidenceOf({ match }: CompiledRule, context: StepContext, hideSecrets: (text: string) => string): string {
  const { subject, step, explanations } = context;
  if (!('call' in subject)) return 'the prompt matches';
  const parts = partsOf(match);
  const clip = (text: string): string => truncate(hideSecrets(text), MAX_EVIDENCE);
  const show = (command: string): string => commandEvidence(command, hideSecrets);

  function command(steps: readonly Step[]): string {
    // Only the program is shown, since the text that a rule on content matched may be a secret.
    if (parts.some((part) => part.content)) return clip(step.run?.program ?? '');
    const runs = parts.flatMap(({ run }) => listed(run)).map(runConditionsOf);
    return runs.some((run) => run.code_from || run.stdin_from) ? withSources(step, steps, show) : show(step.text);
  }

  const isShell = subject.call.actions.some((action) => action.kind === 'shell');
  const doer = (isShell && command(subject.steps)) || clip(subject.call.tool);
  const chain = [...chainOf(step, subject.world).map(show), doer].join(' > ');
  return (chain + (explanations.length > 0 ? ` (${clip(explanations.join(', '))})` : '')).replace(/\p{Cc}/gu, ' ');
}

export function createRuleSet(rules: readonly CompiledRule[]): RuleSet {
  const indexes = { call: lazy(() => indexRules(rules, 'call')), prompt: lazy(() => indexRules(rules, 'prompt')) };
  const findReadLinks = lazy(() => linkFinderFor(rules, ['read']));
  const findWriteLinks = lazy(() => linkFinderFor(rules, ['write', 'delete']));
  let stepsJudged = 0;

  function match(subject: Subject): Hit[] {
    const { world } = subject;
    const kind = 'call' in subject ? 'call' : 'prompt';
    const index = indexes[kind]();
    if (index.size === 0) return [];
    const readLinks = lazy(() => findReadLinks()(world));
    const writeLinks = lazy(() => findWriteLinks()(world));
    const steps = 'call' in subject && subject.steps.length > 0 ? subject.steps : [emptyStep(world.cwd)];
    const hits = new Map<Entry, Hit>();
    const matched = new Map<CompiledRule, Step[]>();
    const redactor = lazy(() => redactorFor(steps));

    function contextOf(step: Step, index: number): StepContext {
      const targets = step.paths.map((effect) =>
        targetOf(effect, world, effect.access === 'read' ? readLinks() : writeLinks()),
      );
      return { subject, step, index, targets, explanations: [] };
    }

    function judge(entry: Entry, context: StepContext): void {
      const { rule } = entry;
      try {
        entry.test ??= createMatchTest(rule.match, kind);
        if (!entry.test(context)) return;
        const isCommitted = isCommittedStep(context.step, world);
        const counted = isCommitted ? contextOf(definitePart(context.step), context.index) : context;
        if (isCommitted && !entry.test(counted)) return;
        if (listsSteps(rule)) matched.set(rule, [...(matched.get(rule) ?? []), context.step]);
        if (hits.has(entry) && (isCommitted || !hits.get(entry)?.isCommitted)) return;
        hits.set(entry, { rule, evidence: evidenceOf(rule, counted, redactor()), ...(isCommitted && { isCommitted }) });
      } catch (error) {
        hits.set(entry, { rule, evidence: '', error });
      } finally {
        if (context.explanations.length > 0) context.explanations = [];
      }
    }

    for (const [place, step] of steps.entries()) {
      stepsJudged++;
      const context = contextOf(step, place);
      for (const key of indexKeysOfStep(context)) {
        for (const entry of index.get(key) ?? []) {
          // A hit in a committed file may weigh less than one that comes later.
          if (
            entry.judgedAt === stepsJudged ||
            (hits.has(entry) && !hits.get(entry)?.isCommitted && !listsSteps(entry.rule))
          )
            continue;
          entry.judgedAt = stepsJudged;
          judge(entry, context);
        }
      }
    }
    return [...hits]
      .sort(([a], [b]) => a.order - b.order)
      .map(([{ rule }, hit]) => (listsSteps(rule) ? { ...hit, steps: matched.get(rule) } : hit));
  }

  // The relay hands over the same steps for a script that has not changed, so their hits can be kept too.
  const known = new WeakMap<readonly Step[], Memo<Subject, Hit[]>>();
  return {
    match(subject) {
      if (!('call' in subject) || !subject.steps.some(({ via }) => via.length > 0)) return match(subject);
      const earlier = known.get(subject.steps);
      const current = earlier && orElse(false, () => earlier.holdsFor(subject)) ? earlier : memo(subject, match);
      // A read that failed is not among those that are checked again.
      if (current.result.every(({ error }) => error === undefined)) known.set(subject.steps, current);
      return current.result;
    },
  };
}
