// The devices' side of shared findings: what one may read, and what it may change.
import { and, eq, inArray, isNotNull, or, type SQL, sql } from 'drizzle-orm';
import { randomHex, sha256Hex, utf8 } from '../../schema/bytes.ts';
import { durationMs, timestamp } from '../../schema/common.ts';
import type { SettingsOf } from '../../schema/ops.ts';
import {
  type FindingsReport,
  MAX_PER_AUTHOR,
  MAX_PER_REPO,
  mayRead,
  type ServedFindings,
} from '../../schema/sharing.ts';
import { CONFIRMATION, FIRST_STRENGTH, MAX_STRENGTH } from '../../schema/strength.ts';
import { sectionsOfTeam } from '../../schema/team.ts';
import { variantOf } from './cohorts.ts';
import type { Database, Statement } from './database.ts';
import type { CallingDevice } from './devices.ts';
import { AUTHOR_COLUMNS, each, IS_LIVE, removeFindings, strengthAt, touchBoards } from './findings.ts';
import { contentToServe } from './served-content.ts';
import { boards, devices, findingConfirmations, findings } from './tables.ts';
import { findBarred } from './take-downs.ts';
import { teamsIn } from './team-sets.ts';

/** Over all repositories, since a device can invent their names. */
const MAX_PER_DEVICE = 100;

/** A device whose policy shares findings. */
interface Sharer {
  db: Database;
  now: number;
  device: CallingDevice;
  settings: SettingsOf<'knowledge'>;
}

type Board = typeof boards.$inferSelect;

/** The signed policy decides, and never what the device says of it. */
async function sharerOf(db: Database, device: CallingDevice, now: number): Promise<Sharer | undefined> {
  const release = await contentToServe(db, device);
  if (!release) return undefined;
  const policy = release[variantOf(device, device.cohort)] ?? release.stable;
  const settings = [...teamsIn(device.team).flatMap((team) => sectionsOfTeam(policy, team)), policy]
    .map(({ ops }) => ops.knowledge)
    .find((knowledge) => knowledge?.share && knowledge.enabled !== false);
  return settings && { db, now, device, settings };
}

const boardsIn = (db: Database, repos: readonly string[]): Promise<Board[]> =>
  db
    .select()
    .from(boards)
    .where(sql`repo in (${each(repos)})`)
    .orderBy(boards.repo, boards.team);

const isReadableBy = ({ device, settings }: Sharer, { repo, team }: Board): boolean =>
  mayRead(teamsIn(device.team), teamsIn(team), repo, settings);

const readableBoards = async (sharer: Sharer, repos: readonly string[]): Promise<Board[]> =>
  (await boardsIn(sharer.db, repos)).filter((board) => isReadableBy(sharer, board));

const readTakenDown = ({ db, device }: Sharer): Promise<{ repo: string; key: string }[]> =>
  db
    .select({ repo: findings.repo, key: findings.key })
    .from(findings)
    .where(and(eq(findings.device, device.id), isNotNull(findings.takenDownAt)));

/** It covers only what the device may read, so it does not even show that another team works in the repository. */
const stampOf = async (readable: readonly Board[]): Promise<string> =>
  readable.length === 0 ? '' : (await sha256Hex(utf8(JSON.stringify(readable)))).slice(0, 24);

export async function readStamps(db: Database, device: CallingDevice, repos: string[], now: number): Promise<string[]> {
  const sharer = await sharerOf(db, device, now);
  if (!sharer) return repos.map(() => '');
  const all = await boardsIn(db, repos);
  const readable = all.filter((board) => isReadableBy(sharer, board));
  // An author who has changed team no longer reads the board from which its finding was taken down.
  const takenDown = readable.length < all.length ? await readTakenDown(sharer) : [];
  return Promise.all(
    repos.map((repo) =>
      takenDown.some((own) => own.repo === repo)
        ? 'taken down'
        : stampOf(readable.filter((board) => board.repo === repo)),
    ),
  );
}

