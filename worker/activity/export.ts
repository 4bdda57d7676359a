// An export takes the batches that were stored between two times, and the next one starts where it ended. Rows of the
// index go on changing, so each export passes over all of them, and only opens what is new.
import { and, gte, lt, sql } from 'drizzle-orm';
import { type CallsExportQuery, StoredCall } from '../../schema/activity-search.ts';
import { csvLine, type ExportFormat } from '../../schema/export.ts';
import { startOfDay } from '../../schema/time.ts';
import type { Bucket } from '../archive/bucket.ts';
import { type Database, eqIfGiven } from '../store/database.ts';
import { activityIndex } from '../store/tables.ts';
import { batchesOf, DATABASE_NOW } from './listing.ts';
import { MOST_ROWS_LOADED, readPage } from './reading.ts';
import { batchMayMatch, rowMayMatch } from './tags.ts';

const ROWS_IN_STRETCH = 10_000;

const { id, device, claimedAt, firstDay, lastDay } = activityIndex;

export async function exportCalls(
  db: Database,
  bucket: Bucket,
  query: CallsExportQuery,
): Promise<{ items: StoredCall[]; cursor: string; more: boolean }> {
  const {
    now = 0,
    firstId = 0,
    lastId = 0,
  } = (await db
    .select({
      now: DATABASE_NOW,
      firstId: sql<number>`ifnull((select min(id) from ${activityIndex}), 0)`,
      lastId: sql<number>`ifnull((select max(id) from ${activityIndex}), 0)`,
    })
    .from(sql`(select 1)`)
    .get()) ?? {};
  const [from = 0, to = Math.max(from, now), fromId = firstId, done = 0] =
    query.cursor?.slice(1).split('_').map(Number) ?? [];
  const cursorAt = (row: number, batches: number): string => `a${from}_${to}_${row}_${batches}`;

  // One device's rows are few, and have an index of their own.
  const [walked, endId] = query.device ? [sql`+${id}`, lastId + 1] : [sql`${id}`, fromId + ROWS_IN_STRETCH];
  const rows = await db
    .select()
    .from(activityIndex)
    .where(
      and(
        sql`${walked} >= ${fromId} and ${walked} < ${endId}`,
        eqIfGiven(device, query.device),
        gte(claimedAt, from),
        query.since === undefined ? undefined : gte(sql`+${lastDay}`, startOfDay(query.since)),
        query.until === undefined ? undefined : lt(sql`+${firstDay}`, query.until),
        rowMayMatch(query),
      ),
    )
    .orderBy(walked)
    .limit(MOST_ROWS_LOADED);

  const objects = rows.flatMap((row) =>
    batchesOf(row)
      .map((batch, index) => ({ ...batch, after: cursorAt(row.id, index + 1) }))
      .slice(row.id === fromId ? done : 0)
      .filter((batch) => batch.storedAt >= Math.max(from, 1) && batch.storedAt < to && batchMayMatch(batch, query)),
  );
  const { found, after } = await readPage(bucket, objects, query);
  const nextId = (rows[MOST_ROWS_LOADED - 1]?.id ?? endId - 1) + 1;
  const next = after ?? (nextId <= lastId ? cursorAt(nextId, 0) : undefined);
  return { items: found.flat(), cursor: next ?? `a${to}`, more: next !== undefined };
}

const COLUMNS = Object.keys(StoredCall.entries) as (keyof StoredCall)[];

/** In CSV a list is JSON, and only the first part has the heading, so that parts can be appended. */
export function formatCalls(calls: StoredCall[], format: ExportFormat, { first }: { first: boolean }): string {
  if (format === 'jsonl') return calls.map((call) => `${JSON.stringify(call)}\n`).join('');
  const lines = calls.map((call) => csvLine(COLUMNS.map((name) => call[name])));
  return [...(first ? [COLUMNS.join(',')] : []), ...lines].map((line) => `${line}\r\n`).join('');
}
