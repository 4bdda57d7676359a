import { eq, type SQL, sql } from 'drizzle-orm';
import type { Fleet, ReleaseSummary, ReleasesQuery, StoredRelease } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import { withNewerRules } from '../../schema/newer-rules.ts';
import type { Release } from '../../schema/release.ts';
import type { Envelope } from '../../schema/signing.ts';
import { oncePer } from '../once-per.ts';
import { type Database, newestFirst, type Page } from './database.ts';
import { currentSignersVersion } from './signers.ts';
import { fleet, releases } from './tables.ts';

export const currentSerial = sql<number>`coalesce((select max(serial) from ${releases}), 0)`;
/** Every poll reads this. The condition makes it a search of the primary key, which reads one row. */
export const currentSignature = sql<string | null>`(
  select signature from ${releases} where serial > 0 order by serial desc limit 1)`;

const summaryColumns = { serial: releases.serial, level: releases.level, publishedAt: releases.publishedAt };

function toSummary(row: { serial: number; level: number; publishedAt: number }): ReleaseSummary {
  return { serial: row.serial, level: row.level, published_at: timestamp(row.publishedAt) };
}

export interface Verified {
  release: Release;
  envelope: Envelope;
  /** The fleet as it was when the release was checked. */
  from: Fleet;
}

/** Goes in the statement that makes a change, so that only one of two racers wins. */
export const fleetIsStill = ({ public_key, serial, signers }: Fleet): SQL =>
  sql`((select public_key from ${fleet}) = ${public_key} and ${currentSerial} = ${serial}
       and ${currentSignersVersion} = ${signers?.version ?? 0})`;

/** Stores the release only if the fleet has not changed since it was checked. */
export const appendRelease = (db: Database, { release, envelope, from }: Verified, now: number) =>
  db
    .insert(releases)
    .select(
      sql`select ${release.serial}, ${release.level}, ${now}, ${envelope.signature}, ${envelope.payload},
                 ${from.signers ? JSON.stringify(envelope.signatures ?? []) : null}
          where ${release.serial} > ${currentSerial} and ${fleetIsStill(from)}`,
    )
    .returning({ serial: releases.serial });

export async function findRelease(db: Database, serial: number | SQL): Promise<StoredRelease | undefined> {
  const row = await db.select().from(releases).where(eq(releases.serial, serial)).get();
  if (!row) return undefined;
  const { payload, signature, signatures } = row;
  return { ...toSummary(row), release: { type: 'release', payload, signature, ...(signatures && { signatures }) } };
}

const lastServed = oncePer((_db: Database): { envelope?: Envelope | undefined } => ({}));

/** The whole fleet asks for a new release within a minute or so, and the database need not hand it over each time. */
export async function envelopeToServe(
  db: Database,
  serial: number,
  signature: string | null,
): Promise<Envelope | undefined> {
  const kept = lastServed(db);
  if (kept.envelope?.signature !== signature) kept.envelope = (await findRelease(db, serial))?.release;
  return kept.envelope;
}

export const listReleases = (db: Database, query: ReleasesQuery): Promise<Page<ReleaseSummary>> =>
  newestFirst(db.select(summaryColumns).from(releases), releases.serial, query, toSummary);

/** It was verified and checked when it was stored. */
export const contentOf = ({ release }: StoredRelease): Release => withNewerRules(JSON.parse(release.payload));