const newFindingId = (): number => 1 + Number.parseInt(randomHex(6), 16);

/** The weakest findings beyond the limits of a device, of a device on one board, and of a board. */
async function readSurplus({ db, now, device }: Sharer, repo: string, team: string): Promise<number[]> {
  const rows = await db
    .select({
      id: findings.id,
      device: findings.device,
      repo: findings.repo,
      team: findings.team,
      now: strengthAt(now),
    })
    .from(findings)
    .where(and(IS_LIVE, or(eq(findings.device, device.id), and(eq(findings.repo, repo), eq(findings.team, team)))));
  type Row = (typeof rows)[number];
  const isOwn = (row: Row): boolean => row.device === device.id;
  const isOnBoard = (row: Row): boolean => row.repo === repo && row.team === team;
  const surplus = new Set<number>();
  const keep = (most: number, among: (row: Row) => boolean): void => {
    for (const { id } of rows.filter((row) => among(row) && !surplus.has(row.id)).slice(most)) surplus.add(id);
  };
  rows.sort((a, b) => b.now - a.now);
  // The author's own limits come first, so that one who floods the board pushes out only its own findings.
  keep(MAX_PER_AUTHOR, (row) => isOwn(row) && isOnBoard(row));
  keep(MAX_PER_DEVICE, isOwn);
  keep(MAX_PER_REPO, isOnBoard);
  return [...surplus];
}

async function storePosts(sharer: Sharer, { repo, posts }: FindingsReport): Promise<void> {
  const { db, now, device, settings } = sharer;
  const team = device.team ?? '';
  const ownTeams = String(teamsIn(team).sort());
  // What was written for one team must not reach another because the device moved before it synced.
  const rows = posts
    .filter(({ teams, source }) => String(teams.toSorted()) === ownTeams && settings.findings.includes(source))
    .map(({ key, source, text, written_at }) => {
      const at = Math.min(now, Date.parse(written_at));
      return [newFindingId(), key, source, at, FIRST_STRENGTH[source], text];
    });
  if (rows.length === 0) return;
  const version = randomHex(8);
  // The device may have been erased since its token was checked.
  const isKnown = sql`exists (select 1 from ${devices} where id = ${device.id})`;
  await db.batch([
    db
      .insert(findings)
      .select(
        sql`select value ->> 0, ${device.id}, value ->> 1, ${repo}, ${team}, value ->> 2, value ->> 3, value ->> 4,
                   ${durationMs(settings.half_life)}, value ->> 3, 0, 0, null, null, value ->> 5
            from json_each(${JSON.stringify(rows)}) where ${isKnown}`,
      )
      .onConflictDoNothing(),
    db
      .insert(boards)
      .select(sql`select ${repo}, ${team}, ${version} where changes() > 0`)
      .onConflictDoUpdate({ target: [boards.repo, boards.team], set: { version } }),
  ]);
  const surplus = await readSurplus(sharer, repo, team);
  if (surplus.length > 0) await db.batch(removeFindings(db, each(surplus)));
}

const onBoards = (repo: string, readable: readonly Board[]): SQL =>
  sql`${findings.repo} = ${repo} and ${findings.team} in (${each(readable.map(({ team }) => team))}) and ${IS_LIVE}`;

/** A device counts once, and never for its own finding. */
function confirm({ db, now, device }: Sharer, ids: readonly string[], isReadable: SQL): Statement[] {
  if (ids.length === 0) return [];
  const counting = sql`select id from ${findings} where id in (${each(ids.map(Number))}) and ${isReadable}
    and device != ${device.id} and not exists (select 1 from ${findingConfirmations} as earlier
      where earlier.finding = findings.id and earlier.device = ${device.id})`;
  return [
    touchBoards(db, counting),
    db
      .update(findings)
      .set({
        strength: sql`min(${MAX_STRENGTH}, ${strengthAt(now)} + ${CONFIRMATION})`,
        confirmedAt: now,
        confirmations: sql`confirmations + 1`,
      })
      .where(sql`id in (${counting})`),
    db.insert(findingConfirmations).select(sql`select id, ${device.id} from (${counting})`),
  ];
}

