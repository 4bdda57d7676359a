import { gt, sql } from 'drizzle-orm';
import type { StoredRecord } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import { HOUR_MS, MINUTE_MS } from '../../schema/time.ts';
import { type NumberedRecord, readRecords } from '../store/records.ts';
import { events, records } from '../store/tables.ts';
import type { Feed } from './sink.ts';

const STALE_EVENT_MS = HOUR_MS;

/** A new sink gets every record that is still kept. */
export const recordFeed: Feed<NumberedRecord> = {
  start: () => sql`0`,
  nextAt: (cursor) => sql`(select received_at from ${records} where seq > ${cursor} order by seq limit 1)`,
  runSize: 3000,
  async read(db, seq, limit) {
    return (await readRecords(db, { order: 'arrival', cursor: { seq, at: 0 }, limit })).found;
  },
};

export type EventRow = typeof events.$inferSelect;

/** A new webhook starts at the present, so that a chat channel is not flooded with old events. */
export const eventFeed: Feed<EventRow> = {
  start: (now) => sql`(select ifnull(max(seq), 0) from ${events} where at < ${now - STALE_EVENT_MS})`,
  nextAt: (cursor) => sql`(select at from ${events} where seq > ${cursor} order by seq limit 1)`,
  runSize: 10,
  read: (db, seq, limit) => db.select().from(events).where(gt(events.seq, seq)).orderBy(events.seq).limit(limit),
};

// Some receivers refuse records that are old or ahead of their clock, and would hold live ones back behind a backlog.

/** By default Loki takes a log up to ten minutes ahead of its clock, and an hour behind the newest that it has. */
const SAFE_TIME_GAP_MS = 10 * MINUTE_MS;

const isFarFrom = (now: number, { ts, received_at }: StoredRecord): boolean =>
  [ts, received_at].some((time) => Math.abs(Date.parse(time) - now) > SAFE_TIME_GAP_MS);

/** Dates each record that is far from the present to the present, and keeps its own times. Undefined if none is. */
export function redated(items: NumberedRecord[], now: number): StoredRecord[] | undefined {
  if (!items.some(({ record }) => isFarFrom(now, record))) return undefined;
  const present = { ts: timestamp(now), received_at: timestamp(now) };
  return items.map(({ record }) =>
    isFarFrom(now, record) ? { ...record, ...present, written_at: record.ts, arrived_at: record.received_at } : record,
  );
}
