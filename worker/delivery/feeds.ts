import { gt, sql } from 'drizzle-orm';
import { HOUR_MS } from '../../schema/time.ts';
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
