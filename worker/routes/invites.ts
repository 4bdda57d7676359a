import { IdPageQuery, InviteSummary } from '../../schema/access.ts';
import { Enrolled, EnrolRequest, Invite, InviteRequest, pageOf } from '../../schema/api.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { ApiFailure, noSuch } from '../errors.ts';
import { mintToken } from '../secrets.ts';
import { createInvite, listInvites, redeemInvite, revokeInvite } from '../store/invites.ts';
import { listFormerKeys } from '../store/keys.ts';
import { listSignerChain } from '../store/signers.ts';
import { membershipIn } from '../store/team-sets.ts';
import { admitTeams } from '../store/teams.ts';
import { requireFleet } from './fleet.ts';
import { IdParams } from './input.ts';
import { route } from './route.ts';

export const inviteRoutes = [
  route(
    {
      method: 'POST',
      path: '/invites',
      summary: 'Create an invite',
      access: 'admin',
      body: InviteRequest,
      response: Invite,
    },
    async (call) => {
      await requireFleet(call.db);
      const teams = await admitTeams(call.db, call.body);
      call.http.status(201);
      return createInvite(call, call.body, teams);
    },
  ),

  route(
    {
      method: 'GET',
      path: '/invites',
      summary: 'List invites, newest first',
      access: 'admin',
      query: IdPageQuery,
      response: pageOf(InviteSummary),
    },
    ({ db, now, query }) => listInvites(db, query, now),
  ),

  route(
    { method: 'DELETE', path: '/invites/:id', summary: 'Revoke an invite', access: 'admin', params: IdParams },
    async (call) => {
      const { id } = call.params;
      if (!(await revokeInvite(call, id))) noSuch(`invite ${id}`);
    },
  ),

  route(
    {
      method: 'POST',
      path: '/enrol',
      summary: 'Enrol a device, taking one use of the invite',
      access: 'invite',
      body: EnrolRequest,
      response: Enrolled,
    },
    async ({ db, now, caller: invite, body, http }) => {
      const fleet = await requireFleet(db);
      const { token, tokenHash } = await mintToken('device');
      const device = { ...body, owner: body.owner ?? null, id: timePrefixedId(now), tokenHash };
      if (!(await redeemInvite(db, invite.id, device, now))) {
        throw new ApiFailure('invite_used_up', 'the invite has been used up; ask for a new one');
      }
      http.status(201);
      const signers = fleet.signers && (await listSignerChain(db));
      const keys = { public_key: fleet.public_key, former_keys: await listFormerKeys(db) };
      return { device: device.id, token, ...membershipIn(invite.team), fleet: fleet.id, ...keys, signers };
    },
  ),
];
