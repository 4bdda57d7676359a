import { randomHex, sha256Hex, utf8 } from '../schema/bytes.ts';
import { timestamp } from '../schema/common.ts';
import { ApiFailure } from './errors.ts';
import type { Settings } from './services.ts';
import type { Database } from './store/database.ts';
import { type CallingDevice, findDeviceByToken, markSeen } from './store/devices.ts';
import { findInviteByToken } from './store/invites.ts';
import type { InviteRow } from './store/tables.ts';

/** Who a route can be for, and what its handler learns about them. */
export interface Callers {
  admin: { role: 'admin' };
  invite: InviteRow;
  device: CallingDevice;
}
export type Access = keyof Callers;

/** What authentication and handlers work with during one request. */
export interface Scope {
  db: Database;
  settings: Settings;
  now: number;
}

/** A prefix lets people and secret scanners tell what a stray token is. */
const TOKEN_PREFIXES = { invite: 'hgi_', device: 'hgd_' };

const hashToken = (token: string): Promise<string> => sha256Hex(utf8(token));

export async function mintToken(kind: keyof typeof TOKEN_PREFIXES): Promise<{ token: string; tokenHash: string }> {
  const token = TOKEN_PREFIXES[kind] + randomHex(32);
  return { token, tokenHash: await hashToken(token) };
}

const IDENTIFY: { [A in Access]: (tokenHash: string, scope: Scope) => Promise<Callers[A]> } = {
  async admin(tokenHash, { settings }) {
    // Hashes are compared, so the time that it takes tells nothing about the token.
    if (settings.adminToken && tokenHash === (await hashToken(settings.adminToken))) return { role: 'admin' };
    throw new ApiFailure('unauthorized', "the token is not this server's HOLDGATE_ADMIN_TOKEN");
  },

  async invite(tokenHash, { db, now }) {
    const invite = await findInviteByToken(db, tokenHash);
    if (!invite) throw new ApiFailure('unauthorized', 'the token is not an invite to this fleet');
    if (invite.expiresAt > now) return invite;
    throw new ApiFailure('invite_expired', `the invite expired at ${timestamp(invite.expiresAt)}; ask for a new one`);
  },

  async device(tokenHash, { db, now }) {
    const device = await findDeviceByToken(db, tokenHash);
    if (!device) throw new ApiFailure('unauthorized', 'the token is not that of a device in this fleet');
    if (device.state === 'left') throw new ApiFailure('device_left', 'this device has left the fleet');
    if (device.state === 'revoked') throw new ApiFailure('device_revoked', 'an admin has revoked this device');
    await markSeen(db, device, now);
    return device;
  },
};

export async function authenticate<A extends Access>(
  access: A,
  authorization: string | undefined,
  scope: Scope,
): Promise<Callers[A]> {
  const token = authorization?.match(/^bearer +(\S.*)$/i)?.[1];
  if (!token) throw new ApiFailure('unauthorized', `send the ${access} token as "Authorization: Bearer TOKEN"`);
  return IDENTIFY[access](await hashToken(token), scope);
}
