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

type Teams = Pick<CompiledPolicy, 'teams'>;

/** What a policy adds for a team. A release that was signed by 0.1.0 can hold one team under several spellings. */
export const sectionsOfTeam = ({ teams }: Teams, team: string | null | undefined): CompiledPolicy['teams'][string][] =>
  Object.entries(teams).flatMap(([name, section]) => (isSameTeam(name, team) ? [section] : []));

export const isExempt = ({ except_teams = [] }: CompiledRule, team: string | null | undefined): boolean =>
  except_teams.some((name) => isSameTeam(name, team));

/** The teams that have a section, then those that are only exempt from a rule. */
export function teamsNamedBy({ teams, rules }: Pick<CompiledPolicy, 'teams' | 'rules'>): string[] {
  const all = [...rules, ...Object.values(teams).flatMap((section) => section.rules)];
  const names = [...Object.keys(teams), ...all.flatMap(({ except_teams = [] }) => except_teams)];
  return [...new Set(names.map((name) => spellingAmong(names, name)))];
}

/** A device of 0.1.0 compares names exactly, so it must hear of its team as the policy spells it. */
export const spellingAmong = (names: readonly string[], team: string): string =>
  names.find((name) => isSameTeam(name, team)) ?? team;
