// The distinct words of the Board's records, by which a search learns that a word is in none of them without reading any.
// Not FTS5: D1 would bill its rows for every record, and cannot export a database that has a virtual table.
import { and, between, desc, gt, lt, type SQL, sql } from 'drizzle-orm';
import { DAY_MS } from '../../schema/time.ts';
import type { Database } from './database.ts';
import { DEVICE_NAMES, SEARCHED_IN_RECORD } from './record-filters.ts';
import { boardWords, devices, erasures, records } from './tables.ts';
import { holdsWords } from './text-search.ts';

/** Rows are never merged across weeks, so that words leave at most this long after their records. */
const WEEK_MS = 7 * DAY_MS;
/** Fewer new records than this are read by each search, which is cheaper than writing a row for them. */
const LEAST_RECORDS_A_RUN = 200;
const MOST_RECORDS_A_RUN = 5000;
/** D1 takes values of up to 2 MB, and quoting the words can add half. */
const MOST_BYTES = 1_000_000;
const MOST_WORDS_TRIED = 4;

/** With digits among them, ids and numbers add few words. None may be a letter, since a search is cut at all the rest. */
const SEPARATORS = [...'\n\t\r!"#$%&\'()*+,-./0123456789:;<=>?@[\\]^_`{|}~'];

const ON_BOARD = sql`+${records.kind} in ('note', 'journal', 'session')`;
const WEEK = sql<number>`cast(${records.receivedAt} / ${WEEK_MS} as integer)`;
const COVERED = sql<number>`(select ifnull(max(seq), 0) from ${boardWords})`;
const LAST_ARRIVAL = sql<number>`(select ifnull(max(seq), 0) from ${records})`;
const ONE_ROW = sql`(select 1)`;

/** A JSON array. The separators are replaced in a loop, as D1 limits nesting. */
const wordsOf = (when: SQL | undefined): SQL => sql`(
  with recursive spaced(text, done) as (
    select lower(group_concat(printf(${'%s '.repeat(SEARCHED_IN_RECORD.length)}, ${sql.join(SEARCHED_IN_RECORD, sql`, `)}), '')), 0
    from ${records} where ${when}
    union all
    select replace(text, ${JSON.stringify(SEPARATORS)} ->> done, ' '), done + 1 from spaced where done < ${SEPARATORS.length}
  )
  select json_group_array(distinct word.value)
  from spaced, json_each('[' || replace(json_quote(ifnull(text, '')), ' ', '","') || ']') as word
  where done = ${SEPARATORS.length})`;

/** The last of the next records that fit one row, and their week. */
async function nextStretch(db: Database, after: number): Promise<{ seq: number; week: number } | undefined> {
  const next = db
    .select({
      seq: records.seq,
      week: WEEK.as('week'),
      bytes: sql`iif(${ON_BOARD}, length(cast(${records.body} as blob)), 0)`.as('bytes'),
    })
    .from(records)
    .where(gt(records.seq, after))
    .orderBy(records.seq)
    .limit(MOST_RECORDS_A_RUN);
  const [last] = await db
    .select({ seq: sql<number | null>`max(seq)`, week: sql<number>`week` })
    .from(sql`(select seq, week, sum(bytes) over so_far - bytes as before, min(week) over so_far = max(week) over so_far as in_week
      from ${next} window so_far as (order by seq))`)
    .where(sql`in_week and before < ${MOST_BYTES}`);
  return last?.seq ? { seq: last.seq, week: last.week } : undefined;
}

/** As in a binary counter, so that a word is rewritten a few times and a week ends up in a few rows. */
async function mergeLast(db: Database, week: number): Promise<void> {
  const [last, ...earlier] = await db
    .select({ seq: boardWords.seq, week: boardWords.week, bytes: boardWords.bytes })
    .from(boardWords)
    .orderBy(desc(boardWords.seq))
    .limit(20);
  if (!last) return;
  let { seq: first, bytes } = last;
  for (const row of earlier) {
    if (row.week !== week || row.bytes > 2 * bytes || row.bytes + bytes > MOST_BYTES) break;
    first = row.seq;
    bytes += row.bytes;
  }
  if (first === last.seq) return;
  const merged = between(boardWords.seq, first, last.seq);
  const union = sql`(select length(cast(words as blob)), words from (select json_group_array(distinct word.value) as words
    from ${boardWords}, json_each(${boardWords.words}) as word where ${merged}))`;
  await db.batch([
    db
      .insert(boardWords)
      .select(
        sql`select ${last.seq}, ${week}, * from ${union} where exists (select 1 from ${boardWords} where seq = ${last.seq})`,
      )
      .onConflictDoUpdate({ target: boardWords.seq, set: { bytes: sql`excluded.bytes`, words: sql`excluded.words` } }),
    db.delete(boardWords).where(and(merged, lt(boardWords.seq, last.seq), sql`changes() > 0`)),
  ]);
}

/** One bounded step. True when it had something to do. */
export async function gatherWords(db: Database): Promise<boolean> {
  const isOutlived = lt(boardWords.seq, sql`ifnull((select min(seq) from ${records}), ${Number.MAX_SAFE_INTEGER})`);
  const [state] = await db
    .select({
      covered: COVERED,
      last: LAST_ARRIVAL,
      outlived: sql`exists (select 1 from ${boardWords} where ${isOutlived})`,
    })
    .from(ONE_ROW);
  if (state?.outlived) await db.delete(boardWords).where(isOutlived);
  if (!state || state.last - state.covered < LEAST_RECORDS_A_RUN) return false;
  const stretch = await nextStretch(db, state.covered);
  if (!stretch) return false;
  const isErased = sql`+${records.device} in (select device from ${erasures})`;
  const words = wordsOf(and(between(records.seq, state.covered + 1, stretch.seq), ON_BOARD, sql`not ${isErased}`));
  // An erasure or another run may have come between, and the rows must leave no gap.
  await db.insert(boardWords).select(
    sql`select ${stretch.seq}, ${stretch.week}, length(cast(words as blob)), words from (select ${words} as words limit 1)
        where ${COVERED} = ${state.covered}`,
  );
  await mergeLast(db, stretch.week);
  return true;
}

/**
 * A `seq` up to which no record of the Board can match, if few came after it.
 * A run of letters in the query can match only within one word, of a record or of its device's names.
 */
export async function ruledOutThrough(db: Database, query: string): Promise<number | undefined> {
  const runs = [...new Set(query.normalize('NFC').match(/\p{L}[\p{L}\p{M}]*/gu))].sort((a, b) => b.length - a.length);
  for (const run of runs.slice(0, MOST_WORDS_TRIED)) {
    const [found] = await db
      .select({ covered: COVERED })
      .from(ONE_ROW)
      .where(sql`${LAST_ARRIVAL} - ${COVERED} <= ${MOST_RECORDS_A_RUN}
        and not exists (select 1 from ${boardWords} where ${holdsWords([sql`${boardWords.words}`], run)})
        and not exists (select 1 from ${devices} where ${holdsWords([DEVICE_NAMES], run)})`);
    if (found) return found.covered;
  }
  return undefined;
}
