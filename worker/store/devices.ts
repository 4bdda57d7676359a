import { and, count, eq, getTableColumns, gt, isNotNull, isNull, ne, type SQL, sql } from 'drizzle-orm';
import {
  DEVICE_PROBLEMS,
  type Device,
  type DeviceProblem,
  type DevicesQuery,
  type Health,
  type Standing,
  type Stats,
} from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import { ownerKey } from '../../schema/health.ts';
import { membershipOf } from '../../schema/team.ts';
import { MINUTE_MS } from '../../schema/time.ts';
import { oncePer } from '../once-per.ts';
import { type AuditContext, auditEntry, audited } from './audit.ts';
import { type Cohort, currentCohort } from './cohorts.ts';
import { type Database, eqIfGiven, type Page, toPage } from './database.ts';
import { hasProblem, problemsOf, standingOf } from './device-problems.ts';
import { lapseRequests } from './exceptions.ts';
import { pollStamps, type Stamps } from './poll.ts';
import { currentSerial, currentSignature } from './releases.ts';
import { type DeviceRow, devices } from './tables.ts';
import { inTeamIfGiven, membershipIn, storedTeams, teamsIn } from './team-sets.ts';
import { holdsWords } from './text-search.ts';

/** `last_seen_at` is this coarse so that most polls write nothing. */
const LAST_SEEN_STEP_MS = 15 * MINUTE_MS;

const NOT_EXPIRED = ne(devices.state, 'expired');

/** Carries all that a poll's ETag covers, so that an unchanged poll costs one query. */
export type CallingDevice = DeviceRow & {
  currentSerial: number;
  currentSignature: string | null;
  stamps: Stamps;
  cohort: Cohort | null;
};

/** Built once, since every request of a device runs it, and building it costs more than running it. */
const deviceByToken = oncePer((db: Database) =>
  db
    .select({
      ...getTableColumns(devices),
      currentSerial,
      currentSignature,
      stamps: pollStamps(sql.placeholder('now')),
      cohort: currentCohort,
    })
    .from(devices)
    .where(eq(devices.tokenHash, sql.placeholder('tokenHash')))
    .prepare(),
);

export const findDeviceByToken = (db: Database, tokenHash: string, now: number): Promise<CallingDevice | undefined> =>
  deviceByToken(db).get({ tokenHash, now });

export async function markSeen(db: Database, device: DeviceRow, now: number): Promise<void> {
  if (now - device.lastSeenAt < LAST_SEEN_STEP_MS) return;
  // A dev container that expired while it was suspended becomes active again.
  const woken = device.state === 'expired' && { state: sql`iif(state = 'expired', 'active', state)` };
  await db
    .update(devices)
    .set({ lastSeenAt: now, ...woken })
    .where(eq(devices.id, device.id));
}

export async function saveHealth(db: Database, device: DeviceRow, health: Health, now: number): Promise<void> {
  if (JSON.stringify(health) === JSON.stringify(device.health)) return;
  await db.update(devices).set({ health, lastSeenAt: now }).where(eq(devices.id, device.id));
}

/** The row stays, so that the device's records keep their owner. */
export async function markLeft(db: Database, id: string, now: number): Promise<void> {
  await db.batch([db.update(devices).set({ state: 'left' }).where(eq(devices.id, id)), lapseRequests(db, id, now)]);
}

/** False when there is no such device. Its records stay. */
export async function revokeDevice(by: AuditContext, id: string): Promise<boolean> {
  const revoke = by.db
    .update(devices)
    .set({ state: 'revoked' })
    .where(and(eq(devices.id, id), ne(devices.state, 'revoked')));
  await by.db.batch([
    revoke,
    auditEntry(by, { action: 'device.revoke', target: id }),
    lapseRequests(by.db, id, by.now),
  ]);
  return (await findDevice(by.db, id, by.now)) !== undefined;
}

