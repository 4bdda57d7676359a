import { type SQL, sql } from 'drizzle-orm';
import type { BatchItem } from 'drizzle-orm/batch';
import { startOfDay, startOfHour } from '../../schema/time.ts';
import type { CheckedRecord } from '../intake.ts';
import type { Database } from './database.ts';
import { isUnseen } from './record-identity.ts';
import { type DeviceRow, dailyRules, hourlyActivity, hourlyRules, rulesFired } from './tables.ts';

/** Kinds of record that count against the rule that they name. */
const APPEAL_COUNTERS = new Map([
  ['exception', 'exceptions'],
  ['override', 'overrides'],
  ['report', 'reports'],
]);

/** What one record adds to the roll-ups. */
function tally({ id, kind, at, rule, body }: CheckedRecord): object {
  const base = { id, hour: startOfHour(at), day: startOfDay(at) };
  const appeal = APPEAL_COUNTERS.get(kind);
  if (appeal && rule) return { ...base, op: 'rules', rule, layer: 'fleet', [appeal]: 1 };
  switch (body?.kind) {
    case 'counts':
      return { ...base, allowed: body.allowed, refused: body.refused, errors: body.errors };
    case 'reject':
      return {
        ...base,
        op: body.op.toWellFormed(),
        rule: rule ?? '',
        layer: body.layer?.toWellFormed() || 'fleet',
        [body.suppressed ? 'suppressed' : 'enforced']: body.count ?? 1,
        saved: body.suppressed && body.lifted?.by === 'undo' ? (body.count ?? 1) : undefined,
      };
    default:
      return base;
  }
}

const totalsOf = (counters: string[]): SQL => sql.raw(counters.map((name) => `total(value ->> '${name}')`).join(', '));

const addTo = (counters: string[]): Record<string, SQL> =>
  Object.fromEntries(counters.map((name) => [name, sql.raw(`${name} + excluded.${name}`)]));

// In the order of their tables' columns.
const HIT_COUNTERS = ['enforced', 'suppressed'];
const RULE_COUNTERS = [...HIT_COUNTERS, ...APPEAL_COUNTERS.values()];
const ACTIVITY_COUNTERS = ['allowed', 'refused', 'errors', ...HIT_COUNTERS, 'saved'];

/**
 * Statements that count those of `incoming` that are not stored yet. They must run before the insert and in its
 * batch: then a record that is sent twice, even twice at once, counts once.
 */
export function rollUp(
  db: Database,
  device: DeviceRow,
  incoming: CheckedRecord[],
): [BatchItem<'sqlite'>, ...BatchItem<'sqlite'>[]] {
  const team = device.team ?? '';
  const unseen = sql`json_each(${JSON.stringify(incoming.map(tally))})
    where ${isUnseen(sql`value ->> 'id'`, device.id, incoming)}`;
  const countRules = (table: typeof hourlyRules, start: 'hour' | 'day') =>
    db
      .insert(table)
      .select(
        sql`select value ->> ${start}, ${team}, value ->> 'op', value ->> 'rule', value ->> 'layer',
                   ${totalsOf(RULE_COUNTERS)}
            from ${unseen} and value ->> 'op' is not null group by 1, 3, 4, 5`,
      )
      .onConflictDoUpdate({
        target: [table.hour, table.team, table.op, table.rule, table.layer],
        set: addTo(RULE_COUNTERS),
      });
  return [
    db
      .insert(hourlyActivity)
      .select(sql`select value ->> 'hour', ${team}, count(*), ${totalsOf(ACTIVITY_COUNTERS)} from ${unseen} group by 1`)
      .onConflictDoUpdate({
        target: [hourlyActivity.hour, hourlyActivity.team],
        set: addTo(['records', ...ACTIVITY_COUNTERS]),
      }),
    countRules(hourlyRules, 'hour'),
    countRules(dailyRules, 'day'),
    db
      .insert(rulesFired)
      .select(
        sql`select value ->> 'rule', ${team}, max(value ->> 'hour') from ${unseen}
            and value ->> 'rule' != '' and value ->> 'layer' = 'fleet'
            and ifnull(value ->> 'enforced', value ->> 'suppressed') group by 1`,
      )
      .onConflictDoUpdate({
        target: [rulesFired.rule, rulesFired.team],
        set: { hour: sql`excluded.hour` },
        setWhere: sql`excluded.hour > hour`,
      }),
  ];
}
