// Whether a device belongs to whoever is calling, so that nobody grants their own exception.
import { type SQL, sql } from 'drizzle-orm';
import type { Principal } from '../../schema/access.ts';
import { ownerKey } from '../../schema/health.ts';
import type { Database } from './database.ts';
import { ownerIdOf } from './ownership.ts';

/** The name of a token, that of the token or person who made it, and so on. Each of them has seen its secret. */
async function namesBehind(db: Database, token: string): Promise<string[]> {
  const makers = sql`(with recursive made(name, created_by, created_at) as (
    select name, created_by, created_at from tokens where id = ${token}
    union select maker.name, maker.created_by, maker.created_at from tokens maker join made
      on maker.name = made.created_by and maker.created_at <= made.created_at
        and ifnull(maker.revoked_at >= made.created_at, true) and ifnull(maker.expires_at >= made.created_at, true)
  ) select created_by from made)`;
  const rows = await db.select({ name: sql<string>`created_by` }).from(makers);
  return rows.map(({ name }) => name);
}

/** A condition that holds if the device's owner, verified or not, is the caller or anyone behind the caller's token. */
export async function isOwnDevice(db: Database, { id, name, person }: Principal, device: string): Promise<SQL> {
  const names = [name, ...(person ? [person.email] : []), ...(await namesBehind(db, id))].map(ownerKey);
  return sql`exists (select 1 from devices own where own.id = ${device}
    and (own.owner_id = ${person ? ownerIdOf(person) : null}
      or own.owner_key in (select value from json_each(${JSON.stringify(names)}))))`;
}