/** Undefined when there is no such device. It learns of its team at its next poll; its records keep the old one. */
export async function moveDevice(
  by: AuditContext,
  { id, ...from }: Device,
  teams: readonly string[],
): Promise<Device | undefined> {
  const team = storedTeams(teams);
  // A team that came from a group still follows it. One that the admin leaves out returns if the provider names it again.
  const held = await by.db.select({ groupTeam: devices.groupTeam }).from(devices).where(eq(devices.id, id)).get();
  const fromGroups = teamsIn(held?.groupTeam ?? null).filter((key) => teams.includes(key));
  const move = by.db
    .update(devices)
    .set({ team, groupTeam: storedTeams(fromGroups) })
    .where(and(eq(devices.id, id), sql`${devices.team} is not ${team}`));
  await audited(by, move, {
    action: 'device.move',
    target: id,
    detail: { old_team: from.team, old_teams: from.teams, ...membershipOf(teams) },
  });
  return findDevice(by.db, id, by.now);
}

const withProblems = (now: number) => ({
  ...getTableColumns(devices),
  problems: problemsOf(now),
  standing: standingOf(now),
});

function toDevice(row: DeviceRow & Pick<Device, 'problems' | 'standing'>): Device {
  const { id, hostname, user, owner, team, state, enrolledAt, lastSeenAt, health, problems, standing } = row;
  const times = { enrolled_at: timestamp(enrolledAt), last_seen_at: timestamp(lastSeenAt) };
  const owned = { owner, owner_verified: row.ownerId !== null };
  return { id, hostname, user, ...owned, ...membershipIn(team), state, ...times, health, problems, standing };
}

export async function findDevice(db: Database, id: string, now: number): Promise<Device | undefined> {
  const row = await db.select(withProblems(now)).from(devices).where(eq(devices.id, id)).get();
  return row && toDevice(row);
}

const SEARCHED_FIELDS = [devices.id, devices.hostname, devices.user, devices.owner].map((column) => sql`${column}`);

export async function listDevices(db: Database, query: DevicesQuery, now: number): Promise<Page<Device>> {
  const { team, state, owner, verified, problem, standing, q, limit, cursor } = query;
  const rows = await db
    .select(withProblems(now))
    .from(devices)
    .where(
      and(
        gt(devices.id, cursor ?? ''),
        inTeamIfGiven(devices.team, team),
        state ? eq(devices.state, state) : NOT_EXPIRED,
        eqIfGiven(devices.ownerKey, owner && ownerKey(owner)),
        verified && (verified === 'true' ? isNotNull : isNull)(devices.ownerId),
        problem && hasProblem(problem, now),
        standing && eq(standingOf(now), standing),
        q === undefined ? undefined : holdsWords(SEARCHED_FIELDS, q),
      ),
    )
    .orderBy(devices.id)
    .limit(limit + 1);
  return toPage(rows, limit, toDevice, (row) => row.id);
}

export type ProblemCounts = Record<DeviceProblem | 'any', number>;

/** How many active devices have each problem, and how many have any. */
export async function countProblems(db: Database, team: string | undefined, now: number): Promise<ProblemCounts> {
  const names = ['any', ...DEVICE_PROBLEMS] as const;
  const columns = names.map((name): [string, SQL] => [name, sql`total(${hasProblem(name, now)})`.mapWith(Number)]);
  const counts = await db
    .select(Object.fromEntries(columns))
    .from(devices)
    .where(inTeamIfGiven(devices.team, team))
    .get();
  return counts as ProblemCounts;
}

export async function countStandings(
  db: Database,
  team: string | undefined,
  now: number,
): Promise<Record<Standing, number>> {
  const rows = await db
    .select({ standing: standingOf(now), count: count() })
    .from(devices)
    .where(and(inTeamIfGiven(devices.team, team), eq(devices.state, 'active')))
    .groupBy(sql`1`);
  const none = { protected: 0, observed: 0, waiting: 0, stale: 0, unhooked: 0 };
  return { ...none, ...Object.fromEntries(rows.map((row) => [row.standing, row.count])) };
}

export async function countDevices(db: Database, team: string | undefined): Promise<Stats['devices']> {
  const rows = await db
    .select({ state: devices.state, count: count() })
    .from(devices)
    .where(and(inTeamIfGiven(devices.team, team), NOT_EXPIRED))
    .groupBy(devices.state);
  return { active: 0, left: 0, revoked: 0, ...Object.fromEntries(rows.map((row) => [row.state, row.count])) };
}
