import { Enrolled, EnrolRequest, Invite, InviteRequest } from '../../schema/api.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { ApiFailure } from '../errors.ts';
import { mintToken } from '../secrets.ts';
import { createInvite, redeemInvite } from '../store/invites.ts';
import { requireFleet } from './fleet.ts';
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
    async ({ db, now, body, http }) => {
      await requireFleet(db);
      const id = timePrefixedId(now);
      const { token, tokenHash } = await mintToken('invite');
      const expiresAt = now + body.expires_in_seconds * 1000;
      await createInvite(db, { id, tokenHash, team: body.team ?? null, uses: body.uses, createdAt: now, expiresAt });
      http.status(201);
      return { id, token, expires_at: timestamp(expiresAt) };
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
      return { device: device.id, token, team: invite.team, fleet: fleet.id, public_key: fleet.public_key };
    },
  ),
];
