// Records that are safe in the archive leave the database before it is full, the oldest first.
import { and, lt, lte, type SQL, sql } from 'drizzle-orm';
import { DAY_MS } from '../../schema/time.ts';
import type { Scope } from '../auth.ts';
import { recordFeed } from '../delivery/feeds.ts';
import { configuredSinks } from '../delivery/sinks.ts';
import { deleteFirstRecords } from '../store/retention.ts';
import { archiveState, deliveries, records } from '../store/tables.ts';
import { ARCHIVED_THROUGH } from './state.ts';

const COMFORTABLE_SHARE = 0.8;
/** The paid plan includes this much, and D1 answers one query at a time however large it grows. */
const COMFORTABLE_D1_BYTES = 5e9;
/** A batch that a device sends again is recognised only while its records are in the database. */
const ALWAYS_KEPT_MS = 2 * DAY_MS;
const MOST_RECORDS_MOVED = 6000;
/** Rows differ in size, so a run takes at least this many, and the database does not hover at its limit. */
const FEWEST_RECORDS_MOVED = 100;

const comfortableSize = ({ settings, disk }: Scope, limit: number): number =>
  Math.min(COMFORTABLE_SHARE * limit, disk || settings.maxBytes ? Infinity : COMFORTABLE_D1_BYTES);

export const IS_ARCHIVED = lte(records.seq, ARCHIVED_THROUGH);

function isNoLongerNeeded({ settings, now }: Scope): SQL | undefined {
  const delivered = configuredSinks(settings)
    .filter(({ feed }) => feed === recordFeed)
    .map(({ name }) => lte(records.seq, sql`(select cursor from ${deliveries} where sink = ${name})`));
  return and(lt(records.receivedAt, now - ALWAYS_KEPT_MS), ...delivered);
}

/** Gives how many records left. Past the limit, those that are recent or wait for a receiver go too. */
export async function moveOutArchived(scope: Scope, bytes: number, limit: number): Promise<number> {
  const excess = bytes - comfortableSize(scope, limit);
  if (excess <= 0) return 0;
  const held = sql`((select max(seq) from ${records}) - (select min(seq) from ${records}) + 1)`;
  const share = sql`cast(ifnull(${held}, 0) * ${excess / bytes} as integer)`;
  const rows = sql`max(${FEWEST_RECORDS_MOVED}, min(${MOST_RECORDS_MOVED}, ${share}))`;
  return deleteFirstRecords(scope.db, rows, and(IS_ARCHIVED, bytes > limit ? undefined : isNoLongerNeeded(scope)));
}

/** True when the archive works and has records left to take, so that room will come without any loss. */
export async function willMakeRoom({ db }: Scope): Promise<boolean> {
  const isWorking = sql`not exists (select 1 from ${archiveState} where error is not null)`;
  return (await db.select({ seq: records.seq }).from(records).where(isWorking).limit(1).get()) !== undefined;
}
