import { and, type Column, desc, gte, lt, type SQL, sql } from 'drizzle-orm';
import type { Activity, Stats, StatsQuery } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import { DAY_MS, HOUR_MS, startOfDay, startOfHour } from '../../schema/time.ts';
import type { Database } from './database.ts';
import { countDevices } from './devices.ts';
import { dailyRules, hourlyActivity, hourlyRules } from './tables.ts';
import { inTeamIfGiven } from './team-sets.ts';

const INTERVAL_MS = { hour: HOUR_MS, day: DAY_MS };
const DEFAULT_SPAN_MS = 7 * INTERVAL_MS.day;
const TOP_RULES = 100;

export const total = (column: Column): SQL<number> => sql`total(${column})`;

interface Period {
  since: number;
  until: number;
}

/** What was asked for, widened to whole hours. */
export function periodOf(asked: Partial<Period>, now: number, defaultSpanMs: number): Period {
  const until = startOfHour(asked.until === undefined ? now : asked.until - 1) + HOUR_MS;
  return { since: startOfHour(asked.since ?? until - defaultSpanMs), until };
}

const inPeriod = (
  table: typeof hourlyActivity | typeof hourlyRules,
  { since, until }: Period,
  team: string | undefined,
): SQL | undefined => and(gte(table.hour, since), lt(table.hour, until), inTeamIfGiven(table.team, team));

/** The rows to add up for a period: its whole days from the daily totals, and its two ends from the hourly ones. */
export function ruleTotalsIn(db: Database, { since, until }: Period, team: string | undefined) {
  const firstMidnight = Math.min(startOfDay(since + DAY_MS - 1), until);
  const lastMidnight = Math.max(startOfDay(until), firstMidnight);
  const part = (table: typeof hourlyRules, since: number, until: number) =>
    db
      .select()
      .from(table)
      .where(inPeriod(table, { since, until }, team));
  return part(hourlyRules, since, firstMidnight)
    .unionAll(part(dailyRules, firstMidnight, lastMidnight))
    .unionAll(part(hourlyRules, lastMidnight, until))
    .as('totals');
}

function sumOf(series: Activity[]): Activity {
  const sum = (pick: (point: Activity) => number): number => series.reduce((sofar, point) => sofar + pick(point), 0);
  return {
    records: sum((point) => point.records),
    calls: {
      allowed: sum(({ calls }) => calls.allowed),
      refused: sum(({ calls }) => calls.refused),
      errors: sum(({ calls }) => calls.errors),
    },
    rejects: {
      enforced: sum(({ rejects }) => rejects.enforced),
      suppressed: sum(({ rejects }) => rejects.suppressed),
      saved: sum(({ rejects }) => rejects.saved),
    },
  };
}

export async function readStats(db: Database, query: StatsQuery, now: number): Promise<Stats> {
  const period = periodOf(query, now, DEFAULT_SPAN_MS);

  const step = sql.raw(String(INTERVAL_MS[query.interval]));
  // SQLite's remainder keeps the sign, and a reset clock can date a record before 1970.
  const start = sql<number>`hour - (hour % ${step} + ${step}) % ${step}`;
  const totals = ruleTotalsIn(db, period, query.team);
  const [series, rules, devices] = await Promise.all([
    db
      .select({
        start: sql`${start}`.mapWith(timestamp),
        records: total(hourlyActivity.records),
        calls: {
          allowed: total(hourlyActivity.allowed),
          refused: total(hourlyActivity.refused),
          errors: total(hourlyActivity.errors),
        },
        rejects: {
          enforced: total(hourlyActivity.enforced),
          suppressed: total(hourlyActivity.suppressed),
          saved: total(hourlyActivity.saved),
        },
      })
      .from(hourlyActivity)
      .where(inPeriod(hourlyActivity, period, query.team))
      .groupBy(start)
      .orderBy(start),
    db
      .select({
        op: sql<string>`min(${totals.op})`,
        rule: sql<string | null>`nullif(${totals.rule}, '')`,
        layer: totals.layer,
        enforced: total(totals.enforced),
        suppressed: total(totals.suppressed),
      })
      .from(totals)
      // As the filters of records have it, a hit belongs to its rule, and to its op only when it has no rule.
      .groupBy(sql`iif(${totals.rule} = '', ${totals.op}, '')`, totals.rule, totals.layer)
      .having(sql`total(enforced + suppressed) > 0`)
      .orderBy(desc(sql`total(enforced + suppressed)`), sql`min(${totals.op})`, totals.rule, totals.layer)
      .limit(TOP_RULES),
    countDevices(db, query.team),
  ]);
  return {
    since: timestamp(period.since),
    until: timestamp(period.until),
    devices,
    totals: sumOf(series),
    series,
    rules,
  };
}
