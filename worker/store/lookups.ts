// What pages need beyond the API's lists: names to show and to filter by, and news.

import { and, desc, eq, isNotNull, max, ne, sql } from 'drizzle-orm';
import type { Device, StoredRecord } from '../../schema/api.ts';
import type { ExportedRecord } from '../../schema/export.ts';
import type { Database, Page } from './database.ts';
import { OWNER_COLUMNS, ownershipOf } from './ownership.ts';
import { cursorAt, type Position, type RecordList, readRecords } from './records.ts';
import { type DeviceRow, devices, records, rulesFired } from './tables.ts';
import { inTeamIfGiven, teamsIn } from './team-sets.ts';
import { listPolicyTeams } from './teams.ts';
import { holdsWords } from './text-search.ts';

/** A menu's length is limited, because devices can report any number of rule names. */
const MAX_CHOICES = 200;

export type DeviceNames = Map<string, Pick<Device, 'hostname' | 'owner_verified'> & { owner: string }>;

const NAMES = { id: devices.id, hostname: devices.hostname, ...OWNER_COLUMNS };

const byId = (rows: Pick<DeviceRow, keyof typeof NAMES>[]): DeviceNames =>
  new Map(rows.map((row) => [row.id, { hostname: row.hostname, ...ownershipOf(row) }]));

export async function namesOfDevices(db: Database, ids: string[]): Promise<DeviceNames> {
  const rows = await db
    .select(NAMES)
    .from(devices)
    .where(sql`${devices.id} in (select value from json_each(${JSON.stringify([...new Set(ids)])}))`);
  return byId(rows);
}

/** Where not all fit a menu, those that the search names come first, and then those seen most recently. */
export async function listDeviceChoices(
  db: Database,
  { team, q }: { team?: string; q?: string },
): Promise<DeviceNames> {
  const fields = [devices.hostname, devices.user, devices.owner].map((column) => sql`${column}`);
  const rows = await db
    .select(NAMES)
    .from(devices)
    .where(and(ne(devices.state, 'expired'), inTeamIfGiven(devices.team, team)))
    .orderBy(...(q ? [desc(holdsWords(fields, q))] : []), desc(devices.lastSeenAt))
    .limit(MAX_CHOICES);
  return byId(rows);
}

export async function listTeams(db: Database): Promise<string[]> {
  const rows = await db
    .select({ team: sql<string>`${devices.team}` })
    .from(devices)
    .where(and(isNotNull(devices.team), eq(devices.state, 'active')))
    .groupBy(devices.team)
    .orderBy(devices.team)
    .limit(MAX_CHOICES);
  return [...new Set([...rows.flatMap(({ team }) => teamsIn(team)), ...(await listPolicyTeams(db))])]
    .sort()
    .slice(0, MAX_CHOICES);
}

export async function listFiredRules(db: Database): Promise<string[]> {
  const rows = await db
    .select({ rule: rulesFired.rule })
    .from(rulesFired)
    .groupBy(rulesFired.rule)
    .orderBy(desc(max(rulesFired.hour)))
    .limit(MAX_CHOICES);
  return rows.map(({ rule }) => rule).sort();
}

/** The place in arrival order of the last record. */
export async function lastArrival(db: Database): Promise<number> {
  const [last] = await db.select({ seq: max(records.seq) }).from(records);
  return last?.seq ?? 0;
}

/** When the oldest record arrived, if earlier ones have been deleted. */
export async function recordsKeptSince(db: Database): Promise<number | undefined> {
  const oldest = await db
    .select({ seq: records.seq, receivedAt: records.receivedAt })
    .from(records)
    .where(eq(records.seq, sql`(select min(seq) from ${records})`))
    .get();
  return oldest && oldest.seq > 1 ? oldest.receivedAt : undefined;
}

const newestFirst = (a: Position, b: Position): number => b.at - a.at || b.seq - a.seq;

/** One list of several kinds, newest first. It ends where the first of their own lists does, so none is skipped. */
export async function listKinds(
  db: Database,
  kinds: string[],
  query: Omit<RecordList, 'order'>,
): Promise<Page<StoredRecord>> {
  const lists = await Promise.all(kinds.map((kind) => readRecords(db, { ...query, kind, order: 'newest' })));
  const [end] = lists.flatMap(({ stop }) => stop ?? []).sort(newestFirst);
  const merged = lists
    .flatMap(({ found }) => found)
    .filter((found) => !end || newestFirst(found, end) <= 0)
    .sort(newestFirst);
  const page = merged.slice(0, query.limit);
  return { items: page.map(({ record }) => record), next: cursorAt(page.length < merged.length ? page.at(-1) : end) };
}

/** The names come last, so that a record cannot pass for another host's or owner's. */
export async function withHostNames(db: Database, found: StoredRecord[]): Promise<ExportedRecord[]> {
  const ids = found.map(({ device }) => device);
  const names = await namesOfDevices(db, ids);
  return found.map((record) => {
    const { hostname = null, owner = null, owner_verified } = names.get(record.device) ?? {};
    const [verified_owner, self_declared_owner] = owner_verified ? [owner, null] : [null, owner];
    return { ...record, hostname, verified_owner, self_declared_owner };
  });
}
