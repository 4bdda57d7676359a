// What publishers stated, for lists. SQL picks it out, so that no whole release leaves the database.
import { inArray, type SQL, sql } from 'drizzle-orm';
import type { Provenance } from '../../schema/provenance.ts';
import { type Signers, signersIn } from '../../schema/signers.ts';
import type { Database } from './database.ts';
import { listSignerChain } from './signers.ts';
import { proposals, releases } from './tables.ts';

const stated: SQL<Provenance> = sql`ifnull(payload -> 'provenance', '{}')`.mapWith(JSON.parse);

export async function provenanceOfReleases(db: Database, serials: number[]): Promise<Map<number, Provenance>> {
  const rows = await db
    .select({ serial: releases.serial, stated })
    .from(releases)
    .where(inArray(releases.serial, serials));
  return new Map(rows.map((row) => [row.serial, row.stated]));
}

export async function provenanceOfProposals(db: Database, ids: string[]): Promise<Map<string, Provenance>> {
  const rows = await db.select({ id: proposals.id, stated }).from(proposals).where(inArray(proposals.id, ids));
  return new Map(rows.map((row) => [row.id, row.stated]));
}

/** Every set of signers that the fleet has had, oldest first. Each was verified when it was stored. */
export async function listSignerSets(db: Database): Promise<Signers[]> {
  const sets = await Promise.all((await listSignerChain(db)).map(({ payload }) => signersIn(payload)));
  return sets.filter((set) => set !== undefined);
}
