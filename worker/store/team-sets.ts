// A `team` column holds one team's key, or the keys of several as a JSON array. No key can start as an array does.
// Roll-ups are kept under the whole value, so a record counts once in the fleet's totals and once in each of its teams.
import { type Column, type SQL, sql } from 'drizzle-orm';
import { type Membership, membershipOf } from '../../schema/team.ts';

export const storedTeams = (keys: readonly string[]): string | null =>
  keys.length > 1 ? JSON.stringify(keys) : (keys[0] ?? null);

export function teamsIn(stored: string | null): string[] {
  if (!stored) return [];
  return stored.startsWith('[') ? JSON.parse(stored) : [stored];
}

export const membershipIn = (stored: string | null): Membership => membershipOf(teamsIn(stored));

/** A range of the column's index, since the backslash follows the bracket. */
export const holdsSeveral = (stored: Column | SQL): SQL => sql`(${stored} > '[' and ${stored} < char(92))`;

/** A table with each of the teams as its `value`. */
export const eachTeamIn = (stored: Column | SQL): SQL =>
  sql`json_each(iif(${holdsSeveral(stored)}, ${stored}, json_array(${stored})))`;

export const isInTeam = (stored: Column | SQL, key: string): SQL =>
  sql`(${stored} = ${key} or instr(${stored}, ${JSON.stringify(key)}) > 0)`;

export const inTeamIfGiven = (stored: Column, key: string | undefined): SQL | undefined =>
  key === undefined ? undefined : isInTeam(stored, key);
