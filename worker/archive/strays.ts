// A stray is an object that was written after the backup from which the database has been restored.
import { sql } from 'drizzle-orm';
import { ownerKey } from '../../schema/health.ts';
import type { Database } from '../store/database.ts';
import { devices, erasures, records } from '../store/tables.ts';
import type { ArchivedRecord } from './record-rows.ts';

/** Leaves out the records that the backup has too, since the restored database archives those itself. */
export async function withoutHeld(db: Database, rows: ArchivedRecord[]): Promise<ArchivedRecord[]> {
  const asked = JSON.stringify(rows.map(({ device, ts, id }) => [device, Date.parse(ts), id]));
  const held = await db
    .select({ place: sql<number>`asked.key` })
    .from(sql`json_each(${asked}) as asked`)
    .where(sql`exists (select 1 from ${records}
      where device = asked.value ->> 0 and at = asked.value ->> 1 and ${records.id} = asked.value ->> 2)`);
  const places = new Set(held.map(({ place }) => place));
  return rows.filter((_, place) => !places.has(place));
}

type Sent = Pick<ArchivedRecord, 'device' | 'hostname' | 'os_user' | 'owner' | 'received_at'>;

/** Lists the devices that joined after the backup as revoked, so that they and their owners can still be erased. */
export async function recallDevices(db: Database, rows: Sent[]): Promise<void> {
  const latest = new Map(rows.map((row) => [row.device, row]));
  const found = [...latest.values()].map(({ device, hostname, os_user, owner, received_at }) => ({
    ...{ device, hostname: hostname ?? '', user: os_user ?? '', owner },
    ...{ key: ownerKey(owner ?? ''), at: Date.parse(received_at) },
  }));
  // In the order of the table's columns. No token has such a hash.
  const asDevices = sql`
    select value ->> 'device', 'none:' || (value ->> 'device'), '', value ->> 'hostname', value ->> 'user',
      value ->> 'owner', null, 'revoked', value ->> 'at', value ->> 'at', null, value ->> 'key', null, null
    from json_each(${JSON.stringify(found)}) where value ->> 'device' not in (select device from ${erasures})`;
  await db
    .insert(devices)
    .select(asDevices)
    .onConflictDoUpdate({
      target: devices.id,
      set: { lastSeenAt: sql`excluded.last_seen_at` },
      setWhere: sql`last_seen_at < excluded.last_seen_at`,
    });
}
