// A token that a person makes ends with their sign-in, unless another admin keeps it.
import { and, eq, isNotNull, sql } from 'drizzle-orm';
import type { Person, Principal } from '../../schema/access.ts';
import { ApiFailure } from '../errors.ts';
import { type AuditContext, auditEntry } from './audit.ts';
import type { Database, Statement } from './database.ts';
import { type TokenRow, tokenMakers, tokens } from './tables.ts';

export function findMaker(db: Database, token: string): Promise<typeof tokenMakers.$inferSelect | undefined> {
  return db.select().from(tokenMakers).where(eq(tokenMakers.token, token)).get();
}

/** Goes in the batch that inserts the token. */
export function noteMaker(
  db: Database,
  { person, sign_in }: Pick<Principal, 'person' | 'sign_in'>,
  token: string,
  wantedExpiry: number | null,
): Statement[] {
  if (!person) return [];
  const values = sql`select id, ${JSON.stringify(person)}, ${sign_in?.id ?? null}, ${wantedExpiry}`;
  return [db.insert(tokenMakers).select(sql`${values} from ${tokens} where id = ${token}`)];
}

/** Which of these tokens end with a sign-in. */
export async function tiedAmong(db: Database, ids: string[]): Promise<Set<string>> {
  const listed = sql`${tokenMakers.token} in (select value from json_each(${JSON.stringify(ids)}))`;
  const rows = await db
    .select({ token: tokenMakers.token })
    .from(tokenMakers)
    .where(and(listed, isNotNull(tokenMakers.signIn)));
  return new Set(rows.map(({ token }) => token));
}

const isSamePerson = (one: Person, other: Person | undefined): boolean =>
  one.email === other?.email || (one.issuer === other?.issuer && one.subject === other.subject);

/** Frees an active token from its maker's sign-in, and gives it the expiry that they asked for. */
export async function keepToken(by: AuditContext, { id, name, role }: TokenRow): Promise<void> {
  const { db, caller } = by;
  const maker = await findMaker(db, id);
  if (!maker?.signIn) throw new ApiFailure('state_conflict', `the token "${name}" does not end with a sign-in`);
  if (isSamePerson(maker.person, caller.person)) {
    throw new ApiFailure('forbidden', "nobody keeps their own token; ask another admin, or use the server's secret");
  }
  await db.batch([
    db
      .update(tokenMakers)
      .set({ signIn: null })
      .where(and(eq(tokenMakers.token, id), isNotNull(tokenMakers.signIn))),
    auditEntry(by, { action: 'token.keep', target: id, detail: { name, role, made_by: maker.person.email } }),
    db.update(tokens).set({ expiresAt: maker.wantedExpiry }).where(eq(tokens.id, id)),
  ]);
}
