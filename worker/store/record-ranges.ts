// Ranges of the index that teams and kinds share. SQLite reads at most a page of each range, and merges them.
import { type SQL, sql } from 'drizzle-orm';
import type { Database } from './database.ts';
import { IS_REJECT, records, TEAM_OR_NONE } from './tables.ts';
import { isInTeam } from './team-sets.ts';

/** The table `teams`, of the stored values between two bounds. It hops along the index from each to the next. */
function teamsFrom(first: string, before?: string): SQL {
  const next = (isBeyond: SQL): SQL => sql`(
    select ${TEAM_OR_NONE} from ${records} where ${TEAM_OR_NONE} ${isBeyond}
      ${before === undefined ? undefined : sql`and ${TEAM_OR_NONE} < ${before}`} order by 1 limit 1)`;
  return sql`teams(stored) as (
    select ${next(sql`>= ${first}`)} union all select ${next(sql`> stored`)} from teams where stored is not null)`;
}

/** The stored sets of several teams that hold this one. Each starts with a bracket, which the backslash follows. */
export async function setsHolding(db: Database, team: string): Promise<string[]> {
  const rows = await db
    .select({ stored: sql<string>`stored` })
    .from(sql`(with recursive ${teamsFrom('[', '\\')} select stored from teams where ${isInTeam(sql`stored`, team)})`);
  return rows.map(({ stored }) => stored);
}

export interface Ranges {
  /** Stored values of `team`. Without them, every team and none. */
  teams: readonly string[] | undefined;
  kind: string | undefined;
}

/** The fleet's rejects are listed most often, and so have an index of their own. */
const areAllRejects = ({ teams, kind }: Ranges): boolean => !teams && kind === 'reject';

export const isOneRange = (ranges: Ranges): boolean =>
  areAllRejects(ranges) || (ranges.teams?.length === 1 && ranges.kind !== undefined);

/** The kinds of record that these teams have, found by hopping too. */
function kindsOf(teams: SQL): SQL {
  const next = (last: SQL): SQL =>
    sql`(select min(kind) from ${records} where ${TEAM_OR_NONE} = stored and kind > ${last})`;
  return sql`(with recursive ${teams}, kinds(stored, name) as (
      select stored, ${next(sql`''`)} from teams
      union all
      select stored, ${next(sql`name`)} from kinds where name is not null
    )
    select name from kinds)`;
}

export function inRanges(ranges: Ranges): SQL {
  const { teams, kind } = ranges;
  if (areAllRejects(ranges)) return IS_REJECT;
  const table = teams ? sql`teams(stored) as (select value from json_each(${JSON.stringify(teams)}))` : teamsFrom('');
  const ofTeams = teams?.length === 1 ? sql`= ${teams[0]}` : sql`in (with recursive ${table} select stored from teams)`;
  const ofKinds = kind === undefined ? sql`in ${kindsOf(table)}` : sql`= ${kind}`;
  return sql`${TEAM_OR_NONE} ${ofTeams} and ${records.kind} ${ofKinds}`;
}
