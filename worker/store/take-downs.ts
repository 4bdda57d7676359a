// An admin takes down a text, not a row: several devices can hold the same words, and an agent can write them again.
import { and, eq, sql } from 'drizzle-orm';
import type { TakenDown } from '../../schema/board.ts';
import { sha256Hex, utf8 } from '../../schema/bytes.ts';
import { type FindingsReport, visibleText } from '../../schema/sharing.ts';
import { titleKey } from '../../schema/title-key.ts';
import { type AuditContext, auditEntry } from './audit.ts';
import type { Database } from './database.ts';
import { each, IS_LIVE, requireFinding, touchBoards } from './findings.ts';
import { barredTexts, findings } from './tables.ts';

const keyOf = (text: string): string => titleKey(visibleText(text));
const digestOf = (text: string): Promise<string> => sha256Hex(utf8(keyOf(text)));

/** The rows lose their text, and stay until their authors' devices have dropped their own copies. */
export async function takeDownFinding(by: AuditContext, id: string, note?: string): Promise<TakenDown> {
  const { db, now } = by;
  const { repo, device, text } = await requireFinding(db, id, now);
  const key = keyOf(text);
  const inRepo = await db
    .select({ id: findings.id, text: findings.text })
    .from(findings)
    .where(and(eq(findings.repo, repo), IS_LIVE));
  const copies = each(inRepo.flatMap((other) => (keyOf(other.text) === key ? other.id : [])));
  const [taken] = await db.batch([
    db
      .update(findings)
      .set({ text: '', takenDownAt: now })
      .where(and(sql`id in (${copies})`, IS_LIVE))
      .returning({ id: findings.id }),
    auditEntry(by, { action: 'finding.take_down', target: id, detail: { repo, device, note } }),
    touchBoards(db, copies),
    db
      .insert(barredTexts)
      .values({ repo, digest: await digestOf(text), at: now })
      .onConflictDoNothing(),
  ]);
  return { id, repo, copies: taken.length };
}

/** The keys of those of a report's posts that repeat a text which was taken down. */
export async function findBarred(db: Database, { repo, posts }: FindingsReport): Promise<string[]> {
  if (posts.length === 0) return [];
  const digests = await Promise.all(posts.map(({ text }) => digestOf(text)));
  const barred = await db
    .select({ digest: barredTexts.digest })
    .from(barredTexts)
    .where(and(eq(barredTexts.repo, repo), sql`digest in (${each(digests)})`));
  return posts.filter((_, index) => barred.some(({ digest }) => digest === digests[index])).map(({ key }) => key);
}
