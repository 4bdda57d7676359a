// Which devices have the candidate. Devices stand on a ring, placed by the random end of their ids, and a cohort is
// an arc of it that only grows. Each rollout starts its arc elsewhere, so the same people do not always go first.

import { and, count, eq, gt, type SQL, sql } from 'drizzle-orm';
import type { Variant } from '../../schema/record.ts';
import type { Stage } from '../../schema/rollout.ts';
import { teamKey } from '../../schema/team.ts';
import { DAY_MS } from '../../schema/time.ts';
import type { Database } from './database.ts';
import { currentSerial } from './releases.ts';
import { type DeviceRow, devices, type RolloutRow } from './tables.ts';
import { teamsIn } from './team-sets.ts';

const RING = 2 ** 32;
const GOLDEN_STEP = 0x9e3779b9;
const RECENT_MS = 7 * DAY_MS;

export type Cohort = Pick<RolloutRow, 'serial' | 'cut' | 'teams'>;

const startOf = (serial: number): number => Math.imul(serial, GOLDEN_STEP) >>> 0;
const hex = (place: number): string => (place >>> 0).toString(16).padStart(8, '0');
const rankOf = (id: string, serial: number): number => (Number.parseInt(id.slice(-8), 16) - startOf(serial)) >>> 0;

const isAmong = (stored: string | null, keys: readonly string[]): boolean =>
  teamsIn(stored).some((key) => keys.includes(key));

export function variantOf({ id, team }: Pick<DeviceRow, 'id' | 'team'>, cohort: Cohort | null): Variant {
  if (!cohort) return 'stable';
  return rankOf(id, cohort.serial) < cohort.cut || isAmong(team, cohort.teams.map(teamKey)) ? 'candidate' : 'stable';
}

/** A column for the query that finds a calling device. Null unless the newest release's candidate is in use. */
export const currentCohort = sql`(select json_object('serial', serial, 'cut', cut, 'teams', json(teams)) from rollouts
  where serial = ${currentSerial} and rollouts.state in ('running', 'complete'))`.mapWith(
  (json: string): Cohort | null => JSON.parse(json),
);

/** Stages are sized by recently seen devices, since an unused laptop gives no evidence. */
const isRecent = (now: number): SQL | undefined =>
  and(eq(devices.state, 'active'), gt(devices.lastSeenAt, now - RECENT_MS));

/** By the stored value of their teams, so that each device is counted once. */
export async function countRecentDevices(db: Database, now: number): Promise<Map<string | null, number>> {
  const rows = await db
    .select({ team: devices.team, size: count() })
    .from(devices)
    .where(isRecent(now))
    .groupBy(devices.team);
  return new Map(rows.map(({ team, size }) => [team, size]));
}

export const sum = (sizes: Iterable<number>): number => [...sizes].reduce((total, size) => total + size, 0);

export const countInTeams = (sizes: ReadonlyMap<string | null, number>, keys: readonly string[]): number =>
  sum([...sizes].flatMap(([stored, size]) => (isAmong(stored, keys) ? [size] : [])));

/** The cohort with the stage added, and then as many other devices as its size needs. */
export async function widen(
  db: Database,
  { serial, cut, teams: before }: Cohort,
  stage: Stage,
  minDevices: number,
  now: number,
): Promise<Pick<RolloutRow, 'cut' | 'teams' | 'stageDevices'>> {
  const teams = [...new Set([...before, ...('team' in stage ? [stage.team] : [])].map(teamKey))];
  const sizes = await countRecentDevices(db, now);
  const fleetSize = sum(sizes.values());
  const percent = 'percent' in stage ? stage.percent : 0;
  if (percent === 100) return { cut: RING, teams, stageDevices: fleetSize };

  const inTeams = countInTeams(sizes, teams);
  const wanted = Math.min(fleetSize, Math.max(Math.ceil((percent * fleetSize) / 100), minDevices));
  const taken = [...sizes.keys()].filter((stored) => isAmong(stored, teams));
  const isOther = and(
    isRecent(now),
    sql`coalesce(${devices.team}, '') not in (select value from json_each(${JSON.stringify(taken)}))`,
  );
  // Sorts as `rankOf` does.
  const start = hex(startOf(serial));
  const ringOrder = sql`(substr(${devices.id}, -8) < ${start}) || substr(${devices.id}, -8)`;
  const [last] =
    wanted > inTeams
      ? await db
          .select({ id: devices.id })
          .from(devices)
          .where(isOther)
          .orderBy(ringOrder)
          .limit(1)
          .offset(wanted - inTeams - 1)
      : [];
  const needed = last ? rankOf(last.id, serial) + 1 : 0;
  if (needed >= cut) return { cut: needed, teams, stageDevices: Math.max(wanted, inTeams) };

  const end = hex(startOf(serial) + cut - 1);
  const [kept] = await db
    .select({ size: count() })
    .from(devices)
    .where(and(isOther, sql`${ringOrder} <= ${`${Number(end < start)}${end}`}`));
  return { cut, teams, stageDevices: inTeams + (kept?.size ?? 0) };
}
