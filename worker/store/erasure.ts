// Deleting all that the server holds of a device or an owner. Roll-ups stay: they name neither.
import { and, count, eq, exists, inArray, is, not, notExists, type SQL, sql } from 'drizzle-orm';
import { type SQLiteColumn, SQLiteTable } from 'drizzle-orm/sqlite-core';
import { ownerKey } from '../../schema/health.ts';
import type { Erased, ErasureRequest } from '../../schema/upkeep.ts';
import { archiveStillHolds, KINDS } from '../archive/kinds.ts';
import type { Scope } from '../auth.ts';
import { type AuditContext, auditEntry } from './audit.ts';
import type { Database, Statement } from './database.ts';
import { removeFindings } from './findings.ts';
import { deleteSignInsOf } from './person-sign-ins.ts';
import { LOT_LENGTH } from './rollout-tallies.ts';
import * as tables from './tables.ts';

const { auditLog, devices, erasures, events, handOffs, mail, records, rolloutTallies, roster } = tables;

const RECORDS_PER_STEP = 5000;
/** Rewriting a larger file could outlast the caller's wait, so the job does it, once for all the minute's erasures. */
const MOST_BYTES_SCRUBBED_AT_ONCE = 100e6;

/** Records are many, and the archive's indexes are needed to find its objects. */
const ERASED_IN_STEPS: SQLiteTable[] = [records, erasures, ...KINDS.flatMap(({ index }) => index)];

/** Found by their `device` column, so that a new table cannot be forgotten. */
const SMALL_DEVICE_TABLES = Object.values<unknown>(tables).filter(
  (table): table is SQLiteTable & { device: SQLiteColumn } =>
    is(table, SQLiteTable) && 'device' in table && !ERASED_IN_STEPS.includes(table),
);

const recordsOfErased = (db: Database) =>
  db
    .select({ seq: records.seq })
    .from(records)
    .where(inArray(records.device, db.select({ device: erasures.device }).from(erasures)));

const deleteSomeRecords = (db: Database): Statement =>
  db.delete(records).where(inArray(records.seq, recordsOfErased(db).limit(RECORDS_PER_STEP)));

type Storage = Pick<Scope, 'db' | 'disk'>;

/** Once the last record is deleted, clears its traces from the files. True when nothing is left to do. */
async function scrubFiles({ db, disk }: Storage): Promise<boolean> {
  if (await recordsOfErased(db).limit(1).get()) return false;
  const waiting = eq(erasures.scrubbed, false);
  if (!disk || !(await db.select().from(erasures).where(waiting).get())) return true;
  if (!disk.scrub()) return false;
  await db.update(erasures).set({ scrubbed: true }).where(waiting);
  return true;
}

/** Undefined when nothing is known of the device or owner. The audit log gets the devices' ids and no name. */
export async function erase(by: AuditContext & Scope, { device, owner }: ErasureRequest): Promise<Erased | undefined> {
  const { db } = by;
  const key = owner === undefined ? undefined : ownerKey(owner);
  const chosen = key === undefined ? eq(devices.id, device ?? '') : eq(devices.ownerKey, key);
  const ids = (await db.select({ id: devices.id }).from(devices).where(chosen)).map(({ id }) => id);
  const onRoster = eq(roster.key, key ?? '');
  if (ids.length === 0 && !(await db.select().from(roster).where(onRoster).get())) return undefined;

  const list: SQL = sql`select value from json_each(${JSON.stringify(ids)}) where true`;
  await db.batch([
    auditEntry(by, { action: 'data.erase', target: device, detail: { devices: ids } }, sql`true`),
    db
      .insert(erasures)
      .select(sql`select value, 0 from json_each(${JSON.stringify(ids.length > 0 ? ids : [''])}) where true`)
      .onConflictDoUpdate({ target: erasures.device, set: { scrubbed: false } }),
    // A request to sign in holds the machine's name and address until it expires.
    db.delete(handOffs).where(sql`${handOffs.about} in (${list}) or (${handOffs.state} != 'waiting'
        and ${handOffs.hostname} in (select hostname from ${devices} where id in (${list})))`),
    db.delete(devices).where(sql`${devices.id} in (${list})`),
    db.delete(roster).where(onRoster),
    deleteSignInsOf(db, key ?? ''),
    db.delete(events).where(sql`${events.data} ->> 'device' in (${list})`),
    // Admin mail to a device is personal data too, so it is erased with the device.
    db
      .update(auditLog)
      .set({ detail: sql`json_remove(${auditLog.detail}, '$.note', '$.reply')` })
      .where(sql`${auditLog.detail} ->> 'device' in (${list})`),
    db.delete(mail).where(sql`${mail.audience} in (select 'device:' || value from (${list}))`),
    db
      .delete(rolloutTallies)
      .where(sql`${rolloutTallies.lot} in (select substr(value, ${-LOT_LENGTH}) from (${list}))`),
    // Nothing says whose words they are, so all go, and are gathered again from the records that stay.
    db.delete(tables.boardWords),
    ...removeFindings(db, sql`select id from findings where device in (${list})`),
    ...SMALL_DEVICE_TABLES.map((table) => db.delete(table).where(sql`${table.device} in (${list})`)),
    ...KINDS.flatMap((kind) => kind.markErased(db, list)),
    deleteSomeRecords(db),
  ]);
  const isLarge = by.disk !== undefined && (await by.databaseBytes()) > MOST_BYTES_SCRUBBED_AT_ONCE;
  const inArchive = await db
    .select()
    .from(erasures)
    .where(and(sql`${erasures.device} in (${list})`, archiveStillHolds(erasures.device)))
    .limit(1)
    .get();
  return { devices: ids.length, complete: !isLarge && (await scrubFiles(by)) && !inArchive };
}

export async function countErasures(db: Database): Promise<number> {
  return (await db.select({ count: count() }).from(erasures).get())?.count ?? 0;
}

/** Also catches an upload that was under way when its device was erased. */
export async function continueErasures({ db, disk }: Storage): Promise<void> {
  const itsRecords = db.select({ seq: records.seq }).from(records).where(eq(records.device, erasures.device));
  if (disk) await db.update(erasures).set({ scrubbed: false }).where(exists(itsRecords));
  await db.batch([deleteSomeRecords(db)]);
  if (disk) await scrubFiles({ db, disk });
  await db
    .delete(erasures)
    .where(and(notExists(itsRecords), not(archiveStillHolds(erasures.device)), disk && eq(erasures.scrubbed, true)));
}
