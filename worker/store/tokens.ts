import { and, eq, isNull, sql } from 'drizzle-orm';
import type { IdPageQuery, NewToken, Token, TokenRequest } from '../../schema/access.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { ownerKey } from '../../schema/health.ts';
import { HOUR_MS } from '../../schema/time.ts';
import { ApiFailure } from '../errors.ts';
import { mintToken } from '../secrets.ts';
import { type AuditContext, auditEntry, audited, ROOT_NAME, SERVER_ACTOR } from './audit.ts';
import { type Database, newestFirst, type Page } from './database.ts';
import { type TokenRow, tokens } from './tables.ts';
import { noteMaker, tiedAmong } from './token-makers.ts';

/** `last_used_at` is this coarse so that most reads write nothing. */
const LAST_USED_STEP_MS = HOUR_MS;

export function stateOfToken({ revokedAt, expiresAt }: TokenRow, now: number): Token['state'] {
  if (revokedAt !== null) return 'revoked';
  return expiresAt !== null && expiresAt <= now ? 'expired' : 'active';
}

function toToken(row: TokenRow, now: number): Omit<Token, 'ends_with_sign_in'> {
  const { id, name, role, createdAt, createdBy, expiresAt, lastUsedAt } = row;
  return {
    id,
    name,
    role,
    state: stateOfToken(row, now),
    created_at: timestamp(createdAt),
    created_by: createdBy,
    expires_at: expiresAt === null ? null : timestamp(expiresAt),
    last_used_at: lastUsedAt === null ? null : timestamp(lastUsedAt),
  };
}

export async function createToken(
  by: AuditContext,
  { name, role, expires_in_seconds }: TokenRequest,
): Promise<NewToken> {
  const { db, now, caller } = by;
  const { token, tokenHash } = await mintToken('api');
  const wantedExpiry = expires_in_seconds === undefined ? null : now + expires_in_seconds * 1000;
  const row: TokenRow = {
    id: timePrefixedId(now),
    tokenHash,
    name,
    role,
    createdAt: now,
    createdBy: caller.name,
    expiresAt: caller.sign_in
      ? Math.min(wantedExpiry ?? Infinity, Date.parse(caller.sign_in.expires_at))
      : wantedExpiry,
    revokedAt: null,
    lastUsedAt: null,
  };
  const created = toToken(row, now);
  const detail = { name, role, expires_at: created.expires_at };
  const isActive = sql`(revoked_at is null and ifnull(expires_at > ${now}, true))`;
  const held = await db.select({ name: tokens.name }).from(tokens).where(isActive);
  const isTaken = [...held, SERVER_ACTOR, { name: ROOT_NAME }].some((other) => ownerKey(other.name) === ownerKey(name));
  // SQLite ignores the case of ASCII only, which is enough to settle a race between two such requests.
  const insert = db
    .insert(tokens)
    .select(
      sql`select ${row.id}, ${tokenHash}, ${name}, ${role}, ${now}, ${row.createdBy}, ${row.expiresAt}, null, null
          where not exists (select 1 from ${tokens} where name = ${name} collate nocase and ${isActive})`,
    )
    .returning({ id: tokens.id });
  const entry = auditEntry(by, { action: 'token.create', target: row.id, detail });
  if (
    isTaken ||
    (await db.batch([insert, entry, ...noteMaker(db, caller, 'token', row.id, wantedExpiry)]))[0].length === 0
  ) {
    throw new ApiFailure(
      'name_taken',
      `the name ${name} is in use, and the audit log could not tell the two apart; choose another, or revoke that token first`,
    );
  }
  return { ...created, ends_with_sign_in: caller.sign_in !== undefined, token };
}

export function findToken(db: Database, id: string): Promise<TokenRow | undefined> {
  return db.select().from(tokens).where(eq(tokens.id, id)).get();
}

export function findTokenByHash(db: Database, tokenHash: string): Promise<TokenRow | undefined> {
  return db.select().from(tokens).where(eq(tokens.tokenHash, tokenHash)).get();
}

export async function markUsed(db: Database, { id, lastUsedAt }: TokenRow, now: number): Promise<void> {
  if (lastUsedAt !== null && now - lastUsedAt < LAST_USED_STEP_MS) return;
  await db.update(tokens).set({ lastUsedAt: now }).where(eq(tokens.id, id));
}

/** False when there is no such token. */
export async function revokeToken(by: AuditContext, id: string): Promise<boolean> {
  const { db, now } = by;
  const detail = await db.select({ name: tokens.name }).from(tokens).where(eq(tokens.id, id)).get();
  if (!detail) return false;
  const revoke = db
    .update(tokens)
    .set({ revokedAt: now })
    .where(and(eq(tokens.id, id), isNull(tokens.revokedAt)));
  await audited(by, revoke, { action: 'token.revoke', target: id, detail });
  return true;
}

export async function listTokens(db: Database, query: IdPageQuery, now: number): Promise<Page<Token>> {
  const toItem = (row: TokenRow) => toToken(row, now);
  const { items, next } = await newestFirst(db.select().from(tokens), tokens.id, query, toItem);
  const tied = await tiedAmong(db, items);
  return { items: items.map((token) => ({ ...token, ends_with_sign_in: tied.has(token.id) })), next };
}
