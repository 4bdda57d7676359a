// What is wrong with a device. It is defined once, in SQL, so that lists, filters and counts cannot disagree.

import { type SQL, sql } from 'drizzle-orm';
import { DEVICE_PROBLEMS, type DeviceProblem, type Standing } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import { DAY_MS } from '../../schema/time.ts';
import { currentSerial, currentSignature } from './releases.ts';
import { currentSignersVersion } from './signers.ts';
import { releases } from './tables.ts';
import { holdsSeveral } from './team-sets.ts';
import { holdsUnknownTeam } from './teams.ts';

/** Longer than a long weekend: a relay runs only while agents do. */
const QUIET_MS = 7 * DAY_MS;
const BACKLOG_RECORDS = 1000;
const SLOW_MS = 100;

const heldSerial = sql`ifnull(health ->> '$.release.serial', 0)`;
const anyAgent = (condition: SQL): SQL =>
  sql`exists (select 1 from json_each(health, '$.agents') where value ->> 'wired' and ${condition})`;

/** A restored server can give a serial out twice. A 0.1.0 device sends no signature, so only its serial is compared. */
const holdsAnother = sql`(${heldSerial} = ${currentSerial} and health ->> '$.release.signature' != ${currentSignature})`;
const refusedAsOlder = sql`health ->> '$.refusal.code' is 'older_serial'`;
const missedSession = anyAgent(sql`value ->> 'missed_session' is 1`);

const modeOf = (variant: 'stable' | 'candidate'): SQL =>
  sql`(select payload ->> ${`$.${variant}.mode`} from ${releases} where serial = ${currentSerial})`;
/** This applies only to a device that holds the newest release. */
const heldMode = sql`iif(health ->> '$.release.variant' = 'candidate', ${modeOf('candidate')}, ${modeOf('stable')})`;

function conditions(now: number): Record<DeviceProblem, SQL> {
  const lately = timestamp(now - QUIET_MS);
  const joinedAt = sql`strftime('%Y-%m-%dT%H:%M:%fZ', enrolled_at / 1000, 'unixepoch')`;
  // A new device has a week for its first call.
  const quietSince = sql`max(ifnull(value ->> 'last_event_at', ''),
    coalesce(value ->> 'wired_at', value ->> 'last_event_at', ${joinedAt}))`;
  return {
    silent: sql`last_seen_at < ${now - QUIET_MS}`,
    unreported: sql`health is null`,
    unwired: sql`health is not null and not ${anyAgent(sql`true`)}`,
    not_firing: sql`${missedSession} or (${anyAgent(sql`true`)} and not ${anyAgent(sql`${quietSince} >= ${lately}`)})`,
    refusing: sql`health ->> '$.refusal.code' is not null`,
    behind: sql`health is not null and (${heldSerial} < ${currentSerial} or (${holdsAnother} and not ${refusedAsOlder}))`,
    ahead: sql`${heldSerial} > ${currentSerial} or (${heldSerial} = ${currentSerial} and ${refusedAsOlder})`,
    unknown_team: holdsUnknownTeam(sql`team`),
    first_team_only: sql`${holdsSeveral(sql`team`)} and health ->> '$.level' < 2`,
    signers_unknown: sql`health is not null and ifnull(health ->> '$.signers', 0) < ${currentSignersVersion}`,
    backlog: sql`health ->> '$.outbox.pending' >= ${BACKLOG_RECORDS}`,
    lost_records: sql`health ->> '$.outbox.lost' > 0 or health ->> '$.outbox.lost_unknown' is 1`,
    slow: sql`health ->> '$.latency.p95_ms' > ${SLOW_MS}`,
    failing_ops: sql`exists (select 1 from json_each(health, '$.op_failures') where value ->> 'last_at' >= ${lately})`,
  };
}

/** A device that has left or was revoked has no problems. */
export function hasProblem(problem: DeviceProblem | 'any', now: number): SQL {
  const all = conditions(now);
  const wanted = (problem === 'any' ? DEVICE_PROBLEMS : [problem]).map((name) => sql`(${all[name]})`);
  return sql`(state = 'active' and (${sql.join(wanted, sql` or `)}))`;
}

/** Null for a device that is not active. */
export function standingOf(now: number): SQL<Standing | null> {
  const { unreported, unwired, silent, not_firing, refusing, behind, ahead } = conditions(now);
  return sql`case when state != 'active' then null
    when (${unreported}) or (${unwired}) or ${missedSession} then 'unhooked'
    when (${silent}) or (${not_firing}) or (${refusing}) or (${behind}) or (${ahead}) or ${heldSerial} = 0 then 'stale'
    when not ${anyAgent(sql`value ->> 'last_event_at' is not null`)} then 'waiting'
    when ${heldMode} = 'observe' then 'observed'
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
