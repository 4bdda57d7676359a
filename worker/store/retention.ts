// Each statement here deletes a bounded number of rows, the oldest first.
import { and, desc, inArray, lt, ne, type SQL, sql } from 'drizzle-orm';
import type { SQLiteTable } from 'drizzle-orm/sqlite-core';
import type { Database, Statement } from './database.ts';
import { deleteUpTo } from './database.ts';
import {
  auditLog,
  backtestRules,
  backtests,
  dailyRules,
  devices,
  events,
  evictions,
  exceptions,
  hourlyActivity,
  hourlyRules,
  records,
  releases,
  reports,
  rulesFired,
} from './tables.ts';

export const ROWS_PER_STEP = 2000;
const RELEASES_KEPT = 20;
const RULE_NAMES_KEPT = 10_000;

/** Looks only at the start of the table, which is in order of arrival. */
const deleteFirst = (db: Database, table: SQLiteTable, when: SQL | undefined, rows: SQL | number = ROWS_PER_STEP) =>
  db.delete(table).where(and(sql`rowid in (select rowid from ${table} order by rowid limit ${rows})`, when));

const deleteSome = (db: Database, table: SQLiteTable, when: SQL | undefined) =>
  deleteUpTo(db, table, when, ROWS_PER_STEP);

/** These tables have no rowid, and their keys start with the hour. */
function deleteOldestTotals(db: Database, table: SQLiteTable, before: number): Statement {
  const key = sql.raw(table === hourlyActivity ? 'hour, team' : 'hour, team, op, rule, layer');
  const oldest = sql`select ${key} from ${table} where hour < ${before} order by hour limit ${ROWS_PER_STEP}`;
  return db.delete(table).where(sql`(${key}) in (${oldest})`);
}

export async function oldestArrival(db: Database): Promise<number | undefined> {
  const isFirst = sql`seq = (select min(seq) from ${records})`;
  return (await db.select({ at: records.receivedAt }).from(records).where(isFirst).get())?.at;
}

/** Of the first `rows` records, deletes those that meet `when`, and gives their number. */
export async function deleteFirstRecords(db: Database, rows: SQL | number, when: SQL | undefined): Promise<number> {
  return (await deleteFirst(db, records, when, rows).returning({ seq: records.seq })).length;
}

/**
 * Rows that name people are deleted at the same age as records. A device stays for as long as the archive may hold its
 * records, so that its owner can be erased. Totals and the audit log are kept for longer.
 */
export const deleteOldRows = (
  db: Database,
  before: { personal: number; archived: number; totals: number },
): [Statement, ...Statement[]] => [
  deleteFirst(db, events, lt(events.at, before.personal)),
  deleteSome(db, devices, and(ne(devices.state, 'active'), lt(devices.lastSeenAt, before.archived))),
  deleteFirst(db, evictions, lt(evictions.day, before.personal)),
  deleteSome(db, reports, sql`ifnull(closed_at, received_at) < ${before.personal}`),
  deleteSome(db, exceptions, lt(exceptions.expiresAt, before.personal)),
  deleteFirst(db, backtestRules, sql`backtest in (select id from ${backtests} where expires_at < ${before.totals})`),
  deleteFirst(db, auditLog, lt(auditLog.at, before.totals)),
  deleteSome(
    db,
    backtests,
    sql`expires_at < ${before.totals} and not exists (select 1 from ${backtestRules} where backtest = id)`,
  ),
  deleteOldestTotals(db, hourlyActivity, before.totals),
  deleteOldestTotals(db, hourlyRules, before.totals),
  deleteOldestTotals(db, dailyRules, before.totals),
];

/** For a database that is too large without any records. Devices can invent rule names, and releases can be large. */
export function deleteHistory(db: Database): [Statement, ...Statement[]] {
  const newestFirst = db.select({ serial: releases.serial }).from(releases).orderBy(desc(releases.serial));
  return [
    deleteOldestTotals(db, hourlyRules, Number.MAX_SAFE_INTEGER),
    deleteOldestTotals(db, dailyRules, Number.MAX_SAFE_INTEGER),
    deleteSome(db, rulesFired, sql`rowid > ${RULE_NAMES_KEPT}`),
    db.delete(releases).where(inArray(releases.serial, newestFirst.limit(RELEASES_KEPT).offset(RELEASES_KEPT))),
  ];
}
