// The completion indicators, from what a turn's calls have shown. `completion` and loop mode share them.

import { join } from 'node:path';
import * as v from 'valibot';
import { CALL_SETTINGS, Completion, type Indicator } from '../../../schema/ops/completion.ts';
import type { SettingsOf } from '../../../schema/ops.ts';
import { lazy } from '../../base/lazy.ts';
import type { ToolCall } from '../../effects/call.ts';
import type { Invocation, Step } from '../../effects/step.ts';
import type { Event, ToolOutcome } from '../../engine/event.ts';
import type { OpContext } from '../../engine/op.ts';
import { createRuleSet, type RuleSet } from '../../rules/rule-set.ts';
import { changesMade, isAmong } from '../changed-files.ts';
import { cached, perEvent, sessionState, startsTurn } from '../session-state.ts';

type Settings = SettingsOf<'completion'>;
type Context = OpContext<unknown>;

const Seen = v.optional(v.boolean());
const Evidence = v.object({ code: Seen, docs: Seen, tests: Seen, marker: Seen, ticket: Seen, simplified: Seen });
type Evidence = v.InferOutput<typeof Evidence>;

const evidence = sessionState('completion.evidence', Evidence, {});

/** A turn can stop many times: after another op's hold, and after each notification. */
export const sinceLastEdit = sessionState(
  'completion.stops',
  v.object({
    /** The agent has given its exit signal. */
    signalled: Seen,
    /** The indicators as they were last reported. */
    reported: v.optional(v.string()),
  }),
  {},
);

const MISSING: Record<Indicator, string> = {
  tree_clean: 'the tree has uncommitted changes',
  tests_green: 'no test run has passed since the last edit',
  docs_touched: 'no docs were changed',
  marker_created: 'no marker was created',
  ticket_closed: 'no ticket was closed',
  code_simplified: 'the code was not simplified',
};

export const describeUnmet = (unmet: readonly Indicator[]): string =>
  unmet.map((name) => `${MISSING[name]} (${name})`).join('; ');

const defaults = lazy(() => v.parse(Completion.wrapped, {}));

export const completionSettings = ({ ops }: Context): Settings => ops.completion ?? defaults();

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
function testsPassed(result: ToolOutcome & { call: ToolCall }, run: Invocation | undefined): boolean {
  if (result.failed || result.unfinished) return false;
  if (!hidesExitCode(result.call, run)) return true;
  const output = (result.output ?? '').slice(-MAX_READ);
  return SUCCESS.test(output) && !FAILURES.some((pattern) => pattern.test(output));
}

function shownBy(step: Step, event: Event & { kind: 'tool_result' }, context: Context): Evidence {
  const { world } = context;
  const settings = completionSettings(context);
  const shown: Evidence = {};
  for (const { real } of changesMade({ event, world, steps: () => [step] })) {
    if (isAmong(settings.docs, real, world)) shown.docs = true;
    else if (isAmong(settings.code, real, world)) Object.assign(shown, { code: true, tests: false });
  }
  const subject = { actor: event.actor, world, call: event.call, steps: [step] };
  for (const { rule, error } of callsThatCount(settings).match(subject)) {
    if (error) throw error;
    if (rule.id === 'tests') shown.tests = testsPassed(event, step.run);
    else if (!event.failed) shown[rule.id as keyof Evidence] = true;
  }
  return shown;
}

/** For a recorder. The work of subagents counts, and a notification does not start a new turn. */
export function gatherEvidence(context: Context): void {
  const { event } = context;
  if (startsTurn(context)) for (const state of [evidence, sinceLastEdit]) state.reset(context);
  if (event.kind !== 'tool_result') return;
  // In the order of the steps, so that an edit after a test run in one call undoes that run.
  const shown: Evidence = Object.assign({}, ...context.steps().map((step) => shownBy(step, event, context)));
  if (shown.code) sinceLastEdit.reset(context);
  if (Object.keys(shown).length > 0) evidence.update(context, (earlier) => ({ ...earlier, ...shown }));
}

async function isTreeClean({ services, world }: Context, ignored: readonly string[]): Promise<boolean> {
  const root = world.repository(world.roots[0])?.root;
  if (!root) return true;
  const status = await services.git('status', '--porcelain', '-z', '--no-renames');
  const changed = status?.split('\0').filter(Boolean);
  return changed?.every((line) => isAmong(ignored, join(root, line.slice(3)), world)) ?? false;
}

/** `unmet` lists the indicators that are required and do not hold. */
export const standingOf = perEvent(async (context: Context) => {
  const settings = completionSettings(context);
  const seen = evidence.get(context);
  const indicators: Record<Indicator, boolean> = {
    tree_clean: await isTreeClean(context, settings.tree_ignore),
    tests_green: seen.tests === true,
    docs_touched: seen.docs === true,
    marker_created: seen.marker === true,
    ticket_closed: seen.ticket === true,
    code_simplified: seen.simplified === true,
  };
  return { changedCode: seen.code === true, indicators, unmet: settings.require.filter((name) => !indicators[name]) };
});
