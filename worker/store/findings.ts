// The findings that devices share, as admins and jobs see them. `finding-exchange.ts` has the devices' side.
import { and, desc, eq, isNull, type SQL, sql } from 'drizzle-orm';
import type { FindingsQuery, FleetFinding } from '../../schema/board.ts';
import { randomHex } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { MAX_AUTHOR_LENGTH } from '../../schema/sharing.ts';
import { ApiFailure } from '../errors.ts';
import { type Database, eqIfGiven, type Page, type Statement, toPage } from './database.ts';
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

const selectFindings = (db: Database, now: number, when: SQL | undefined) =>
  db
    .select({ row: findings, strength: strengthAt(now).as('strength_now'), ...AUTHOR_COLUMNS })
    .from(findings)
    .innerJoin(devices, eq(devices.id, findings.device))
    .where(and(IS_LIVE, when));

const toFinding = ({ row, ...reckoned }: Awaited<ReturnType<typeof selectFindings>>[number]): FleetFinding => ({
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
});

const BY_STRENGTH = desc(sql`strength_now`);
const ORDERS = {
  strength: [BY_STRENGTH],
  uses: [desc(findings.uses), BY_STRENGTH],
  newest: [desc(findings.writtenAt)],
};

/** Without a repository or a device, it reads the whole table. */
export async function listFindings(db: Database, query: FindingsQuery, now: number): Promise<Page<FleetFinding>> {
  const { repo, team, device, used, q, order, limit, cursor = 0 } = query;
  const when = and(
    eqIfGiven(findings.repo, repo),
    eqIfGiven(findings.device, device),
    inTeamIfGiven(findings.team, team),
    used && sql`(${findings.uses} > 0) = ${Number(used === 'true')}`,
    q ? holdsWords([sql`${findings.text}`, sql`${findings.repo}`, AUTHOR_COLUMNS.author], q) : undefined,
  );
  const rows = await selectFindings(db, now, when)
    .orderBy(...ORDERS[order], findings.id)
    .limit(limit + 1)
    .offset(cursor);
  return toPage(rows, limit, toFinding, () => String(cursor + limit));
}

export async function requireFinding(db: Database, id: string, now: number): Promise<FleetFinding> {
  const [row] = await selectFindings(db, now, eq(findings.id, Number(id)));
  if (!row)
    throw new ApiFailure('not_found', 'no shared finding has this id. It may have been forgotten or taken down');
  return toFinding(row);
}

export const hasFindings = async (db: Database): Promise<boolean> =>
  (await db.select({ id: findings.id }).from(findings).where(IS_LIVE).limit(1)).length > 0;
