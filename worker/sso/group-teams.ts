// Which teams a person's groups put their devices in. A group does so only if a setting names it.
import * as v from 'valibot';
import type { Person } from '../../schema/access.ts';
import { TeamName } from '../../schema/common.ts';
import { teamKey } from '../../schema/team.ts';
import { memberKey } from './roles.ts';

/** Pairs of a group, in the form that `memberKey` gives, and a team's key. */
export type GroupTeams = [group: string, team: string][];

const HINT = 'Expected TEAM=GROUP pairs, apart by semicolons or on lines of their own';

/** A group's name can hold commas and equals signs, as in `CN=sre,OU=groups`, and a team's cannot. */
export const GroupTeams = v.pipe(
  v.string(),
  v.transform((list) => list.split(/[;\r\n]/).filter((pair) => pair.trim())),
  v.mapItems((pair) => pair.split(/=(.*)/, 2).map((part) => part.trim())),
  v.everyItem(([team, group]) => v.is(TeamName, team) && Boolean(group), HINT),
  // Pairs that were typed with commas between them would be read as one group that nobody is in.
  v.everyItem(([, group = '']) => !group.includes('=') || /^(cn|ou|uid) *=/i.test(group), HINT),
  v.mapItems(([team = '', group = '']): GroupTeams[number] => [
    memberKey('group', group.replace(/^group *: */i, '')),
    teamKey(team),
  ]),
);

/** In the order of the setting. */
export function teamsOfGroups({ groups }: Person, mapping: GroupTeams): string[] {
  const own = new Set(groups.map((group) => memberKey('group', group)));
  return [...new Set(mapping.flatMap(([group, team]) => (own.has(group) ? [team] : [])))];
}
