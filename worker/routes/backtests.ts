import { IdPageQuery } from '../../schema/access.ts';
import { pageOf } from '../../schema/api.ts';
import { Backtest, BacktestAnswer, BacktestSummary, openDraft } from '../../schema/backtest.ts';
import { trustIn } from '../../schema/signers.ts';
import { Envelope } from '../../schema/signing.ts';
import type { Scope } from '../auth.ts';
import { ApiFailure, noSuch } from '../errors.ts';
import { addAnswer, findBacktest, findOpenDraft, listBacktests, startBacktest } from '../store/backtests.ts';
import { requireFleet } from './fleet.ts';
import { IdParams } from './input.ts';
import { MAX_ENVELOPE_BYTES, refuseDeepNesting } from './releases.ts';
import { route } from './route.ts';

async function requireBacktest({ db, now }: Scope, id: string): Promise<Backtest> {
  return (await findBacktest(db, id, now)) ?? noSuch(`backtest ${id}`);
}

export const backtestRoutes = [
  route(
    {
      method: 'POST',
      path: '/backtests',
      summary: 'Ask every device to replay its history under a signed draft',
      access: 'admin',
      body: Envelope,
      maxBodyBytes: MAX_ENVELOPE_BYTES,
      response: Backtest,
    },
    async (call) => {
      const { db, now, body: envelope, http } = call;
      const fleet = await requireFleet(db);
      const { draft, refusal } = await openDraft(envelope, trustIn(fleet)).catch(refuseDeepNesting);
      if (refusal) throw new ApiFailure(refusal.code, refusal.message);
      if (Date.parse(draft.expires_at) <= now) {
        throw new ApiFailure('bad_request', `the draft expired at ${draft.expires_at}; check the sender's clock`);
      }
      if (await startBacktest(call, draft, envelope)) http.status(201);
      return requireBacktest(call, draft.id);
    },
  ),

  route(
    {
      method: 'GET',
      path: '/backtests',
      summary: 'List backtests, newest first',
      access: 'viewer',
      query: IdPageQuery,
      response: pageOf(BacktestSummary),
    },
    ({ db, now, query }) => listBacktests(db, query, now),
  ),

  route(
    {
      method: 'GET',
      path: '/backtests/:id',
      summary: "Read a backtest's totals so far",
      access: 'viewer',
      params: IdParams,
      response: Backtest,
    },
    (call) => requireBacktest(call, call.params.id),
  ),

  route(
    {
      method: 'GET',
      path: '/device/backtests/:id',
      summary: 'Fetch the draft of an open backtest',
      access: 'device',
      params: IdParams,
      response: Envelope,
    },
    async ({ db, now, params: { id } }) => (await findOpenDraft(db, id, now)) ?? noSuch(`open backtest ${id}`),
  ),

  route(
    {
      method: 'PUT',
      path: '/device/backtests/:id',
      summary: 'Answer a backtest; the first answer stands',
      access: 'device',
      params: IdParams,
      body: BacktestAnswer,
    },
    ({ db, now, caller: device, params, body }) => addAnswer(db, params.id, device.id, body, now),
  ),
];
