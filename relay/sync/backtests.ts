// Answering the fleet's backtests. A poll only notes them: a replay takes seconds, and must keep no release waiting.

import { setTimeout as sleep } from 'node:timers/promises';
import { type BacktestAnswer, type Draft, MAX_ANSWERED_RULES, openDraft } from '../../schema/backtest.ts';
import { Envelope } from '../../schema/signing.ts';
import { teamsOf } from '../../schema/team.ts';
import { UserError } from '../base/errors.ts';
import { worldOfPast } from '../hook/call.ts';
import { replay } from '../policy/backtest.ts';
import { type Enrolment, trustOf } from '../policy/enrolment.ts';
import { forTeam, readFleetPolicy } from '../policy/fleet-policy.ts';
import { isInScope } from '../rules/scope.ts';
import type { Device } from '../store/device.ts';
import type { PastCall } from '../store/history.ts';
import { ApiFailure, callApi } from './api-client.ts';
import type { Receiver } from './receivers.ts';
import { tryWriteFacts } from './tracking.ts';

const TOO_OLD: BacktestAnswer = { too_old: true, calls: 0, newly_refused: 0, newly_passed: 0, rules: [] };

export const noteBacktests: Receiver = ({ backtests = [], team, teams }, device) => {
  const asked = { ids: backtests, team, teams };
  // Most polls ask for none, and those must not fail for a damaged store.
  if (backtests.length === 0) tryWriteFacts(device, (facts) => facts.set('backtests', asked));
  else device.store.get().facts.set('backtests', asked);
};

async function countChanges(
  { home, store, signal }: Device,
  draft: Draft,
  teams: readonly string[],
): Promise<BacktestAnswer> {
  const current = (await readFleetPolicy(home))?.policy;
  function worldIfInScope(past: PastCall) {
    const world = worldOfPast(past, home);
    // Even a count says something of a repository, so the scope in force holds for it, and not the draft's.
    return current && isInScope(current, world) ? world : undefined;
  }
  const history = store.get().history.walk(Date.parse(draft.since));
  // A relay sleeps through most of a replay, so that a hook seldom finds it busy.
  const rest = signal && (() => sleep(1, undefined, { signal }));
  const replayed = await replay(history, current, forTeam(draft.policy, teams), worldIfInScope, rest);
  const { calls, newly_refused, newly_passed } = replayed;
  const rules = replayed.rules
    .slice(0, MAX_ANSWERED_RULES)
    .map((one) => ({ rule: one.rule, newly_refused: one.newly_refused, newly_passed: one.newly_passed }));
  return { too_old: false, calls, newly_refused, newly_passed, rules };
}

/** Gives the reason when the draft is refused. Trying again would not help then. */
async function answer(
  device: Device,
  enrolment: Enrolment,
  id: string,
  teams: readonly string[],
): Promise<string | undefined> {
  const { signal } = device;
  const path = `/device/backtests/${id}`;
  const fetched = await callApi(enrolment, 'GET', path, { signal }).catch((error: unknown) => {
    if (!(error instanceof ApiFailure) || error.code !== 'not_found') throw error;
  });
  if (!fetched) return undefined;
  const { draft, refusal } = await openDraft(fetched.parse(Envelope), trustOf(enrolment));
  if (refusal && refusal.code !== 'needs_upgrade') return refusal.message;
  if (draft && draft.id !== id) return "the draft is another backtest's";
  if (draft && Date.parse(draft.expires_at) <= device.now()) return `the draft expired at ${draft.expires_at}`;
  await callApi(enrolment, 'PUT', path, { body: draft ? await countChanges(device, draft, teams) : TOO_OLD, signal });
  return undefined;
}

/** Answers every backtest that the last poll named. One that fails on the way is tried again. */
export async function answerBacktests(device: Device, enrolment: Enrolment): Promise<void> {
  const { ids, ...member } = device.store.get().facts.get('backtests');
  for (const id of ids) {
    const refusal = await answer(device, enrolment, id, teamsOf(member));
    device.store.get().facts.update('backtests', (asked) => ({ ...asked, ids: asked.ids.filter((one) => one !== id) }));
    if (refusal) throw new UserError(`Refused backtest ${id} from ${enrolment.url}: ${refusal}.`);
  }
}
