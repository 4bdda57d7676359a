// The queue of exceptions, as approvers and devices read it.

import { and, count, eq, gt, inArray, lte, type SQL, sql } from 'drizzle-orm';
import { timestamp } from '../../schema/common.ts';
import { type Exception, type ExceptionNotice, type ExceptionsQuery, GRANTED_IN_PART } from '../../schema/exception.ts';
import { type Database, eqIfGiven, newestFirst, type Page } from './database.ts';
import { OWNER_COLUMNS, ownershipOf } from './ownership.ts';
import type { PollPart } from './poll.ts';
import { type DeviceRow, devices, type ExceptionRow, exceptions } from './tables.ts';
import { inTeamIfGiven, membershipIn } from './team-sets.ts';

const LAPSING: ExceptionRow['state'][] = ['pending', 'granted'];

export function isInState(state: Exception['state'], now: number): SQL | undefined {
  if (state === 'expired') return and(inArray(exceptions.state, LAPSING), lte(exceptions.expiresAt, now));
  return and(eq(exceptions.state, state), LAPSING.includes(state) ? gt(exceptions.expiresAt, now) : undefined);
}

export function toNotice(row: ExceptionRow): ExceptionNotice {
  return {
    id: row.id,
    rule: row.rule,
    state: row.only && row.state === 'granted' ? GRANTED_IN_PART : row.state,
    decided_at: row.decidedAt === null ? null : timestamp(row.decidedAt),
    decided_by: row.decidedBy,
    note: row.note,
    expires_at: timestamp(row.expiresAt),
    ...(row.only && { only: row.only }),
  };
}

const withDevice = (db: Database) =>
  db
    .select({
      row: exceptions,
      hostname: devices.hostname,
      ...OWNER_COLUMNS,
      team: devices.team,
      // D1 can merge two columns of one name, and the exception has a state too.
      state: sql<DeviceRow['state']>`${devices.state}`.as('device_state'),
    })
    .from(exceptions)
    .innerJoin(devices, eq(devices.id, exceptions.device));

type Found = Awaited<ReturnType<typeof withDevice>>[number];

function toException({ row, hostname, team, state, ...owned }: Found, now: number): Exception {
  return {
    ...toNotice(row),
    state: LAPSING.includes(row.state) && row.expiresAt <= now ? 'expired' : row.state,
    device: { id: row.device, hostname, ...ownershipOf(owned), ...membershipIn(team), state },
    reason: row.reason,
    requested_at: timestamp(row.requestedAt),
    requested_seconds: row.requestedSeconds,
    max_seconds: row.maxSeconds,
  };
}

export async function findException(db: Database, id: string, now: number): Promise<Exception | undefined> {
  const found = await withDevice(db).where(eq(exceptions.id, id)).get();
  return found && toException(found, now);
}

export function listExceptions(db: Database, query: ExceptionsQuery, now: number): Promise<Page<Exception>> {
  const filter = and(
    query.state && isInState(query.state, now),
    eqIfGiven(exceptions.device, query.device),
    inTeamIfGiven(devices.team, query.team),
    eqIfGiven(exceptions.rule, query.rule),
  );
  return newestFirst(withDevice(db), exceptions.id, query, (found) => toException(found, now), filter);
}

export async function countPendingExceptions(db: Database, now: number, team?: string): Promise<number> {
  const pending = await db
    .select({ size: count() })
    .from(exceptions)
    .innerJoin(devices, eq(devices.id, exceptions.device))
    .where(and(isInState('pending', now), inTeamIfGiven(devices.team, team)))
    .get();
  return pending?.size ?? 0;
}

/** The requests and grants that a device's poll carries. */
export const isCurrentFor = (device: string, now: number): SQL | undefined =>
  and(eq(exceptions.device, device), gt(exceptions.expiresAt, now));

/** Nobody should be asked to decide for a device that will never hear the answer. */
export const lapseRequests = (db: Database, device: string, now: number) =>
  db
    .update(exceptions)
    .set({ expiresAt: now })
    .where(and(isCurrentFor(device, now), sql`+${exceptions.state} = 'pending'`));

export const ownExceptions: PollPart = {
  stamp: (now) =>
    sql`select group_concat(own.id || own.state) from exceptions own
        where own.device = devices.id and own.expires_at > ${now}`,
  async read(db, device, now) {
    const rows = await db.select().from(exceptions).where(isCurrentFor(device.id, now));
    return { exceptions: rows.map(toNotice) };
  },
};
