// Turns the filters of a list of records into a range of one index, and tests to try on each record in it.

import { and, type Column, gt, type SQL, sql } from 'drizzle-orm';
import type { RecordsQuery } from '../../schema/api.ts';
import { inRanges, isOneRange } from './record-ranges.ts';
import { devices, REJECT_WITHOUT_RULE, records } from './tables.ts';
import { holdsWords } from './text-search.ts';

export type RecordSelection = Omit<RecordsQuery, 'limit'> & {
  /** Only the ends of sessions that still owe a note. */
  unposted?: boolean;
  /** What `setsHolding` gives for `team`. */
  teamSets?: readonly string[];
  /** No record up to this `seq` can match, and few came after it. */
  ruledOut?: number | undefined;
};

/** The filters that have an index, the one that is usually narrowest first. */
const INDEXED_FILTERS = ['session', 'device', 'rule', 'op', 'team', 'kind'] as const;
type IndexedFilter = (typeof INDEXED_FILTERS)[number];

const indexOf = (name: IndexedFilter): IndexedFilter => (name === 'kind' ? 'team' : name);

const field = (name: string): SQL => sql`${records.body} ->> ${sql.raw(`'${name}'`)}`;

export const SEARCHED_FIELDS = [
  'rule',
  'op',
  'tool',
  'repo',
  'reason',
  'evidence',
  'subagent',
  'task',
  'text',
  'state',
];

export const DEVICE_NAMES: SQL = sql`printf('%s %s %s', hostname, user, owner)`;

const SEARCHED = {
  texts: [
    ...SEARCHED_FIELDS.map(field),
    sql`(select ${DEVICE_NAMES} from ${devices} where ${devices.id} = ${records.device})`,
  ],
  ids: [records.id, records.device, records.session].map((column) => sql`${column}`),
};

export const SEARCHED_IN_RECORD: SQL[] = [...SEARCHED_FIELDS.map(field), ...SEARCHED.ids];

/** A session can be resumed, so an end counts only while no note or other end has followed it. */
const STILL_UNPOSTED = sql`${field('state')} = 'unposted' and not exists (
  select 1 from ${records} as later
  where later.session = ${records.session} and later.at >= ${records.at}
    and (+later.at, +later.seq) > (${records.at}, ${records.seq})
    and +later.device = ${records.device} and +later.kind in ('note', 'session'))`;

/** A unary plus hides a value from the planner, which has no statistics to choose an index by. */
const term = (value: Column | SQL, { indexed }: { indexed: boolean }): SQL =>
  indexed ? sql`${value}` : sql`+(${value})`;

function equals(name: IndexedFilter, selection: RecordSelection, use: { indexed: boolean }): SQL {
  const { [name]: value, teamSets = [] } = selection;
  if (name === 'op') return sql`${term(field('op'), use)} = ${value} and ${REJECT_WITHOUT_RULE}`;
  if (name === 'team' && teamSets.length > 0) {
    return sql`${term(records.team, use)} in (select value from json_each(${JSON.stringify([value, ...teamSets])}))`;
  }
  return sql`${term(records[name], use)} = ${value}`;
}

function unindexedTests({ layer, suppressed, saved, unposted, q }: RecordSelection): SQL[] {
  return [
    layer !== undefined && sql`ifnull(nullif(${field('layer')}, ''), 'fleet') = ${layer}`,
    suppressed !== undefined && sql`(${field('suppressed')} is 1) = ${Number(suppressed === 'true')}`,
    saved !== undefined && sql`(${field('$.lifted.by')} is 'undo') = ${Number(saved === 'true')}`,
    unposted === true && STILL_UNPOSTED,
    q !== undefined && holdsWords(SEARCHED.texts, q, SEARCHED.ids),
  ].filter((test) => test !== false);
}

/**
 * `walk` is a range of one index, or several that it `merges`, and `tests` are tried on each record in it.
 * Which filter is narrowest is not known, so each `turn` walks the next one's index. They share an order, so a list is
 * complete when any of them runs out.
 */
export function planOf(selection: RecordSelection, turn: number): { walk?: SQL; tests: SQL[]; merges?: boolean } {
  const { order, cursor, since, until, ruledOut, team, teamSets = [], kind } = selection;
  const byTime = order !== 'arrival';
  const given = INDEXED_FILTERS.filter((name) => selection[name] !== undefined);
  const byIndex = byTime && ruledOut === undefined;
  const indexes = [...new Set(given.map(indexOf))];
  const walked = byIndex ? (indexes[turn % indexes.length] ?? 'team') : undefined;
  const tests = [
    ...given.filter((name) => indexOf(name) !== walked).map((name) => equals(name, selection, { indexed: false })),
    ...unindexedTests(selection),
  ];

  // The cursor is folded into the range, so that the index has one bound at each end and a deep page costs no more.
  const first = Math.max(since ?? Number.MIN_SAFE_INTEGER, cursor && order === 'oldest' ? cursor.at : -Infinity);
  const last = Math.min((until ?? Number.MAX_SAFE_INTEGER) - 1, cursor && order === 'newest' ? cursor.at : Infinity);
  const inRange = sql`${term(records.at, { indexed: byIndex })} between ${first} and ${last}`;

  if (!byTime) {
    const period = (since ?? until) === undefined ? [] : [inRange];
    return { walk: gt(records.seq, cursor?.seq ?? 0), tests: [...period, ...tests] };
  }
  const beyond = sql.raw(order === 'newest' ? '<' : '>');
  const pastCursor = cursor && sql`(+${records.at}, +${records.seq}) ${beyond} (${cursor.at}, ${cursor.seq})`;
  if (!walked) return { walk: and(gt(records.seq, ruledOut ?? 0), inRange, pastCursor), tests };
  if (walked !== 'team') return { walk: and(equals(walked, selection, { indexed: true }), inRange, pastCursor), tests };
  const ranges = { teams: team === undefined ? undefined : [team, ...teamSets], kind };
  return { walk: and(inRanges(ranges), inRange, pastCursor), tests, merges: !isOneRange(ranges) };
}
