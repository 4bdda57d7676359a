// What calls show of the completion indicators. The `completion` op gathers it for a turn, and rules for a session.
import * as v from 'valibot';
import { CALL_SETTINGS, Completion } from '../../schema/ops/completion.ts';
import type { Indicator } from '../../schema/ops/indicators.ts';
import type { Ops, SettingsOf } from '../../schema/ops.ts';
import { cached } from '../base/cached.ts';
import { lazy } from '../base/lazy.ts';
import { analyse } from '../effects/analyse.ts';
import type { ToolCall } from '../effects/call.ts';
import type { Invocation, Step } from '../effects/step.ts';
import { createRuleSet, type RuleSet, type Subject } from '../rules/rule-set.ts';
import type { ToolOutcome } from './event.ts';
import { isAmong, ownChanges } from './file-changes.ts';
import type { Situation } from './op.ts';

type Settings = SettingsOf<'completion'>;
export type CallSubject = Extract<Subject, { call: ToolCall }>;

const Seen = v.optional(v.boolean());
export const Evidence = v.object({ code: Seen, docs: Seen, tests: Seen, marker: Seen, ticket: Seen, simplified: Seen });
export type Evidence = v.InferOutput<typeof Evidence>;

export const EVIDENCE_FOR = {
  tests_green: 'tests',
  docs_touched: 'docs',
  marker_created: 'marker',
  ticket_closed: 'ticket',
  code_simplified: 'simplified',
} as const satisfies Record<Exclude<Indicator, 'tree_clean'>, keyof Evidence>;

const defaults = lazy(() => v.parse(Completion.wrapped, {}));

export const completionSettings = ({ ops }: { ops?: Ops }): Settings => ops?.completion ?? defaults();

const ruleSets = new WeakMap<Settings, RuleSet>();

const callsThatCount = (settings: Settings): RuleSet =>
  cached(ruleSets, settings, () =>
    createRuleSet(CALL_SETTINGS.map((id) => ({ id, action: 'warn', reason: id, match: settings[id] }))),
  );

const MAX_READ = 20_000;

const FAILURES = [
  /\b[1-9]\d* (?:tests? )?(?:failed|failing|fail|failures?|errors?)\b/i,
  /\b(?:failed|failures|errors)[:=] {0,8}[1-9]|^\W fail [1-9]/im,
  /\bFAIL(?:ED|URES?)?\b|^[ \t]{0,16}not ok\b|^npm (?:ERR!|error)|^make.{0,8}: \*\*\*/m,
];
const SUCCESS = /\b(?:pass(?:ed|ing)?|ok|success(?:ful)?|succeeded|0 failures)\b/i;

/** After `npm test | tail` or `npm test || true`, the exit code is another program's. */
function hidesExitCode({ actions }: ToolCall, run: Invocation | undefined): boolean {
  const command = actions.find((action) => action.kind === 'shell')?.command;
  if (!command || !run) return false;
  return /[|;\n]|&$/.test(command.slice(Math.max(0, command.indexOf(run.program))).trimEnd());
}

/** By the exit code where that is the runner's, and otherwise by what it printed. */
function testsPassed(result: ToolOutcome, call: ToolCall, run: Invocation | undefined): boolean {
  if (result.failed || result.unfinished) return false;
  if (!hidesExitCode(call, run)) return true;
  const output = (result.output ?? '').slice(-MAX_READ);
  return SUCCESS.test(output) && !FAILURES.some((pattern) => pattern.test(output));
}

/** What `npm test | tee out.txt` writes is the run's report, and no change to the code. */
function savesTestOutput({ run }: Step, { actor, world, call, steps }: CallSubject, settings: Settings): boolean {
  if (run?.program !== 'tee') return false;
  const sources = steps.filter((other) => other.run && run.stdinFrom.includes(other.run.program));
  const hits = callsThatCount(settings).match({ actor, world, call, steps: sources });
  return hits.some(({ rule }) => rule.id === 'tests');
}

