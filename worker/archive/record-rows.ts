// A record as a line of the archive. docs/archive.md describes these fields, and users' queries depend on them.
import { and, between, eq, notInArray } from 'drizzle-orm';
import { timestamp } from '../../schema/common.ts';
import { ApiFailure } from '../errors.ts';
import type { Database } from '../store/database.ts';
import { OWNER_COLUMNS, ownershipOf } from '../store/ownership.ts';
import { devices, erasures, records } from '../store/tables.ts';
import { teamsIn } from '../store/team-sets.ts';
import type { Bucket } from './bucket.ts';
import { packLines, unpackLines } from './json-lines.ts';

export interface ArchivedRecord {
  seq: number;
  received_at: string;
  /** The time that the record is filed under. */
  ts: string;
  id: string;
  kind: string;
  device: string;
  team: string | null;
  teams: string[];
  hostname: string | null;
  os_user: string | null;
  owner: string | null;
  owner_verified: boolean;
  rule: string | null;
  session: string | null;
  /** The device's own JSON as a string, so that no device can change the columns that a reader finds. */
  record: string;
}

/** DuckDB refuses JSON that holds half of a surrogate pair. Only such halves are ever escaped by `JSON.stringify`. */
const wellFormed = (json: string): string =>
  json.replace(/\\(\\|ud[89a-f]..)/g, (found) => (found === '\\\\' ? found : '\ufffd'));

/** Leaves out the records of erased devices, which the database may still be deleting. */
export async function readForArchive(db: Database, firstSeq: number, lastSeq: number): Promise<ArchivedRecord[]> {
  const { seq, receivedAt, at, id, kind, device, team, rule, session, body } = records;
  const erased = db.select({ device: erasures.device }).from(erasures);
  const rows = await db
    .select({
      ...{ seq, receivedAt, at, id, kind, device, team, rule, session, body },
      host: { hostname: devices.hostname, ...OWNER_COLUMNS },
    })
    .from(records)
    .leftJoin(devices, eq(devices.id, device))
    .where(and(between(seq, firstSeq, lastSeq), notInArray(device, erased)))
    .orderBy(seq);
  return rows.map(({ host, ...row }) => ({
    seq: row.seq,
    received_at: timestamp(row.receivedAt),
    ts: timestamp(row.at),
    id: row.id,
    kind: row.kind,
    device: row.device,
    team: teamsIn(row.team)[0] ?? null,
    teams: teamsIn(row.team),
    hostname: host?.hostname ?? null,
    os_user: host?.user ?? null,
    ...(host ? ownershipOf(host) : { owner: null, owner_verified: false }),
    rule: row.rule,
    session: row.session,
    record: wellFormed(row.body),
  }));
}

export async function getRecords(bucket: Bucket, key: string): Promise<ArchivedRecord[] | undefined> {
  const bytes = await bucket.get(key);
  try {
    return bytes && (await unpackLines(bytes)).map((line) => JSON.parse(line));
  } catch {
    throw new ApiFailure('state_conflict', `${key} is damaged; put back a copy from a backup, or delete it`);
  }
}

export const packRecords = (rows: ArchivedRecord[]): Promise<Uint8Array> =>
  packLines(rows.map((row) => JSON.stringify(row)));
