import { AuditEntry, AuditQuery, IdPageQuery, NewToken, Principal, Token, TokenRequest } from '../../schema/access.ts';
import { pageOf } from '../../schema/api.ts';
import { ApiFailure, noSuch } from '../errors.ts';
import { listAudit } from '../store/audit.ts';
import { keepPastSignIn } from '../store/token-makers.ts';
import { createToken, findToken, listTokens, revokeToken, stateOfToken } from '../store/tokens.ts';
import { IdParams } from './input.ts';
import { route } from './route.ts';

export const tokenRoutes = [
  route(
    {
      method: 'GET',
      path: '/whoami',
      summary: "Read the caller's name and role",
      access: 'viewer',
      response: Principal,
    },
    async ({ caller }) => caller,
  ),

  route(
    {
      method: 'POST',
      path: '/tokens',
      summary: 'Create an API token',
      access: 'admin',
      body: TokenRequest,
      response: NewToken,
    },
    (call) => {
      if (call.settings.sso && call.body.name.includes('@')) {
        throw new ApiFailure('name_taken', 'a name with @ would look like a person in the audit log; name the program');
      }
      call.http.status(201);
      return createToken(call, call.body);
    },
  ),

  route(
    {
      method: 'GET',
      path: '/tokens',
      summary: 'List API tokens, newest first',
      access: 'admin',
      query: IdPageQuery,
      response: pageOf(Token),
    },
    ({ db, now, query }) => listTokens(db, query, now),
  ),

  route(
    { method: 'DELETE', path: '/tokens/:id', summary: 'Revoke an API token', access: 'admin', params: IdParams },
    async (call) => {
      const { id } = call.params;
      if (!(await revokeToken(call, id))) noSuch(`token ${id}`);
    },
  ),

  route(
    {
      method: 'POST',
      path: '/tokens/:id/keep',
      summary: 'Let a token that another person made outlast their sign-in',
      access: 'admin',
      params: IdParams,
    },
    async (call) => {
      const token = (await findToken(call.db, call.params.id)) ?? noSuch(`token ${call.params.id}`);
      const state = stateOfToken(token, call.now);
      if (state !== 'active')
        throw new ApiFailure('state_conflict', `the token "${token.name}" is ${state}; make a new one`);
      await keepPastSignIn(call, 'token', token.id, { name: token.name, role: token.role });
    },
  ),

  route(
    {
      method: 'GET',
      path: '/audit',
      summary: 'List what admins and approvers did, newest first',
      access: 'viewer',
      query: AuditQuery,
      response: pageOf(AuditEntry),
    },
    ({ db, query }) => listAudit(db, query),
  ),
];
