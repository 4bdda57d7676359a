import { sql } from 'drizzle-orm';
import type { Scope } from '../auth.ts';
import { type AuditContext, auditEntry } from '../store/audit.ts';
import { archiveObjects, archiveState } from '../store/tables.ts';
import { KINDS } from './kinds.ts';
import { IS_MISSING } from './record-index.ts';

/** Takes out of the index what the server cannot reach, which without a bucket is everything. No object is deleted. */
export async function forgetMissing(by: AuditContext & Scope): Promise<void> {
  const { db, bucket } = by;
  const deletions = bucket
    ? [db.delete(archiveObjects).where(IS_MISSING)]
    : [archiveState, ...KINDS.flatMap(({ index }) => index)].map((table) => db.delete(table));
  await db.batch([auditEntry(by, { action: 'archive.forget', detail: { all: !bucket } }, sql`true`), ...deletions]);
}
