// The findings that devices share, as admins and jobs see them. `finding-exchange.ts` has the devices' side.
import { and, desc, eq, isNull, type SQL, sql } from 'drizzle-orm';
import { randomHex } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { type FleetFinding, MAX_AUTHOR_LENGTH } from '../../schema/sharing.ts';
import { type AuditContext, auditEntry } from './audit.ts';
import { type Database, eqIfGiven, type Statement } from './database.ts';
import { boards, devices, findings } from './tables.ts';
import { inTeamIfGiven, membershipIn } from './team-sets.ts';
import { holdsWords } from './text-search.ts';

export const strengthAt = (now: number): SQL<number> =>
  sql`${findings.strength} * pow(0.5, max(0, ${now} - ${findings.confirmedAt}) * 1.0 / ${findings.halfLifeMs})`;

export const IS_LIVE: SQL = isNull(findings.takenDownAt);

/** For a query that joins `devices`. Names are kept there alone, so that erasure and a change of owner reach them. */
export const AUTHOR_COLUMNS = {
  author: sql<string>`ifnull(${devices.owner}, ${devices.user} || '@' || ${devices.hostname})`.mapWith((name: string) =>
    name.slice(0, MAX_AUTHOR_LENGTH),
  ),
  verified: sql`${devices.ownerId} is not null`.mapWith(Boolean),
};

/** `ids` is a subquery or a list of ids, in both of the statements below. */
const boardsOf = (ids: SQL): SQL => sql`(repo, team) in (select repo, team from findings where id in (${ids}))`;

/** Tells the devices that read these findings to ask again. It goes in the batch of any change that they must see. */
export const touchBoards = (db: Database, ids: SQL): Statement =>
  db
    .update(boards)
    .set({ version: randomHex(8) })
    .where(boardsOf(ids));

/** The only way to delete findings, since devices must learn of it. */
export const removeFindings = (db: Database, ids: SQL): [Statement, ...Statement[]] => [
  touchBoards(db, ids),
  db.delete(boards).where(sql`${boardsOf(ids)} and not exists (select 1 from findings as other
    where other.repo = boards.repo and other.team = boards.team and other.id not in (${ids}))`),
  db.delete(findings).where(sql`id in (${ids})`),
];

/** D1 allows 100 parameters a statement, so a list travels as one. */
export const each = (values: readonly unknown[]): SQL => sql`select value from json_each(${JSON.stringify(values)})`;

/** Removes findings that nobody has confirmed since `before`, and those whose device the server no longer knows. */
export async function expireFindings(db: Database, before: number, most: number): Promise<void> {
  const expired = await db
    .select({ id: findings.id })
    .from(findings)
    .where(sql`(${IS_LIVE} and confirmed_at < ${before}) or device not in (select id from ${devices})`)
    .limit(most);
  if (expired.length > 0) await db.batch(removeFindings(db, each(expired.map(({ id }) => id))));
}

export interface FindingsFilter {
  id?: string | undefined;
  repo?: string | undefined;
  team?: string | undefined;
  device?: string | undefined;
  /** Words that must all occur. */
  q?: string | undefined;
  limit: number;
  offset?: number | undefined;
}

/** The strongest first. Without an id, a repository or a device, it reads the whole table. */
export async function listFindings(db: Database, filter: FindingsFilter, now: number): Promise<FleetFinding[]> {
  const { id, repo, team, device, q, limit, offset = 0 } = filter;
  const rows = await db
    .select({ row: findings, strength: strengthAt(now).as('strength_now'), ...AUTHOR_COLUMNS })
    .from(findings)
    .innerJoin(devices, eq(devices.id, findings.device))
    .where(
      and(
        IS_LIVE,
        id === undefined ? undefined : eq(findings.id, Number(id)),
        eqIfGiven(findings.repo, repo?.toLowerCase()),
        eqIfGiven(findings.device, device),
        inTeamIfGiven(findings.team, team),
        q ? holdsWords([sql`${findings.text}`], q) : undefined,
      ),
    )
    .orderBy(desc(sql`strength_now`), findings.id)
    .limit(limit)
    .offset(offset);
  return rows.map(({ row, ...reckoned }) => ({
    id: String(row.id),
    repo: row.repo,
    ...membershipIn(row.team),
    device: row.device,
    source: row.source,
    text: row.text,
    ...reckoned,
    written_at: timestamp(row.writtenAt),
    confirmations: row.confirmations,
    confirmed_at: timestamp(row.confirmedAt),
    uses: row.uses,
    last_used_at: row.lastUsedAt === null ? null : timestamp(row.lastUsedAt),
  }));
}

/** Removes a finding from every device, its author's included. False when there is no such finding. */
export async function takeDownFinding(by: AuditContext, id: string): Promise<boolean> {
  const { db, now } = by;
  const [taken] = await db.batch([
    db
      .update(findings)
      .set({ text: '', takenDownAt: now })
      .where(and(eq(findings.id, Number(id)), IS_LIVE))
      .returning({ id: findings.id }),
    auditEntry(by, { action: 'finding.take_down', target: id }),
    touchBoards(db, sql`${Number(id)}`),
  ]);
  return taken.length > 0;
}
