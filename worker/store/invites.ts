import { and, eq, isNull, sql } from 'drizzle-orm';
import type { IdPageQuery, InviteSummary } from '../../schema/access.ts';
import type { Invite, InviteRequest } from '../../schema/api.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { mintToken } from '../secrets.ts';
import { type AuditContext, auditEntry, audited } from './audit.ts';
import { type Database, newestFirst, type Page, PREVIOUS_CHANGED } from './database.ts';
import { type DeviceRow, devices, type InviteRow, invites } from './tables.ts';
import { membershipIn, storedTeams } from './team-sets.ts';
import { noteMaker, tiedAmong } from './token-makers.ts';

export async function createInvite(
  by: AuditContext,
  request: InviteRequest,
  teams: readonly string[],
): Promise<Invite> {
  const { uses, expires_in_seconds, ephemeral_seconds, sign_in } = request;
  const team = storedTeams(teams);
  const { db, now, caller } = by;
  const id = timePrefixedId(now);
  const { token, tokenHash } = await mintToken('invite');
  const wantedExpiry = now + expires_in_seconds * 1000;
  // An invite that has people sign in is no use to someone who has left, so it needs no tie to its maker.
  const tiedTo = sign_in ? undefined : caller.sign_in;
  const expiresAt = tiedTo ? Math.min(wantedExpiry, Date.parse(tiedTo.expires_at)) : wantedExpiry;
  const detail = { ...membershipIn(team), uses, expires_at: timestamp(expiresAt), ephemeral_seconds, sign_in };
  const ephemeralMs = ephemeral_seconds && ephemeral_seconds * 1000;
  const insert = db
    .insert(invites)
    .values({ id, tokenHash, team, uses, createdAt: now, expiresAt, ephemeralMs, signIn: sign_in });
  const entry = auditEntry(by, { action: 'invite.create', target: id, detail });
  await db.batch([insert, entry, ...(tiedTo ? noteMaker(db, caller, 'invite', id, wantedExpiry) : [])]);
  const ends_with_sign_in = tiedTo !== undefined;
  return { id, token, expires_at: detail.expires_at, teams: detail.teams, sign_in, ends_with_sign_in };
}

export function stateOfInvite({ revokedAt, used, uses, expiresAt }: InviteRow, now: number): InviteSummary['state'] {
  if (revokedAt !== null) return 'revoked';
  if (used >= uses) return 'used_up';
  return expiresAt <= now ? 'expired' : 'active';
}

export async function listInvites(db: Database, query: IdPageQuery, now: number): Promise<Page<InviteSummary>> {
  const toItem = (row: InviteRow): InviteSummary => {
    const { id, team, uses, used, createdAt, expiresAt } = row;
    const times = { created_at: timestamp(createdAt), expires_at: timestamp(expiresAt) };
    return { id, ...membershipIn(team), sign_in: row.signIn, uses, used, state: stateOfInvite(row, now), ...times };
  };
  const { items, next } = await newestFirst(db.select().from(invites), invites.id, query, toItem);
  const tied = await tiedAmong(db, items);
  return { items: items.map((invite) => ({ ...invite, ends_with_sign_in_of: tied.get(invite.id) })), next };
}

/** False when there is no such invite. Devices that joined with it stay. */
export async function revokeInvite(by: AuditContext, id: string): Promise<boolean> {
  const { db, now } = by;
  const revoke = db
    .update(invites)
    .set({ revokedAt: now })
    .where(and(eq(invites.id, id), isNull(invites.revokedAt)));
  await audited(by, revoke, { action: 'invite.revoke', target: id });
  return (await findInvite(db, id)) !== undefined;
}

export function findInvite(db: Database, id: string): Promise<InviteRow | undefined> {
  return db.select().from(invites).where(eq(invites.id, id)).get();
}

export function findInviteByToken(db: Database, tokenHash: string): Promise<InviteRow | undefined> {
  return db.select().from(invites).where(eq(invites.tokenHash, tokenHash)).get();
}

export type NewDevice = Omit<DeviceRow, 'invite' | 'state' | 'enrolledAt' | 'lastSeenAt' | 'health'>;

/** Adds the device and takes one use of the invite, both or neither. False when no use is left. */
export async function redeemInvite(db: Database, invite: string, device: NewDevice, now: number): Promise<boolean> {
  const [enrolled] = await db.batch([
    db
      .insert(devices)
      .select(
        sql`select ${device.id}, ${device.tokenHash}, id, ${device.hostname}, ${device.user}, ${device.owner},
                   ${device.team}, 'active', ${now}, ${now}, null, ${device.ownerKey}, ${device.ownerId}, ${device.groupTeam}
            from ${invites} where id = ${invite} and used < uses`,
      )
      .returning({ id: devices.id }),
    db
      .update(invites)
      .set({ used: sql`used + 1` })
      .where(and(eq(invites.id, invite), PREVIOUS_CHANGED)),
  ]);
  return enrolled.length > 0;
}
