import { and, asc, type Column, desc, gt, inArray, type SQL, sql } from 'drizzle-orm';
import type { RecordsQuery, StoredRecord } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import { type Database, type Page, toPage } from './database.ts';
import { records } from './tables.ts';

type RecordRow = typeof records.$inferSelect;

/** Narrowest first: a list walks the index of the first filter that is given. */
const FILTERS = ['session', 'rule', 'device', 'team', 'kind'] as const;

const ORDERS = {
  newest: [desc(records.at), desc(records.seq)],
  oldest: [asc(records.at), asc(records.seq)],
  arrival: [asc(records.seq)],
};

/** Hops along the index from each kind to the next. SQLite then reads at most a page of each, and merges them. */
const ofEveryKind = sql`${records.kind} in (
  with recursive kinds(name) as (
    select min(kind) from ${records}
    union all
    select (select min(kind) from ${records} where kind > name) from kinds where name is not null
  )
  select name from kinds)`;

/** A unary plus hides a column from the planner, which has no statistics to choose an index by. */
const term = (column: Column, { indexed }: { indexed: boolean }): SQL => (indexed ? sql`${column}` : sql`+${column}`);

function conditions(query: RecordsQuery): (SQL | undefined)[] {
  const { order, cursor } = query;
  const byTime = order !== 'arrival';
  const given = FILTERS.filter((name) => query[name] !== undefined);
  const filters = given.map(
    (name, rank) => sql`${term(records[name], { indexed: byTime && rank === 0 })} = ${query[name]}`,
  );

  // The cursor is folded into the range, so that the index has one bound at each end and a deep page costs no more.
  const first = Math.max(query.since ?? Number.MIN_SAFE_INTEGER, cursor && order === 'oldest' ? cursor.at : -Infinity);
  const last = Math.min(
    (query.until ?? Number.MAX_SAFE_INTEGER) - 1,
    cursor && order === 'newest' ? cursor.at : Infinity,
  );
  const inRange = sql`${term(records.at, { indexed: byTime })} between ${first} and ${last}`;

  if (!byTime) return [...filters, inRange, gt(records.seq, cursor?.seq ?? 0)];
  const beyond = sql.raw(order === 'newest' ? '<' : '>');
  const pastCursor = cursor && sql`(+${records.at}, +${records.seq}) ${beyond} (${cursor.at}, ${cursor.seq})`;
  return [...(given.length > 0 ? filters : [ofEveryKind]), inRange, pastCursor];
}

/** The Worker's own fields come last, so that a device cannot forge them. */
function toRecord({ body, device, team, receivedAt }: RecordRow): StoredRecord {
  return { ...JSON.parse(body), device, team, received_at: timestamp(receivedAt) };
}

export async function listRecords(db: Database, query: RecordsQuery): Promise<Page<StoredRecord>> {
  const order = ORDERS[query.order];
  // The page is chosen first, so that only its own bodies are read.
  const page = db
    .select({ seq: records.seq })
    .from(records)
    .where(and(...conditions(query)))
    .orderBy(...order)
    .limit(query.limit + 1);
  const rows = await db
    .select()
    .from(records)
    .where(inArray(records.seq, page))
    .orderBy(...order);
  return toPage(rows, query.limit, toRecord, (row) => `${row.seq}_${row.at}`);
}
