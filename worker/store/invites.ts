import { and, eq, exists, sql } from 'drizzle-orm';
import type { Database } from './database.ts';
import { type DeviceRow, devices, type InviteRow, invites } from './tables.ts';

export async function createInvite(db: Database, invite: Omit<InviteRow, 'used' | 'revokedAt'>): Promise<void> {
  await db.insert(invites).values(invite);
}

export function findInviteByToken(db: Database, tokenHash: string): Promise<InviteRow | undefined> {
  return db.select().from(invites).where(eq(invites.tokenHash, tokenHash)).get();
}

export type NewDevice = Pick<DeviceRow, 'id' | 'tokenHash' | 'hostname' | 'user' | 'owner'>;

/** Adds the device and takes one use of the invite, both or neither. False when no use is left. */
export async function redeemInvite(db: Database, invite: string, device: NewDevice, now: number): Promise<boolean> {
  const wasEnrolled = exists(db.select({ id: devices.id }).from(devices).where(eq(devices.id, device.id)));
  const [enrolled] = await db.batch([
    db
      .insert(devices)
      .select(
        sql`select ${device.id}, ${device.tokenHash}, id, ${device.hostname}, ${device.user}, ${device.owner}, team,
                   'active', ${now}, ${now}, null
            from ${invites} where id = ${invite} and used < uses`,
      )
      .returning({ id: devices.id }),
    db
      .update(invites)
      .set({ used: sql`used + 1` })
      .where(and(eq(invites.id, invite), wasEnrolled)),
  ]);
  return enrolled.length > 0;
}
