import { hasRole, type Principal, type Role } from '../schema/access.ts';
import { timestamp } from '../schema/common.ts';
import { ApiFailure } from './errors.ts';
import { isFlooding, withinDeviceLimit } from './rate-limits.ts';
import { hashToken } from './secrets.ts';
import type { Services, Settings } from './services.ts';
import { principalOfSignIn } from './sso/sign-ins.ts';
import { ROOT_NAME } from './store/audit.ts';
import type { Database } from './store/database.ts';
import { type CallingDevice, findDeviceByToken, markSeen } from './store/devices.ts';
import { findInviteByToken } from './store/invites.ts';
import { findPersonSignIn, findPersonSignInByToken } from './store/person-sign-ins.ts';
import type { InviteRow } from './store/tables.ts';
import { findMaker } from './store/token-makers.ts';
import { findTokenByHash, markUsed, stateOfToken } from './store/tokens.ts';

/** Who a route can be for, and what its handler learns about them. A role admits the roles above it too. */
export interface Callers extends Record<Role, Principal> {
  invite: InviteRow;
  device: CallingDevice;
  /** For the first steps of a login, when the caller has no token yet. */
  anyone: undefined;
}
export type Access = keyof Callers;

/** What authentication and handlers work with during one request. */
export interface Scope extends Pick<Services, 'databaseBytes' | 'disk' | 'bucket' | 'address' | 'keepRunning'> {
  db: Database;
  settings: Settings;
  now: number;
}

/** The holder of the server's own secret. */
export const ROOT: Principal = { id: 'root', name: ROOT_NAME, role: 'admin' };

/** A token that ends with its maker's sign-in can do no more than they can now. */
async function withMaker(holder: Principal, scope: Scope): Promise<Principal> {
  const maker = await findMaker(scope.db, holder.id);
  if (!maker) return holder;
  if (maker.signIn === null) return { ...holder, person: maker.person };
  const { role, person, sign_in } = await principalOfSignIn(scope, await findPersonSignIn(scope.db, maker.signIn));
  return { ...holder, role: hasRole(role, holder.role) ? holder.role : role, person, sign_in };
}

export async function principalOfToken(tokenHash: string, scope: Scope): Promise<Principal> {
  const { db, settings, now } = scope;
  // A person chose the server's secret, so an address that is past its limit gets no more guesses at it.
  const secret = isFlooding(scope) ? undefined : settings.adminToken;
  // Hashes are compared, so the time that it takes tells nothing about the token.
  if (secret && tokenHash === (await hashToken(secret))) return ROOT;
  const token = await findTokenByHash(db, tokenHash);
  if (!token) {
    const signIn = await findPersonSignInByToken(db, tokenHash);
    if (signIn) return principalOfSignIn(scope, signIn);
    const hint = settings.sso ? '; if your sign-in has expired, run `holdgate fleet login URL`' : '';
    throw new ApiFailure(
      'unauthorized',
      `the token is not this server's HOLDGATE_ADMIN_TOKEN or one of its API tokens${hint}`,
    );
  }
  const { id, name, role } = token;
  const state = stateOfToken(token, now);
  if (state !== 'active') throw new ApiFailure(`token_${state}`, `the token "${name}" is ${state}; ask for a new one`);
  await markUsed(db, token, now);
  return withMaker({ id, name, role }, scope);
}

export function requireRole(principal: Principal, needed: Role): Principal {
  if (hasRole(principal.role, needed)) return principal;
  throw new ApiFailure('forbidden', `this needs the role ${needed}, and "${principal.name}" has ${principal.role}`);
}

const withRole =
  (needed: Role) =>
  async (tokenHash: string, scope: Scope): Promise<Principal> =>
    requireRole(await principalOfToken(tokenHash, scope), needed);

/** Whoever joins is not told what became of the invite's maker. */
async function makerStillMay({ id }: InviteRow, scope: Scope): Promise<boolean> {
  const signIn = (await findMaker(scope.db, id))?.signIn;
  if (!signIn) return true;
  try {
    return (await principalOfSignIn(scope, await findPersonSignIn(scope.db, signIn))).role === 'admin';
  } catch (error) {
    if (error instanceof ApiFailure && error.code === 'sign_in_ended') return false;
    throw error;
  }
}

const IDENTIFY: { [A in Access]: (tokenHash: string, scope: Scope) => Promise<Callers[A]> } = {
  anyone: async () => undefined,
  viewer: withRole('viewer'),
  approver: withRole('approver'),
  admin: withRole('admin'),

  async invite(tokenHash, scope) {
    const { db, now } = scope;
    const invite = await findInviteByToken(db, tokenHash);
    if (!invite) throw new ApiFailure('unauthorized', 'the token is not an invite to this fleet');
    if (invite.revokedAt !== null) throw new ApiFailure('invite_revoked', 'the invite was revoked; ask for a new one');
    if (invite.expiresAt <= now) {
      throw new ApiFailure('invite_expired', `the invite expired at ${timestamp(invite.expiresAt)}; ask for a new one`);
    }
    if (await makerStillMay(invite, scope)) return invite;
    throw new ApiFailure('invite_revoked', "the invite ended with its maker's sign-in; ask for a new one");
  },

  async device(tokenHash, scope) {
    const { db, now } = scope;
    const device = await withinDeviceLimit(tokenHash, scope, () => findDeviceByToken(db, tokenHash, now));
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
  if (access === 'anyone') return IDENTIFY[access]('', scope);
  const token = authorization?.match(/^bearer +(\S.*)$/i)?.[1];
  if (!token) throw new ApiFailure('unauthorized', `send the ${access} token as "Authorization: Bearer TOKEN"`);
  return IDENTIFY[access](await hashToken(token), scope);
}
