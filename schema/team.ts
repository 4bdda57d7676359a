// Team names ignore letter case. The server stores and compares each by its key.
import * as v from 'valibot';
import { TeamName } from './common.ts';
import type { CompiledPolicy, CompiledRule } from './policy.ts';

/** The dotted capital I and the final sigma are folded by name, so that each letter has one form wherever it stands. */
export const teamKey = (name: string): string => name.replaceAll('İ', 'i').toLowerCase().replaceAll('ς', 'σ');

/** Takes a team's name in any letter case, and gives its key. */
export const TeamKey = v.pipe(TeamName, v.transform(teamKey));

export const isSameTeam = (name: string, other: string | null | undefined): boolean =>
  typeof other === 'string' && teamKey(name) === teamKey(other);

export const MAX_TEAMS = 20;
const TOO_MANY = `A device is in at most ${MAX_TEAMS} teams`;

/** Several teams in any letter case, as their keys, each once. The order is kept, since the first is special. */
export const TeamKeys = v.pipe(
  v.array(TeamKey),
  v.transform((keys) => [...new Set(keys)]),
  v.maxLength(MAX_TEAMS, TOO_MANY),
);

/** Teams as a person types them, such as "web, sre". */
export const splitTeams = (typed = ''): string[] => typed.split(',').flatMap((name) => name.trim() || []);

/** Stands beside `team` where there are several, and lists them all. Version 0.1.0 reads only `team`, the first. */
export const AllTeams = v.optional(v.pipe(v.array(TeamName), v.maxLength(MAX_TEAMS, TOO_MANY)));

export interface Membership {
  team: string | null;
  teams?: string[] | undefined;
}

export const membershipOf = (teams: readonly string[]): Membership => ({
  team: teams[0] ?? null,
  ...(teams.length > 1 && { teams: [...teams] }),
});

export const teamsOf = ({ team, teams }: Partial<Membership>): string[] => teams ?? (team ? [team] : []);

/** For a list or a page. Null for no team. */
export const teamNames = (member: Partial<Membership>): string | null => teamsOf(member).join(', ') || null;

/** For a sentence: "no team", "team web" or "teams web, sre". */
export const describeTeams = (teams: readonly string[]): string =>
  teams.length === 0 ? 'no team' : `${teams.length > 1 ? 'teams' : 'team'} ${teams.join(', ')}`;

type Teams = Pick<CompiledPolicy, 'teams'>;

/** What a policy adds for a team. A release that was signed by 0.1.0 can hold one team under several spellings. */
export const sectionsOfTeam = ({ teams }: Teams, team: string | null | undefined): CompiledPolicy['teams'][string][] =>
  Object.entries(teams).flatMap(([name, section]) => (isSameTeam(name, team) ? [section] : []));

const isExempt = ({ except_teams = [] }: CompiledRule, teams: readonly string[]): boolean =>
  except_teams.some((name) => teams.some((team) => isSameTeam(name, team)));

/** The rules of a device in these teams. One of its teams is enough to add a rule, or to exempt it from one. */
export function rulesOfTeams(
  policy: Pick<CompiledPolicy, 'teams' | 'rules'>,
  teams: readonly string[],
): CompiledRule[] {
  const added = teams.flatMap((team) => sectionsOfTeam(policy, team)).flatMap(({ rules }) => rules);
  // Two teams that name the same pack give its rules once.
  const distinct = new Map(added.map((rule) => [JSON.stringify(rule), rule]));
  return [...policy.rules, ...distinct.values()].filter((rule) => !isExempt(rule, teams));
}

/** The teams that have a section, then those that are only exempt from a rule. */
export function teamsNamedBy({ teams, rules }: Pick<CompiledPolicy, 'teams' | 'rules'>): string[] {
  const all = [...rules, ...Object.values(teams).flatMap((section) => section.rules)];
  const names = [...Object.keys(teams), ...all.flatMap(({ except_teams = [] }) => except_teams)];
  return [...new Set(names.map((name) => spellingAmong(names, name)))];
}

/** A device of 0.1.0 compares names exactly, so it must hear of its team as the policy spells it. */
export const spellingAmong = (names: readonly string[], team: string): string =>
  names.find((name) => isSameTeam(name, team)) ?? team;
