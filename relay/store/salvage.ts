// Copies what can still be read of a damaged database into a new one, and tells what the fleet will miss.
import type { Loss } from '../../schema/loss.ts';
import { sqliteCodeOf } from '../base/errors.ts';
import type { Database } from './database.ts';
import { DEFINITIONS, isKnownFact, isSoundRow, type Row } from './soundness.ts';
import { type Remains, Wreck } from './wreck.ts';

const [SQLITE_CONSTRAINT, SQLITE_MISMATCH] = [19, 20];
/** Past a longer stretch, records are found from the end and by the index. */
const MAX_UNREADABLE_IN_A_ROW = 1000;
/** What the fleet's records and the count of the lost depend on. All are of the first migration. */
const FOR_THE_FLEET = ['records', 'outbox', 'open_counts', 'facts'];

/** Returns whether the row was sound and new. */
function insert(db: Database, table: string, row: Row): boolean {
  if (!isSoundRow(table, row)) return false;
  const names = Object.keys(row);
  try {
    const sql = `INSERT OR IGNORE INTO ${table} (${names.map((name) => `"${name}"`)}) VALUES (${names.map(() => '?')})`;
    return db.run(sql, ...Object.values(row)) > 0;
  } catch (error) {
    if ([SQLITE_CONSTRAINT, SQLITE_MISMATCH].includes(sqliteCodeOf(error) ?? 0)) return false;
    throw error;
  }
}

/** Columns go by their place, since a name may be what is damaged. */
function saveTable(wreck: Wreck, db: Database, table: string): { isRead: boolean; dropped: Row[] } {
  const columns = db.all<{ name: string }>('SELECT name FROM pragma_table_info(?)', table);
  const dropped: Row[] = [];
  const isRead = wreck.read(`SELECT * FROM ${table}`, (found) => {
    const values = Object.values(found);
    const row = Object.fromEntries(columns.map(({ name }, place) => [name, values[place] ?? null]));
    if (!insert(db, table, row)) dropped.push(row);
  });
  return { isRead, dropped };
}

/** The outbox's index and the table each say which records were waiting, so either gives the exact loss. */
function saveRecords(wreck: Wreck, db: Database): Loss {
  const waiting = new Set<number>();
  const isIndexRead = wreck.read("SELECT seq FROM records INDEXED BY outbox WHERE delivery = 'pending'", ({ seq }) =>
    waiting.add(Number(seq)),
  );
  const seen = new Set<number>();
  const take = (row: Row): void => {
    const seq = Number(row.seq);
    const isSettled = ['local', 'sent', 'refused'].includes(String(row.delivery));
    if (row.delivery === 'pending') waiting.add(seq);
    // What may have been meant to stay here is not sent on a guess.
    const delivery = isSettled ? row.delivery : waiting.has(seq) ? 'pending' : 'local';
    if (!isSettled && !isIndexRead) waiting.add(seq);
    seen.add(seq);
    insert(db, 'records', { ...row, delivery: delivery ?? null });
  };
  const read = (where: string, also?: (seq: number) => void): boolean =>
    wreck.read(`SELECT * FROM records NOT INDEXED WHERE ${where}`, (row) => {
      take(row);
      also?.(Number(row.seq));
    });

  // Bad pages are stepped over by seeking past them.
  let [after, misses, isTableRead] = [0, 0, true];
  const advance = (seq: number): void => {
    if (seq > after) [after, misses] = [seq, 0];
  };
  while (misses < MAX_UNREADABLE_IN_A_ROW && !read(`seq > ${after} ORDER BY seq`, advance)) {
    [after, misses, isTableRead] = [after + 1, misses + 1, false];
  }
  if (!isTableRead) read('true ORDER BY seq DESC');
  for (const seq of waiting) if (!seen.has(seq)) read(`seq = ${seq}`);

  const isSaved = (seq: number): boolean =>
    db.get("SELECT 1 FROM records WHERE seq = ? AND delivery != 'local'", seq) !== undefined;
  return { lost: [...waiting].filter((seq) => !isSaved(seq)).length, lost_unknown: !isIndexRead && !isTableRead };
}

function saveForTheFleet(wreck: Wreck, db: Database): Loss {
  const facts = saveTable(wreck, db, 'facts');
  const counts = saveTable(wreck, db, 'open_counts');
  const { lost, lost_unknown } = saveRecords(wreck, db);
  const forgetsEarlierLoss = facts.dropped.some(({ key }) => !isKnownFact(key) || String(key).startsWith('lost'));
  return {
    lost: lost + counts.dropped.length,
    lost_unknown: lost_unknown || forgetsEarlierLoss || !facts.isRead || !counts.isRead,
  };
}

function definesAlike(wreck: Wreck, db: Database, names: readonly string[]): boolean {
  const found = new Map<unknown, unknown>();
  wreck.read(DEFINITIONS, ({ name, sql }) => found.set(name, sql));
  return db.all<Row>(DEFINITIONS).every(({ name, sql }) => !names.includes(String(name)) || found.get(name) === sql);
}

function withWreck<T>(wreck: Wreck, work: (wreck: Wreck) => T): T {
  try {
    return work(wreck);
  } finally {
    wreck.discard();
  }
}

/** `scratch` is a path for the copies that are read. */
export function salvage(remains: Remains, scratch: string, db: Database): Loss {
  // In the order of their making, so that a row comes after the one that it refers to.
  const tables = db.all<{ name: string }>(
    `SELECT name FROM sqlite_schema JOIN pragma_table_list AS list USING (name)
     WHERE list.type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY sqlite_schema.rowid`,
  );
  const loss = withWreck(new Wreck(scratch, remains, 'header'), (wreck) => {
    for (const { name } of tables) if (!FOR_THE_FLEET.includes(name)) saveTable(wreck, db, name);
    return definesAlike(wreck, db, FOR_THE_FLEET) ? saveForTheFleet(wreck, db) : undefined;
  });
  return loss ?? withWreck(new Wreck(scratch, remains, 'first page'), (wreck) => saveForTheFleet(wreck, db));
}
