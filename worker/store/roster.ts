// Who should have a device, and who of them has none.
import { and, count, eq, gt, isNotNull, notInArray, type SQL, sql } from 'drizzle-orm';
import { type MissingOwner, type MissingQuery, ownerKey, type RosterSummary } from '../../schema/health.ts';
import { type AuditContext, auditEntry } from './audit.ts';
import { type Database, type Page, toPage } from './database.ts';
import { devices, roster } from './tables.ts';

const hasNoDevice = (db: Database): SQL =>
  notInArray(
    roster.key,
    db
      .select({ key: devices.ownerKey })
      .from(devices)
      .where(and(eq(devices.state, 'active'), isNotNull(devices.ownerKey))),
  );

/** Only the difference is written, so a nightly upload of the same list costs next to nothing. */
export async function replaceRoster(by: AuditContext, owners: string[]): Promise<void> {
  const { db } = by;
  const byKey = new Map(owners.map((owner) => [ownerKey(owner), owner.toWellFormed()]));
  const given = sql`json_each(${JSON.stringify(Object.fromEntries(byKey))}) as given`;
  await db.batch([
    db.delete(roster).where(sql`${roster.key} not in (select given.key from ${given})`),
    db.insert(roster).select(sql`select key, value from ${given} where true`).onConflictDoNothing(),
    auditEntry(by, { action: 'roster.replace', detail: { owners: byKey.size } }, sql`true`),
  ]);
}

export async function summariseRoster(db: Database): Promise<RosterSummary> {
  const missing = sql<number>`count(*) filter (where ${hasNoDevice(db)})`;
  return (await db.select({ owners: count(), missing }).from(roster).get()) ?? { owners: 0, missing: 0 };
}

export async function listMissingOwners(db: Database, { limit, cursor }: MissingQuery): Promise<Page<MissingOwner>> {
  const rows = await db
    .select()
    .from(roster)
    .where(and(gt(roster.key, cursor ?? ''), hasNoDevice(db)))
    .orderBy(roster.key)
    .limit(limit + 1);
  return toPage(
    rows,
    limit,
    ({ owner }) => ({ owner }),
    ({ key }) => key,
  );
}