/** Without a result, the step is taken to succeed. */
function shownByStep(step: Step, subject: CallSubject, settings: Settings, result?: ToolOutcome): Evidence {
  const { actor, world, call } = subject;
  const shown: Evidence = {};
  if (savesTestOutput(step, subject, settings)) return shown;
  // A failed command may have changed files first, and a failed edit has not.
  const changesNothing = result?.failed && !call.actions.some(({ kind }) => kind === 'shell');
  for (const { real } of changesNothing ? [] : ownChanges({ world, steps: () => [step] })) {
    if (isAmong(settings.docs, real, world)) shown.docs = true;
    else if (isAmong(settings.code, real, world)) Object.assign(shown, { code: true, tests: false });
  }
  for (const { rule, error } of callsThatCount(settings).match({ actor, world, call, steps: [step] })) {
    if (error) throw error;
    if (rule.id === 'tests') shown.tests = !result || testsPassed(result, call, step.run);
    else if (!result?.failed) shown[rule.id as keyof Evidence] = true;
  }
  return shown;
}

/** In the order of the steps, so that an edit after a test run in one call undoes that run. */
export const shownByCall = (subject: CallSubject, settings: Settings, result?: ToolOutcome): Evidence =>
  Object.assign({}, ...subject.steps.map((step) => shownByStep(step, subject, settings, result)));

const identityOf = ({ text, via }: Step): string => JSON.stringify([text, via.map(({ path, line }) => [path, line])]);

/** Whether a command is one of the tests, or a wrapper such as `timeout` or `npx` that ends with one. */
function runsAny([outer, ...inner]: readonly Step[], tests: readonly string[]): boolean {
  const words = outer?.run?.args ?? [];
  const isWrapped = ({ run, via }: Step): boolean =>
    via.length === outer?.via.length && words.at(-1 - (run?.args.length ?? 0))?.endsWith(run?.program ?? '\0') === true;
  return [outer, ...inner.filter(isWrapped)].some((step) => step && tests.includes(identityOf(step)));
}

/**
 * What the earlier steps of a call will have shown when the step at an index starts. Tests have passed only if the
 * step would not run had they failed, as after `npm test &&`. Otherwise they leave the indicator as it was.
 */
export function shownWithinCall(subject: CallSubject, settings: Settings): (index: number) => Evidence {
  const { call, world, steps } = subject;
  const before: { shown: Evidence; tests: readonly string[] }[] = [{ shown: {}, tests: [] }];
  const survivors = new Map<readonly string[], Set<string>>();

  function runsDespite(tests: readonly string[], step: Step): boolean {
    const reached = survivors.get(tests) ?? new Set(analyse(call, world, (own) => runsAny(own, tests)).map(identityOf));
    survivors.set(tests, reached);
    return reached.has(identityOf(step));
  }

  return (index) => {
    for (const step of steps.slice(before.length - 1, index)) {
      const { shown = {}, tests = [] } = before.at(-1) ?? {};
      const { tests: isTest, ...rest } = shownByStep(step, subject, settings);
      const sinceEdit = rest.code ? [] : tests;
      before.push({
        shown: { ...shown, ...rest, ...(rest.code && { tests: false }) },
        tests: isTest ? [...sinceEdit, identityOf(step)] : sinceEdit,
      });
    }
    const { shown = {}, tests = [] } = before[index] ?? {};
    const step = steps[index];
    return step && tests.length > 0 && !runsDespite(tests, step) ? { ...shown, tests: true } : shown;
  };
}

export async function isTreeClean(
  { services, world }: Pick<Situation, 'world'> & { services: Pick<Situation['services'], 'git'> },
  ignored: readonly string[],
): Promise<boolean> {
  const root = world.repository(world.roots[0])?.root;
  if (!root) return true;
  const status = await services.git('status', '--porcelain', '-z', '--no-renames');
  const changed = status?.split('\0').filter(Boolean);
  return changed?.every((line) => isAmong(ignored, `${root}/${line.slice(3).replace(/\/$/, '')}`, world)) ?? false;
}