/** Use changes no strength, so no device needs to hear of it. */
function countUses({ db, now }: Sharer, used: FindingsReport['used'], isReadable: SQL): Statement[] {
  if (used.length === 0) return [];
  const times = JSON.stringify(Object.fromEntries(used.map(({ id, times }) => [`#${id}`, times])));
  return [
    db
      .update(findings)
      .set({ uses: sql`uses + (${times} ->> ('$."#' || id || '"'))`, lastUsedAt: now })
      .where(sql`id in (${each(used.map(({ id }) => Number(id)))}) and ${isReadable}`),
  ];
}

async function readFindings(
  { db, now, device }: Sharer,
  isReadable: SQL,
  held: readonly string[],
): Promise<ServedFindings['findings']> {
  const { id, key, strength, confirmedAt, source, text, writtenAt } = findings;
  const all = await db
    .select({ id, key, strength, confirmedAt, device: findings.device, now: strengthAt(now) })
    .from(findings)
    .where(isReadable);
  // D1 would bill each row a second time for sorting it.
  const strongest = all.sort((a, b) => b.now - a.now).slice(0, MAX_PER_REPO);
  const wanted = strongest.flatMap((row) => (held.includes(String(row.id)) ? [] : row.id));
  const rows = await db
    .select({ id, source, text, writtenAt, ...AUTHOR_COLUMNS })
    .from(findings)
    .innerJoin(devices, eq(devices.id, findings.device))
    .where(and(inArray(id, sql`(${each(wanted)})`), IS_LIVE));
  const contents = new Map(
    rows.map(({ id, writtenAt, ...rest }) => [id, { ...rest, written_at: timestamp(writtenAt) }]),
  );
  return strongest.map((row) => ({
    id: String(row.id),
    ...(row.device === device.id && { key: row.key }),
    strength: row.strength,
    confirmed_at: timestamp(row.confirmedAt),
    content: contents.get(row.id),
  }));
}

/** Takes in a device's report, and gives all that it may read in the repository. Only its uses count twice if repeated. */
export async function exchangeFindings(
  db: Database,
  device: CallingDevice,
  report: FindingsReport,
  now: number,
): Promise<ServedFindings> {
  const { repo, forgotten } = report;
  // An author can take its words back even after sharing has been turned off.
  if (forgotten.length > 0) {
    const own = sql`select id from ${findings} where device = ${device.id} and key in (${each(forgotten)})`;
    await db.batch(removeFindings(db, own));
  }
  const sharer = await sharerOf(db, device, now);
  if (!sharer) return { stamp: '', findings: [], taken_down: [] };
  const barred = await findBarred(db, report);
  await storePosts(sharer, { ...report, posts: report.posts.filter(({ key }) => !barred.includes(key)) });

  let readable = await readableBoards(sharer, [repo]);
  const isReadable = onBoards(repo, readable);
  const [first, ...rest] = [
    ...confirm(sharer, report.confirmed, isReadable),
    ...countUses(sharer, report.used, isReadable),
  ];
  if (first) {
    await db.batch([first, ...rest]);
    readable = await readableBoards(sharer, [repo]);
  }
  const takenDown = (await readTakenDown(sharer)).flatMap((own) => (own.repo === repo ? own.key : []));
  // The stamp is read before the findings, so a change between the two makes the device ask again.
  return {
    stamp: await stampOf(readable),
    findings: await readFindings(sharer, onBoards(repo, readable), report.held),
    taken_down: [...new Set([...barred, ...takenDown])].slice(0, MAX_PER_REPO),
  };
}
