import { and, eq, gt, lte } from 'drizzle-orm';
import { type Database, deleteUpTo, type Statement } from './database.ts';
import { type HandOffRow, handOffs } from './tables.ts';

export const deleteExpiredHandOffs = (db: Database, now: number, most: number): Statement =>
  deleteUpTo(db, handOffs, lte(handOffs.expiresAt, now), most);

/** Each new row clears away more than one old one, so that the table stays small. */
export async function saveHandOff(db: Database, row: HandOffRow, now: number): Promise<void> {
  await db.batch([deleteExpiredHandOffs(db, now, 10), db.insert(handOffs).values(row)]);
}

export function findHandOff(
  db: Database,
  by: 'code' | 'secretHash',
  value: string,
  now: number,
): Promise<HandOffRow | undefined> {
  return db
    .select()
    .from(handOffs)
    .where(and(eq(handOffs[by], value), gt(handOffs.expiresAt, now)))
    .get();
}

/** False if another request changed the state first. */
export async function advanceHandOff(
  db: Database,
  { code, state: from }: HandOffRow,
  to: Pick<HandOffRow, 'state' | 'result'>,
): Promise<boolean> {
  const changed = await db
    .update(handOffs)
    .set(to)
    .where(and(eq(handOffs.code, code), eq(handOffs.state, from)))
    .returning({ code: handOffs.code });
  return changed.length > 0;
}
