// The owner of this machine signs in with a browser, to join a fleet or to be verified in one.
import type { InviteCode } from '../../schema/invite-code.ts';
import { CollectedEnrolment, CollectedOwner, type VerifiedOwner } from '../../schema/joining.ts';
import { HandOff } from '../../schema/sign-in.ts';
import { teamsOf } from '../../schema/team.ts';
import { UserError } from '../base/errors.ts';
import type { Enrolment } from '../policy/enrolment.ts';
import type { Device } from '../store/device.ts';
import { ApiFailure, callApi, type Endpoint } from './api-client.ts';
import { awaitHandOff } from './hand-off.ts';
import { forgetBeforeJoining, keepEnrolment, whoAmI } from './membership.ts';

/** Shows the person the link and the code. */
type Announce = (handOff: HandOff) => void;

/** Gives the secret that collects the result. */
async function start(endpoint: Endpoint, path: string, announce: Announce, body?: object): Promise<string> {
  const answer = await callApi(endpoint, 'POST', path, { body }).catch((error: unknown) => {
    const isUnknownRoute = error instanceof ApiFailure && error.code === 'not_found';
    throw isUnknownRoute
      ? new UserError(`${endpoint.url} is too old for signing in. Ask its admin to upgrade it.`)
      : error;
  });
  const handOff = answer.parse(HandOff);
  announce(handOff);
  return handOff.secret;
}

export async function enrolBySigningIn(
  device: Device,
  invite: InviteCode,
  announce: Announce,
): Promise<{ enrolment: Enrolment; verified: VerifiedOwner }> {
  const { hostname, user } = await whoAmI();
  const body = { secret: await start(invite, '/invite/sign-in', announce, { hostname }), user };
  const enrolled = await awaitHandOff(
    async () => (await callApi(invite, 'POST', '/invite/sign-in/collect', { body })).parse(CollectedEnrolment).enrolled,
  );
  forgetBeforeJoining(device);
  const verified = { owner: enrolled.owner, teams: teamsOf(enrolled) };
  return { enrolment: await keepEnrolment(device, invite, enrolled), verified };
}

export async function verifyOwner(enrolment: Enrolment, announce: Announce): Promise<VerifiedOwner> {
  const body = { secret: await start(enrolment, '/device/sign-in', announce) };
  return awaitHandOff(
    async () => (await callApi(enrolment, 'POST', '/device/sign-in/collect', { body })).parse(CollectedOwner).verified,
  );
}
