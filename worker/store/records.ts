import { and, asc, desc, eq, gte, lte, type SQL, sql } from 'drizzle-orm';
import type { StoredRecord } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import type { ExportQuery } from '../../schema/export.ts';
import type { Database, Page } from './database.ts';
import { planOf, type RecordSelection } from './record-filters.ts';
import { storedAmong } from './record-identity.ts';
import { setsHolding } from './record-ranges.ts';
import { records } from './tables.ts';
import { membershipIn } from './team-sets.ts';

type RecordRow = typeof records.$inferSelect;
export type Position = Pick<RecordRow, 'seq' | 'at'>;

/** One query looks at a stretch of no more records than this, however few of them match. */
export const MAX_RECORDS_EXAMINED = 10_000;
export const MAX_PAGE_BYTES = 2_000_000;

/** The API reads one stretch a request, since its callers follow `next`. A page reads on, though D1 bills each row. */
export const STRETCHES_FOR_A_PAGE = 3;

const SHORT_STRETCH_PAGES = 10;

export type RecordList = RecordSelection & {
  limit: number;
  /** How many stretches may be read to fill the page. One by default. */
  stretches?: number;
};

const ORDERS = {
  newest: [desc(records.at), desc(records.seq)],
  oldest: [asc(records.at), asc(records.seq)],
  arrival: [asc(records.seq)],
};

const position = { seq: records.seq, at: records.at };

/** Fixed before the stretch is read, so that a record which arrives meanwhile is never stepped over. */
function endOfStretch(db: Database, walk: SQL | undefined): Promise<Position | undefined> {
  const lastSeq = sql`(select min(seq) from ${records} where ${walk}) + ${MAX_RECORDS_EXAMINED - 1}`;
  return db.select(position).from(records).where(gte(records.seq, lastSeq)).orderBy(records.seq).limit(1).get();
}

type Match = Position & { bytes: number };

/** Up to `wanted` matches, without their bodies. With fewer, `end` is where the stretch ended, if more records follow. */
async function readStretch(
  db: Database,
  selection: RecordSelection,
  { turn, wanted }: { turn: number; wanted: number },
): Promise<{ matches: Match[]; end?: Position }> {
  const { walk, tests, merges } = planOf(selection, turn);
  const inArrivalOrder = selection.order === 'arrival';
  const end = inArrivalOrder && tests.length > 0 ? await endOfStretch(db, walk) : undefined;
  const inOrder = () =>
    db
      .select(position)
      .from(records)
      .where(and(walk, end && lte(records.seq, end.seq)))
      .orderBy(...ORDERS[selection.order]);
  function matchesAmong(most: number): Promise<Match[]> {
    const examined = inOrder().limit(most).as('examined');
    // A cross join keeps the order of its left side, and stops reading it when the page is full.
    return db
      .select({ ...position, bytes: sql<number>`length(cast(${records.body} as blob))` })
      .from(examined)
      .crossJoin(records)
      .where(and(eq(records.seq, examined.seq), ...tests))
      .limit(wanted);
  }
  // Several ranges are sorted before any is tested, so a short stretch is tried first.
  if (merges && tests.length > 0) {
    const matches = await matchesAmong(Math.min(SHORT_STRETCH_PAGES * wanted, MAX_RECORDS_EXAMINED));
    if (matches.length === wanted) return { matches, end };
  }
  const matches = await matchesAmong(tests.length > 0 ? MAX_RECORDS_EXAMINED : wanted);
  if (matches.length === wanted || inArrivalOrder || tests.length === 0) return { matches, end };
  return {
    matches,
    end: await inOrder()
      .limit(1)
      .offset(MAX_RECORDS_EXAMINED - 1)
      .get(),
  };
}

/** `stop` is where the page stopped, when more may follow. */
async function choosePage(db: Database, query: RecordList): Promise<{ page: Position[]; stop?: Position }> {
  const { limit, stretches = 1 } = query;
  const teamSets = query.team === undefined ? [] : await setsHolding(db, query.team);
  const found: Match[] = [];
  let cursor = query.cursor;
  for (let turn = 0; turn < stretches; turn++) {
    const { matches, end } = await readStretch(
      db,
      { ...query, teamSets, cursor },
      { turn, wanted: limit + 1 - found.length },
    );
    found.push(...matches);
    cursor = end;
    if (!end || found.length > limit) break;
  }

  let room = MAX_PAGE_BYTES;
  const page = found.slice(0, limit).filter(({ bytes }) => {
    room -= bytes;
    return room >= 0;
  });
  return { page, stop: page.length < found.length ? page.at(-1) : cursor };
}

/** The Worker's own fields come last, so that a device cannot forge them. */
export function toRecord(row: Pick<RecordRow, 'body' | 'device' | 'team' | 'receivedAt'>): StoredRecord {
  const { body, device, team, receivedAt } = row;
  // A device does not say which teams it is in, or that its owner is verified.
  const { teams: _, verified_owner: _owner, owner_verified: _verified, ...fields } = JSON.parse(body);
  return { ...fields, device, ...membershipIn(team), received_at: timestamp(receivedAt) };
}

export interface NumberedRecord extends Position {
  record: StoredRecord;
}

export async function readRecords(
  db: Database,
  query: RecordList,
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
    .where(sql`${records.seq} in ${storedAmong('seq', device, [id])} and ${records.id} = ${id}`)
    .get();
  return row && toRecord(row);
}

/** With `q` or several filters, a page can be short or even empty and still have a `next`. */
export async function listRecords(db: Database, query: RecordList): Promise<Page<StoredRecord>> {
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
