import { IdPageQuery, InviteSummary } from '../../schema/access.ts';
import { Invite, InviteRequest, pageOf } from '../../schema/api.ts';
import { ApiFailure, noSuch } from '../errors.ts';
import { requireSso } from '../sso/settings.ts';
import { createInvite, findInvite, listInvites, revokeInvite, stateOfInvite } from '../store/invites.ts';
import { admitTeams } from '../store/teams.ts';
import { keepPastSignIn } from '../store/token-makers.ts';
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
      if (call.body.sign_in) requireSso(call.settings);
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
      path: '/invites/:id/keep',
      summary: 'Let an invite that another person made outlast their sign-in',
      access: 'admin',
      params: IdParams,
    },
    async (call) => {
      const invite = (await findInvite(call.db, call.params.id)) ?? noSuch(`invite ${call.params.id}`);
      const state = stateOfInvite(invite, call.now).replace('_', ' ');
      if (state !== 'active') throw new ApiFailure('state_conflict', `the invite is ${state}; make a new one`);
      await keepPastSignIn(call, 'invite', invite.id);
    },
  ),
];
