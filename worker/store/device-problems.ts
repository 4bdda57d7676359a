// What is wrong with a device. Said once, in SQL, so that lists, filters and counts cannot disagree.
import { type SQL, sql } from 'drizzle-orm';
import { DEVICE_PROBLEMS, type DeviceProblem, type Standing } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import { DAY_MS } from '../../schema/time.ts';
import { currentSerial } from './releases.ts';

/** Longer than a long weekend: a relay runs only while agents do. */
const QUIET_MS = 7 * DAY_MS;
const BACKLOG_RECORDS = 1000;
const SLOW_MS = 100;

const heldSerial = sql`ifnull(health ->> '$.release.serial', 0)`;
const anyAgent = (condition: SQL): SQL =>
  sql`exists (select 1 from json_each(health, '$.agents') where value ->> 'wired' and ${condition})`;

function conditions(now: number): Record<DeviceProblem, SQL> {
  const lately = timestamp(now - QUIET_MS);
  return {
    silent: sql`last_seen_at < ${now - QUIET_MS}`,
    unreported: sql`health is null`,
    unwired: sql`health is not null and not ${anyAgent(sql`true`)}`,
    not_firing: sql`${anyAgent(sql`true`)} and not ${anyAgent(sql`value ->> 'last_event_at' >= ${lately}`)}`,
    refusing: sql`health ->> '$.refusal.code' is not null`,
    behind: sql`health is not null and ${heldSerial} < ${currentSerial}`,
    ahead: sql`${heldSerial} > ${currentSerial}`,
    backlog: sql`health ->> '$.outbox.pending' >= ${BACKLOG_RECORDS}`,
    lost_records: sql`health ->> '$.outbox.lost' > 0 or health ->> '$.outbox.lost_unknown' is 1`,
    slow: sql`health ->> '$.latency.p95_ms' > ${SLOW_MS}`,
    failing_ops: sql`exists (select 1 from json_each(health, '$.op_failures') where value ->> 'last_at' >= ${lately})`,
  };
}

/** A device that has left or was revoked has none. */
export function hasProblem(problem: DeviceProblem | 'any', now: number): SQL {
  const all = conditions(now);
  const wanted = (problem === 'any' ? DEVICE_PROBLEMS : [problem]).map((name) => sql`(${all[name]})`);
  return sql`(state = 'active' and (${sql.join(wanted, sql` or `)}))`;
}

/** Null for a device that is not active. */
export function standingOf(now: number): SQL<Standing | null> {
  const { unreported, unwired, silent, refusing, behind, ahead } = conditions(now);
  return sql`case when state != 'active' then null
    when (${unreported}) or (${unwired}) then 'unhooked'
    when (${silent}) or (${refusing}) or (${behind}) or (${ahead}) or ${heldSerial} = 0 then 'stale'
    else 'protected' end`;
}

/** A column of a query on devices. */
export function problemsOf(now: number): SQL<DeviceProblem[]> {
  const flags = DEVICE_PROBLEMS.map((name) => hasProblem(name, now));
  return sql`json_array(${sql.join(flags, sql`, `)})`.mapWith((json: string) => {
    const found: unknown[] = JSON.parse(json);
    return DEVICE_PROBLEMS.filter((_, index) => found[index]);
  });
}
