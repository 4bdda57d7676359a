import { pageOf, ReleasesQuery } from '../../schema/api.ts';
import { AdvanceRequest, HaltRequest, Rollout } from '../../schema/rollout.ts';
import { advanceRollout, findRollout, haltRollout, listRollouts, noRollout } from '../store/rollouts.ts';
import { SerialParams } from './releases.ts';
import { route } from './route.ts';

export const rolloutRoutes = [
  route(
    {
      method: 'GET',
      path: '/rollouts',
      summary: 'List rollouts, newest first',
      access: 'viewer',
      query: ReleasesQuery,
      response: pageOf(Rollout),
    },
    ({ db, query }) => listRollouts(db, query),
  ),

  route(
    {
      method: 'GET',
      path: '/rollouts/:serial',
      summary: "Read a release's rollout, with its evidence",
      access: 'viewer',
      params: SerialParams,
      response: Rollout,
    },
    async ({ db, now, params: { serial } }) => (await findRollout(db, now, serial)) ?? noRollout(serial),
  ),

  route(
    {
      method: 'POST',
      path: '/rollouts/:serial/advance',
      summary: 'Move a rollout to its next stage now',
      access: 'admin',
      params: SerialParams,
      body: AdvanceRequest,
      response: Rollout,
    },
    (call) => advanceRollout(call, call.params.serial, call.body.from),
  ),

  route(
    {
      method: 'POST',
      path: '/rollouts/:serial/halt',
      summary: 'Send every device back to stable',
      access: 'admin',
      params: SerialParams,
      body: HaltRequest,
      response: Rollout,
    },
    (call) => haltRollout(call, call.params.serial, call.body.reason),
  ),
];
