// A call as a line of the archive. docs/history.md describes these fields, and users' queries depend on them.
import type { ActivityBatch } from '../../schema/activity.ts';
import type { StoredCall } from '../../schema/activity-search.ts';
import { timestamp } from '../../schema/common.ts';
import type { Bucket } from '../archive/bucket.ts';
import { packLines, unpackLines } from '../archive/json-lines.ts';
import { ApiFailure } from '../errors.ts';
import { ownershipOf } from '../store/ownership.ts';
import type { DeviceRow } from '../store/tables.ts';
import { teamsIn } from '../store/team-sets.ts';

export const ACTIVITY_PREFIX = 'activity/';

export const prefixOfDay = (day: number): string => `${ACTIVITY_PREFIX}date=${timestamp(day).slice(0, 10)}/`;

/** Undefined for a file that the server did not write. */
export function partsOfKey(key: string): { key: string; day: number; device: string; name: string } | undefined {
  const [, date = '', device = '', name = ''] =
    key.match(/^activity\/date=(.{10})\/device=([\w-]+)\/(b\w+)\.jsonl\.gz$/) ?? [];
  return Date.parse(date) >= 0 ? { key, day: Date.parse(date), device, name } : undefined;
}

/** The day is that of the batch's first arrival, so a retry after midnight writes the same key. */
export const keyOf = ({ device, day }: { device: string; day: number }, name: string): string =>
  `${prefixOfDay(day)}device=${device}/${name}.jsonl.gz`;

/** As with records, a call is filed under its arrival when the device's clock was ahead. */
const filedAt = (ts: string, arrival: number): number => Math.min(Date.parse(ts), arrival);

/** Every row has every column, and none that the device could choose. */
export function rowsOf({ id, entries }: ActivityBatch, device: DeviceRow, arrival: number): StoredCall[] {
  const teams = teamsIn(device.team);
  return entries.map((entry) => ({
    ts: timestamp(filedAt(entry.ts, arrival)),
    device_ts: timestamp(Date.parse(entry.ts)),
    received_at: timestamp(arrival),
    device: device.id,
    team: teams[0] ?? null,
    teams,
    hostname: device.hostname,
    os_user: device.user,
    owner: ownershipOf(device).owner,
    owner_verified: device.ownerId !== null,
    batch: id,
    seq: entry.seq,
    session: entry.session,
    agent: entry.agent,
    actor: entry.actor,
    repo: entry.repo ?? null,
    tool: entry.tool,
    verdict: entry.verdict,
    rules: entry.rules ?? [],
    programs: entry.programs ?? [],
    read: entry.read ?? [],
    written: entry.written ?? [],
    deleted: entry.deleted ?? [],
    hosts: entry.hosts ?? [],
    unknown: entry.unknown ?? false,
    cut: entry.cut ?? false,
    withheld: entry.withheld ?? null,
  }));
}

export const packCalls = (rows: StoredCall[]): Promise<Uint8Array> => packLines(rows.map((row) => JSON.stringify(row)));

/** A batch whose upload was cut off may have no object yet. */
export async function getCalls(bucket: Bucket, key: string): Promise<StoredCall[]> {
  const bytes = await bucket.get(key);
  try {
    return bytes ? (await unpackLines(bytes)).map((line) => JSON.parse(line)) : [];
  } catch {
    throw new ApiFailure('internal', `${key} is damaged; restore it from a backup, or delete it`);
  }
}
