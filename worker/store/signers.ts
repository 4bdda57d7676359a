// The chain of the fleet's signers.
import { desc, sql } from 'drizzle-orm';
import { type Signers, signersIn } from '../../schema/signers.ts';
import type { Envelope } from '../../schema/signing.ts';
import type { Database } from './database.ts';
import type { PollPart } from './poll.ts';
import { signerSets } from './tables.ts';

/** 0 for a fleet with one key. */
export const currentSignersVersion = sql<number>`coalesce((select max(version) from ${signerSets}), 0)`;

export async function listSignerChain(db: Database): Promise<Envelope[]> {
  const rows = await db.select().from(signerSets).orderBy(signerSets.version);
  return rows.map(({ payload, signature, signatures }) => ({ type: 'signers', payload, signature, signatures }));
}

/** Undefined for a fleet with one key. */
export async function findSigners(db: Database): Promise<Signers | undefined> {
  const row = await db.select().from(signerSets).orderBy(desc(signerSets.version)).limit(1).get();
  return row && signersIn(row.payload);
}

export const signersPart: PollPart = {
  stamp: () => sql`select max(version) from ${signerSets}`,
  read: async (db) => ({ signers: await listSignerChain(db) }),
};
