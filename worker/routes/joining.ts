// The ways into the fleet: with an invite alone, or as a person who signs in. A device can also get its owner later.
import type * as v from 'valibot';
import type { Person } from '../../schema/access.ts';
import { Enrolled, EnrolRequest } from '../../schema/api.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { ownerKey } from '../../schema/health.ts';
import { CollectEnrolment, CollectedEnrolment, CollectedOwner } from '../../schema/joining.ts';
import { CollectRequest, HandOff, HandOffRequest } from '../../schema/sign-in.ts';
import type { Scope } from '../auth.ts';
import { ApiFailure } from '../errors.ts';
import { countStranger } from '../rate-limits.ts';
import { mintToken } from '../secrets.ts';
import { collectHandOff, startHandOff } from '../sso/hand-offs.ts';
import { redeemInvite } from '../store/invites.ts';
import { listFormerKeys } from '../store/keys.ts';
import { listSignerChain } from '../store/signers.ts';
import type { InviteRow } from '../store/tables.ts';
import { membershipIn, teamsIn } from '../store/team-sets.ts';
import { ownedBy, verifyOwner } from '../store/verified-owners.ts';
import { requireFleet } from './fleet.ts';
import { route } from './route.ts';

const usedUp = (): ApiFailure => new ApiFailure('invite_used_up', 'the invite has been used up; ask for a new one');

async function enrol(
  call: Scope & { caller: InviteRow },
  { hostname, user, owner }: v.InferOutput<typeof EnrolRequest>,
  person?: Person,
): Promise<v.InferOutput<typeof Enrolled>> {
  const { db, now, caller: invite } = call;
  const fleet = await requireFleet(db);
  const { token, tokenHash } = await mintToken('device');
  const teams = { team: invite.team, groupTeam: null };
  const ownership = person
    ? ownedBy(person, teams, call)
    : { ...teams, owner: owner ?? null, ownerKey: ownerKey(owner ?? user), ownerId: null };
  const device = { id: timePrefixedId(now), tokenHash, hostname, user, ...ownership };
  if (!(await redeemInvite(db, invite.id, device, now))) throw usedUp();
  const signers = fleet.signers && (await listSignerChain(db));
  const keys = { public_key: fleet.public_key, former_keys: await listFormerKeys(db) };
  return { device: device.id, token, ...membershipIn(device.team), fleet: fleet.id, ...keys, signers };
}

export const joiningRoutes = [
  route(
    {
      method: 'POST',
      path: '/enrol',
      summary: 'Enrol a device, taking one use of the invite',
      access: 'invite',
      body: EnrolRequest,
      response: Enrolled,
    },
    (call) => {
      // A device of 0.1.0 knows nothing of signing in, and prints these words.
      if (call.caller.signIn) {
        throw new ApiFailure(
          'sign_in_required',
          'to join with this invite you must sign in; run `holdgate join --sign-in` with Holdgate 0.2.0 or later',
        );
      }
      call.http.status(201);
      return enrol(call, call.body);
    },
  ),

  route(
    {
      method: 'POST',
      path: '/invite/sign-in',
      summary: "Start an enrolment that the device's owner confirms in a browser",
      access: 'invite',
      body: HandOffRequest,
      response: HandOff,
    },
    (call) => {
      const { caller: invite, body, http } = call;
      const refusal = invite.used < invite.uses ? countStranger(call) : usedUp();
      if (refusal) throw refusal;
      http.status(201);
      return startHandOff(call, { purpose: 'join', hostname: body.hostname, about: invite.id });
    },
  ),

  route(
    {
      method: 'POST',
      path: '/invite/sign-in/collect',
      summary: 'Enrol a device with a verified owner, once they have confirmed',
      access: 'invite',
      body: CollectEnrolment,
      response: CollectedEnrolment,
    },
    async (call) => {
      const { caller: invite, body } = call;
      const confirmed = await collectHandOff(call, body.secret, { purpose: 'join', about: invite.id });
      if (!confirmed) return { enrolled: null };
      // The device gets the name that its owner saw and confirmed.
      const { person, hostname } = confirmed;
      return { enrolled: { ...(await enrol(call, { hostname, user: body.user }, person)), owner: person.email } };
    },
  ),

  route(
    {
      method: 'POST',
      path: '/device/sign-in',
      summary: "Start to verify the device's owner, who confirms in a browser",
      access: 'device',
      response: HandOff,
    },
    (call) => {
      const { id, hostname } = call.caller;
      call.http.status(201);
      return startHandOff(call, { purpose: 'verify', hostname, about: id });
    },
  ),

  route(
    {
      method: 'POST',
      path: '/device/sign-in/collect',
      summary: "Verify the device's owner, once they have confirmed",
      access: 'device',
      body: CollectRequest,
      response: CollectedOwner,
    },
    async (call) => {
      const { caller: device, body } = call;
      const confirmed = await collectHandOff(call, body.secret, { purpose: 'verify', about: device.id });
      if (!confirmed) return { verified: null };
      const { team } = await verifyOwner(call, device, confirmed.person);
      return { verified: { owner: confirmed.person.email, teams: teamsIn(team) } };
    },
  ),
];
