import { and, eq, lt, sql } from 'drizzle-orm';
import { DAY_MS } from '../../schema/time.ts';
import { type AuditContext, auditEntry } from './audit.ts';
import type { Database } from './database.ts';
import { proposalState } from './proposals.ts';
import { packageParts, proposals, releases } from './tables.ts';

/** Characters of base64: a quarter of D1's 2 MB row, and 14 of an invocation's 50 queries for the largest package. */
const PART_LENGTH = 500_000;

/** A new upload is kept for this long, because the release that names it is published a moment later. */
const GRACE_MS = DAY_MS;

const currentPackage = sql`coalesce(
  (select json_extract(payload, '$.package.sha256') from ${releases} order by serial desc limit 1), '')`;

const isProposed = sql`exists (select 1 from ${proposals}
  where ${proposalState} = 'waiting' and payload ->> '$.package.sha256' = sha256)`;

/** Stores a package in one transaction, and deletes those that the fleet no longer uses. */
export async function storePackage(by: AuditContext, sha256: string, base64: string): Promise<void> {
  const { db, now } = by;
  const parts = Array.from({ length: Math.ceil(base64.length / PART_LENGTH) }, (_, part) =>
    db.insert(packageParts).values({
      sha256,
      part,
      uploadedAt: now,
      base64: base64.slice(part * PART_LENGTH, (part + 1) * PART_LENGTH),
    }),
  );
  await db.batch([
    db.delete(packageParts).where(eq(packageParts.sha256, sha256)),
    db
      .delete(packageParts)
      .where(and(lt(packageParts.uploadedAt, now - GRACE_MS), sql`sha256 <> ${currentPackage} and not ${isProposed}`)),
    ...parts,
    auditEntry(by, { action: 'package.upload', target: sha256 }),
  ]);
}

/** In base64. Empty when there is no such package. */
export async function readPackage(db: Database, sha256: string): Promise<string> {
  const parts = await db
    .select({ base64: packageParts.base64 })
    .from(packageParts)
    .where(eq(packageParts.sha256, sha256))
    .orderBy(packageParts.part);
  return parts.map(({ base64 }) => base64).join('');
}
