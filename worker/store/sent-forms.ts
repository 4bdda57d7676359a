import { eq, lte } from 'drizzle-orm';
import { MINUTE_MS } from '../../schema/time.ts';
import type { Database } from './database.ts';
import { sentForms } from './tables.ts';

const KEPT_MS = 10 * MINUTE_MS;

/** True for the one request, of any number with the same key, that may act. */
export async function claimForm(db: Database, key: string, now: number): Promise<boolean> {
  const [, claimed] = await db.batch([
    db.delete(sentForms).where(lte(sentForms.expiresAt, now)),
    db
      .insert(sentForms)
      .values({ key, expiresAt: now + KEPT_MS })
      .onConflictDoNothing()
      .returning({ key: sentForms.key }),
  ]);
  return claimed.length > 0;
}

export async function saveFormResult(db: Database, key: string, result: string): Promise<void> {
  await db.update(sentForms).set({ result }).where(eq(sentForms.key, key));
}

export async function releaseForm(db: Database, key: string): Promise<void> {
  await db.delete(sentForms).where(eq(sentForms.key, key));
}

export async function findFormResult(db: Database, key: string): Promise<string | undefined> {
  return (await db.select().from(sentForms).where(eq(sentForms.key, key)).get())?.result ?? undefined;
}
