import { and, eq, gt, lte } from 'drizzle-orm';
import type { Database } from './database.ts';
import { signIns } from './tables.ts';

type SignIn = typeof signIns.$inferSelect;

export async function saveSignIn(db: Database, signIn: SignIn, now: number): Promise<void> {
  await db.batch([db.delete(signIns).where(lte(signIns.expiresAt, now)), db.insert(signIns).values(signIn)]);
}

export function findSignIn(db: Database, key: string, now: number): Promise<SignIn | undefined> {
  return db
    .select()
    .from(signIns)
    .where(and(eq(signIns.key, key), gt(signIns.expiresAt, now)))
    .get();
}

export async function deleteSignIn(db: Database, key: string): Promise<void> {
  await db.delete(signIns).where(eq(signIns.key, key));
}
