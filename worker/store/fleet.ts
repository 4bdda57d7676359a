import type { Fleet } from '../../schema/api.ts';
import { randomHex } from '../../schema/bytes.ts';
import { type AuditContext, audited } from './audit.ts';
import type { Database } from './database.ts';
import { currentSerial } from './releases.ts';
import { currentSignersVersion, findSigners } from './signers.ts';
import { fleet } from './tables.ts';

export async function findFleet(db: Database): Promise<Fleet | undefined> {
  const columns = { id: fleet.id, public_key: fleet.publicKey, serial: currentSerial, version: currentSignersVersion };
  const row = await db.select(columns).from(fleet).get();
  if (!row) return undefined;
  const { version, ...found } = row;
  return version === 0 ? found : { ...found, signers: await findSigners(db) };
}

/** False when there already is a fleet, which stays as it is. */
export async function createFleet(by: AuditContext, publicKey: string): Promise<boolean> {
  const id = randomHex(16);
  const insert = by.db
    .insert(fleet)
    .values({ singleton: 1, id, publicKey, createdAt: by.now })
    .onConflictDoNothing()
    .returning({ id: fleet.id });
  return (
    (await audited(by, insert, { action: 'fleet.create', target: id, detail: { public_key: publicKey } })).length > 0
  );
}
