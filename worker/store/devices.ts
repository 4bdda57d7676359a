import { and, count, eq, getTableColumns, gt } from 'drizzle-orm';
import type { Device, DevicesQuery, Health, Stats } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import { type Database, eqIfGiven, type Page, toPage } from './database.ts';
import { newestMail } from './mail.ts';
import { pollStamps, type Stamps } from './poll.ts';
import { currentSerial } from './releases.ts';
import { type DeviceRow, devices } from './tables.ts';

/** `last_seen_at` is this coarse so that most polls write nothing. */
const LAST_SEEN_STEP_MS = 15 * 60_000;

/** Carries all that a poll's ETag covers, so that an unchanged poll costs one query. */
export type CallingDevice = DeviceRow & { currentSerial: number; newestMail: number | null; stamps: Stamps };

export function findDeviceByToken(db: Database, tokenHash: string, now: number): Promise<CallingDevice | undefined> {
  return db
    .select({ ...getTableColumns(devices), currentSerial, newestMail, stamps: pollStamps(now) })
    .from(devices)
    .where(eq(devices.tokenHash, tokenHash))
    .get();
}

export async function markSeen(db: Database, device: DeviceRow, now: number): Promise<void> {
  if (now - device.lastSeenAt < LAST_SEEN_STEP_MS) return;
  await db.update(devices).set({ lastSeenAt: now }).where(eq(devices.id, device.id));
}

export async function saveHealth(db: Database, device: DeviceRow, health: Health, now: number): Promise<void> {
  if (JSON.stringify(health) === JSON.stringify(device.health)) return;
  await db.update(devices).set({ health, lastSeenAt: now }).where(eq(devices.id, device.id));
}

/** The row stays, so that the device's records keep their owner. False when there is no such device. */
export async function retireDevice(db: Database, id: string, state: 'left' | 'revoked'): Promise<boolean> {
  const retired = await db.update(devices).set({ state }).where(eq(devices.id, id)).returning({ id: devices.id });
  return retired.length > 0;
}

function toDevice({ id, hostname, user, owner, team, state, enrolledAt, lastSeenAt, health }: DeviceRow): Device {
  const times = { enrolled_at: timestamp(enrolledAt), last_seen_at: timestamp(lastSeenAt) };
  return { id, hostname, user, owner, team, state, ...times, health };
}

export async function listDevices(db: Database, { team, state, limit, cursor }: DevicesQuery): Promise<Page<Device>> {
  const rows = await db
    .select()
    .from(devices)
    .where(and(gt(devices.id, cursor ?? ''), eqIfGiven(devices.team, team), eqIfGiven(devices.state, state)))
    .orderBy(devices.id)
    .limit(limit + 1);
  return toPage(rows, limit, toDevice, (row) => row.id);
}

export async function countDevices(db: Database, team: string | undefined): Promise<Stats['devices']> {
  const rows = await db
    .select({ state: devices.state, count: count() })
    .from(devices)
    .where(eqIfGiven(devices.team, team))
    .groupBy(devices.state);
  return { active: 0, left: 0, revoked: 0, ...Object.fromEntries(rows.map((row) => [row.state, row.count])) };
}
