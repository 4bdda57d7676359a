// A token that a person makes ends with their sign-in, unless another admin keeps it. So does an invite that asks
// nobody to sign in, since holding it is enough to join.
import { and, eq, gt, inArray, isNotNull, isNull, sql } from 'drizzle-orm';
import type { Person, Principal } from '../../schema/access.ts';
import { ApiFailure } from '../errors.ts';
import { type AuditContext, auditEntry } from './audit.ts';
import type { Database, Statement } from './database.ts';
import { invites, tokenMakers, tokens } from './tables.ts';

const TABLES = { token: tokens, invite: invites };
type Kind = keyof typeof TABLES;

export function findMaker(db: Database, token: string): Promise<typeof tokenMakers.$inferSelect | undefined> {
  return db.select().from(tokenMakers).where(eq(tokenMakers.token, token)).get();
}

/** Goes in the batch that inserts the token or the invite. */
export function noteMaker(
  db: Database,
  { person, sign_in }: Pick<Principal, 'person' | 'sign_in'>,
  kind: Kind,
  id: string,
  wantedExpiry: number | null,
): Statement[] {
  if (!person) return [];
  const values = sql`select id, ${JSON.stringify(person)}, ${sign_in?.id ?? null}, ${wantedExpiry}`;
  return [db.insert(tokenMakers).select(sql`${values} from ${TABLES[kind]} where id = ${id}`)];
}

/** Those of these tokens or invites that end with a sign-in, each with its maker's address. */
export async function tiedAmong(db: Database, items: { id: string }[]): Promise<Map<string, string>> {
  const ids = items.map(({ id }) => id);
  const listed = sql`${tokenMakers.token} in (select value from json_each(${JSON.stringify(ids)}))`;
  const rows = await db
    .select()
    .from(tokenMakers)
    .where(and(listed, isNotNull(tokenMakers.signIn)));
  return new Map(rows.map(({ token, person }) => [token, person.email]));
}

const isSamePerson = (one: Person, other: Person | undefined): boolean =>
  one.email === other?.email || (one.issuer === other?.issuer && one.subject === other.subject);

/** Frees an active token or invite from its maker's sign-in, and gives it the expiry that they asked for. */
export async function keepPastSignIn(by: AuditContext, kind: Kind, id: string, detail: object = {}): Promise<void> {
  const { db, caller } = by;
  const maker = await findMaker(db, id);
  if (!maker?.signIn) throw new ApiFailure('state_conflict', `that ${kind} does not end with a sign-in`);
  if (isSamePerson(maker.person, caller.person)) {
    throw new ApiFailure('forbidden', `nobody keeps their own ${kind}; ask another admin, or use the server's secret`);
  }
  await db.batch([
    db
      .update(tokenMakers)
      .set({ signIn: null })
      .where(and(eq(tokenMakers.token, id), isNotNull(tokenMakers.signIn))),
    auditEntry(by, { action: `${kind}.keep`, target: id, detail: { ...detail, made_by: maker.person.email } }),
    db.update(TABLES[kind]).set({ expiresAt: maker.wantedExpiry }).where(eq(TABLES[kind].id, id)),
  ]);
}

export function revokeTiedTo({ db, now }: AuditContext, signIn: string): Statement[] {
  const tied = db.select({ id: tokenMakers.token }).from(tokenMakers).where(eq(tokenMakers.signIn, signIn));
  return Object.values(TABLES).map((table) =>
    db
      .update(table)
      .set({ revokedAt: now })
      .where(and(inArray(table.id, tied), isNull(table.revokedAt), gt(table.expiresAt, now))),
  );
}
