import { and, eq, isNull, lt, lte, sql } from 'drizzle-orm';
import type { IdPageQuery } from '../../schema/access.ts';
import { type AuditContext, auditEntry } from './audit.ts';
import { type Database, deleteUpTo, newestFirst, type Page, type Statement } from './database.ts';
import { type PersonSignInRow, personSignIns } from './tables.ts';
import { revokeTiedTo } from './token-makers.ts';

const isOpen = isNull(personSignIns.endedBecause);

export async function savePersonSignIn(by: AuditContext, row: PersonSignInRow, role: string): Promise<void> {
  const detail = { role, ...(row.hostname !== null && { hostname: row.hostname }) };
  const entry = auditEntry(by, { action: 'sign_in.start', target: row.id, detail });
  await by.db.batch([by.db.insert(personSignIns).values(row), entry]);
}

export function findPersonSignIn(db: Database, id: string): Promise<PersonSignInRow | undefined> {
  return db.select().from(personSignIns).where(eq(personSignIns.id, id)).get();
}

export function findPersonSignInByToken(db: Database, tokenHash: string): Promise<PersonSignInRow | undefined> {
  return db.select().from(personSignIns).where(eq(personSignIns.tokenHash, tokenHash)).get();
}

/** Gives the row to the one request, of all that saw the same last check, that may ask the provider. */
export async function claimCheck(
  db: Database,
  { id, checkedAt }: PersonSignInRow,
  now: number,
  until: number,
): Promise<PersonSignInRow | undefined> {
  const isFree = and(eq(personSignIns.checkedAt, checkedAt), lte(personSignIns.checkingUntil, now));
  const [claimed] = await db
    .update(personSignIns)
    .set({ checkingUntil: until })
    .where(and(eq(personSignIns.id, id), isOpen, isFree))
    .returning();
  return claimed;
}

/** A sign-in that has ended meanwhile is left as it is. */
export async function updatePersonSignIn(db: Database, id: string, changes: Partial<PersonSignInRow>): Promise<void> {
  await db
    .update(personSignIns)
    .set(changes)
    .where(and(eq(personSignIns.id, id), isOpen));
}

/** Also revokes the API tokens and invites that end with the sign-in. */
export async function endPersonSignIn(by: AuditContext, { id, person }: PersonSignInRow, why: string): Promise<void> {
  const { db } = by;
  await db.batch([
    db
      .update(personSignIns)
      .set({ endedBecause: why, refreshToken: null })
      .where(and(eq(personSignIns.id, id), isOpen)),
    auditEntry(by, { action: 'sign_in.end', target: id, detail: { email: person.email, reason: why } }),
    ...revokeTiedTo(by, id),
  ]);
}

export const listPersonSignIns = <Item extends { id: string }>(
  db: Database,
  query: IdPageQuery,
  toItem: (row: PersonSignInRow) => Item,
): Promise<Page<Item>> => newestFirst(db.select().from(personSignIns), personSignIns.id, query, toItem);

export const deleteExpiredSignIns = (db: Database, before: number, most: number): Statement =>
  deleteUpTo(db, personSignIns, lt(personSignIns.expiresAt, before), most);

export const deleteSignInsOf = (db: Database, email: string): Statement =>
  db.delete(personSignIns).where(sql`${personSignIns.person} ->> 'email' = ${email}`);
