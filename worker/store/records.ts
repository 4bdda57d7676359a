import { and, asc, type Column, desc, eq, gt, gte, lte, type SQL, sql } from 'drizzle-orm';
import type { RecordsQuery, StoredRecord } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import type { ExportQuery } from '../../schema/export.ts';
import type { Database, Page } from './database.ts';
import { records } from './tables.ts';
import { holdsWords } from './text-search.ts';

type RecordRow = typeof records.$inferSelect;
export type Position = Pick<RecordRow, 'seq' | 'at'>;

/** A request looks at no more records than this, however few of them match. */
export const MAX_RECORDS_EXAMINED = 10_000;
const MAX_PAGE_BYTES = 2_000_000;

/** Narrowest first: a list walks the index of the first filter that is given. */
const FILTERS = ['session', 'rule', 'device', 'team', 'kind'] as const;

const SEARCHED_FIELDS = ['rule', 'op', 'tool', 'repo', 'reason', 'evidence', 'subagent', 'task', 'text', 'state'].map(
  (name) => sql`${records.body} ->> ${sql.raw(`'${name}'`)}`,
);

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

/** `walk` is a range of one index. `tests` are tried on each record in it. */
function planOf(query: RecordsQuery): { walk: SQL | undefined; tests: SQL[] } {
  const { order, cursor, q, suppressed, since, until } = query;
  const byTime = order !== 'arrival';
  const filters = FILTERS.filter((name) => query[name] !== undefined).map(
    (name, rank) => sql`${term(records[name], { indexed: byTime && rank === 0 })} = ${query[name]}`,
  );
  const search = q === undefined ? [] : [holdsWords(SEARCHED_FIELDS, q)];
  if (suppressed) search.push(sql`(${records.body} ->> 'suppressed' is 1) = ${Number(suppressed === 'true')}`);

  // The cursor is folded into the range, so that the index has one bound at each end and a deep page costs no more.
  const first = Math.max(since ?? Number.MIN_SAFE_INTEGER, cursor && order === 'oldest' ? cursor.at : -Infinity);
  const last = Math.min((until ?? Number.MAX_SAFE_INTEGER) - 1, cursor && order === 'newest' ? cursor.at : Infinity);
  const inRange = sql`${term(records.at, { indexed: byTime })} between ${first} and ${last}`;

  if (!byTime) {
    const period = (since ?? until) === undefined ? [] : [inRange];
    return { walk: gt(records.seq, cursor?.seq ?? 0), tests: [...filters, ...period, ...search] };
  }
  const beyond = sql.raw(order === 'newest' ? '<' : '>');
  const pastCursor = cursor && sql`(+${records.at}, +${records.seq}) ${beyond} (${cursor.at}, ${cursor.seq})`;
  const [indexed = ofEveryKind, ...others] = filters;
  return { walk: and(indexed, inRange, pastCursor), tests: [...others, ...search] };
}

const position = { seq: records.seq, at: records.at };

/** Fixed before the stretch is read, so that a record which arrives meanwhile is never stepped over. */
function endOfStretch(db: Database, walk: SQL | undefined): Promise<Position | undefined> {
  const lastSeq = sql`(select min(seq) from ${records} where ${walk}) + ${MAX_RECORDS_EXAMINED - 1}`;
  return db.select(position).from(records).where(gte(records.seq, lastSeq)).orderBy(records.seq).limit(1).get();
}

/** Chooses a page without loading its bodies. `stop` is where it stopped, when more may follow. */
async function choosePage(db: Database, query: RecordsQuery): Promise<{ page: Position[]; stop?: Position }> {
  const { walk, tests } = planOf(query);
  const inArrivalOrder = query.order === 'arrival';
  const end = inArrivalOrder && tests.length > 0 ? await endOfStretch(db, walk) : undefined;
  const inOrder = () =>
    db
      .select(position)
      .from(records)
      .where(and(walk, end && lte(records.seq, end.seq)))
      .orderBy(...ORDERS[query.order]);
  const examined = inOrder()
    .limit(tests.length > 0 ? MAX_RECORDS_EXAMINED : query.limit + 1)
    .as('examined');
  // A cross join keeps the order of its left side, and stops reading it when the page is full.
  const found = await db
    .select({ ...position, bytes: sql<number>`length(cast(${records.body} as blob))` })
    .from(examined)
    .crossJoin(records)
    .where(and(eq(records.seq, examined.seq), ...tests))
    .limit(query.limit + 1);

  let room = MAX_PAGE_BYTES;
  const page = found.slice(0, query.limit).filter(({ bytes }) => {
    room -= bytes;
    return room >= 0;
  });
  if (page.length < found.length) return { page, stop: page.at(-1) };
  if (inArrivalOrder || tests.length === 0) return { page, stop: end };
  return {
    page,
    stop: await inOrder()
      .limit(1)
      .offset(MAX_RECORDS_EXAMINED - 1)
      .get(),
  };
}

/** The Worker's own fields come last, so that a device cannot forge them. */
function toRecord({ body, device, team, receivedAt }: RecordRow): StoredRecord {
  return { ...JSON.parse(body), device, team, received_at: timestamp(receivedAt) };
}

export interface NumberedRecord extends Position {
  record: StoredRecord;
}

export async function readRecords(
  db: Database,
  query: RecordsQuery,
): Promise<{ found: NumberedRecord[]; stop?: Position }> {
  const { page, stop } = await choosePage(db, query);
  const rows = await db
    .select()
    .from(records)
    .where(sql`${records.seq} in (select value from json_each(${JSON.stringify(page.map(({ seq }) => seq))}))`)
    .orderBy(...ORDERS[query.order]);
  return { found: rows.map((row) => ({ seq: row.seq, at: row.at, record: toRecord(row) })), stop };
}

export const cursorAt = (stop: Position | undefined): string | null => (stop ? `${stop.seq}_${stop.at}` : null);

export async function findRecord(db: Database, device: string, id: string): Promise<StoredRecord | undefined> {
  const row = await db
    .select()
    .from(records)
    .where(and(eq(records.device, device), eq(records.id, id)))
    .get();
  return row && toRecord(row);
}

/** With `q` or several filters, a page can be short or even empty and still have a `next`. */
export async function listRecords(db: Database, query: RecordsQuery): Promise<Page<StoredRecord>> {
  const { found, stop } = await readRecords(db, query);
  return { items: found.map(({ record }) => record), next: cursorAt(stop) };
}

/** In arrival order. The cursor is given even at the end, so that a later export goes on from there. */
export async function exportRecords(
  db: Database,
  { cursor = 0, ...filters }: Omit<ExportQuery, 'format'>,
): Promise<{ items: StoredRecord[]; cursor: number; more: boolean }> {
  const { found, stop } = await readRecords(db, { ...filters, order: 'arrival', cursor: { seq: cursor, at: 0 } });
  const items = found.map(({ record }) => record);
  return { items, cursor: (stop ?? found.at(-1))?.seq ?? cursor, more: stop !== undefined };
}
