import type { Fleet } from '../../schema/api.ts';
import { randomHex } from '../../schema/bytes.ts';
import type { Database } from './database.ts';
import { currentSerial } from './releases.ts';
import { fleet } from './tables.ts';

export function findFleet(db: Database): Promise<Fleet | undefined> {
  return db.select({ id: fleet.id, public_key: fleet.publicKey, serial: currentSerial }).from(fleet).get();
}

/** False when there already is a fleet, which stays as it is. */
export async function createFleet(db: Database, publicKey: string, now: number): Promise<boolean> {
  const created = await db
    .insert(fleet)
    .values({ singleton: 1, id: randomHex(16), publicKey, createdAt: now })
    .onConflictDoNothing()
    .returning({ id: fleet.id });
  return created.length > 0;
}
