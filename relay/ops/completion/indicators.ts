// The completion indicators, from what a turn's calls have shown. `completion` and loop mode share them.

import * as v from 'valibot';
import type { Indicator } from '../../../schema/ops/indicators.ts';
import { completionSettings, Evidence, isTreeClean, shownByCall } from '../../engine/indicators.ts';
import type { OpContext } from '../../engine/op.ts';
import { perEvent, sessionState, startsTurn } from '../session-state.ts';

type Context = OpContext<unknown>;

const evidence = sessionState('completion.evidence', Evidence, {});

/** A turn can stop many times: after another op's hold, and after each notification. */
export const sinceLastEdit = sessionState(
  'completion.stops',
  v.object({
    /** The agent has given its exit signal. */
    signalled: v.optional(v.boolean()),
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

/** For a recorder. The work of subagents counts, and a notification does not start a new turn. */
export function gatherEvidence(context: Context): void {
  const { event } = context;
  if (startsTurn(context)) for (const state of [evidence, sinceLastEdit]) state.reset(context);
  if (event.kind !== 'tool_result') return;
  const subject = { actor: event.actor, world: context.world, call: event.call, steps: context.steps() };
  const shown = shownByCall(subject, completionSettings(context), event);
  if (shown.code) sinceLastEdit.reset(context);
  if (Object.keys(shown).length > 0) evidence.update(context, (earlier) => ({ ...earlier, ...shown }));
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
