import { IdPageQuery } from '../../schema/access.ts';
import { pageOf } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import {
  Collected,
  CollectRequest,
  EndLoginRequest,
  HandOff,
  HandOffRequest,
  SignInSummary,
} from '../../schema/sign-in.ts';
import { noSuch } from '../errors.ts';
import { countStranger } from '../rate-limits.ts';
import { collectHandOff, startHandOff } from '../sso/hand-offs.ts';
import { listSignIns, logOut, startSignIn } from '../sso/sign-ins.ts';
import { endPersonSignIn, findPersonSignIn } from '../store/person-sign-ins.ts';
import { IdParams } from './input.ts';
import { route } from './route.ts';

export const signInRoutes = [
  route(
    {
      method: 'POST',
      path: '/logins',
      summary: 'Start a login that a person confirms in a browser',
      access: 'anyone',
      body: HandOffRequest,
      response: HandOff,
    },
    (call) => {
      const refusal = countStranger(call);
      if (refusal) throw refusal;
      call.http.status(201);
      return startHandOff(call, { purpose: 'login', hostname: call.body.hostname });
    },
  ),

  route(
    {
      method: 'POST',
      path: '/logins/collect',
      summary: "Collect a login's token, once the person has confirmed",
      access: 'anyone',
      body: CollectRequest,
      response: Collected,
    },
    async (call) => {
      const confirmed = await collectHandOff(call, call.body.secret, { purpose: 'login' });
      if (!confirmed) return { login: null };
      const { token, expiresAt } = await startSignIn(call, confirmed, confirmed.hostname);
      return { login: { token, expires_at: timestamp(expiresAt) } };
    },
  ),

  route(
    {
      method: 'POST',
      path: '/logins/end',
      summary: 'End the sign-in that a token belongs to',
      access: 'anyone',
      body: EndLoginRequest,
    },
    (call) => logOut(call, call.body.token),
  ),

  route(
    {
      method: 'GET',
      path: '/sign-ins',
      summary: "List people's sign-ins, newest first",
      access: 'admin',
      query: IdPageQuery,
      response: pageOf(SignInSummary),
    },
    (call) => listSignIns(call, call.query),
  ),

  route(
    {
      method: 'DELETE',
      path: '/sign-ins/:id',
      summary: 'End a sign-in, and the API tokens and invites that end with it',
      access: 'admin',
      params: IdParams,
    },
    async (call) => {
      const { id } = call.params;
      const signIn = (await findPersonSignIn(call.db, id)) ?? noSuch(`sign-in ${id}`);
      await endPersonSignIn(call, signIn, `${call.caller.name} ended it`);
    },
  ),
];
