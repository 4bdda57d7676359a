// Which teams the policy names, so that a misspelt or dropped team does not silently go without its rules.

import { inArray, type SQL, sql } from 'drizzle-orm';
import type { Variant } from '../../schema/record.ts';
import type { Release } from '../../schema/release.ts';
import type { Envelope } from '../../schema/signing.ts';
import { type Membership, membershipOf, spellingAmong, teamKey, teamsNamedBy, teamsOf } from '../../schema/team.ts';
import { ApiFailure } from '../errors.ts';
import { oncePer } from '../once-per.ts';
import type { Database, Statement } from './database.ts';
import { currentSerial } from './releases.ts';
import { policyTeams, releases, unlistedTeams } from './tables.ts';
import { eachTeamIn, teamsIn } from './team-sets.ts';

const MAX_TEAMS_IN_MESSAGE = 20;

const rolloutIs = (serial: SQL, state: string): SQL =>
  sql`exists (select 1 from rollouts where rollouts.serial = ${serial} and rollouts.state = ${state})`;

/** The teams of the policies that devices are being given. */
const inForce = sql`(select key from policy_teams where serial = ${currentSerial} and iif(variant = 'stable',
  not ${rolloutIs(currentSerial, 'complete')}, not ${rolloutIs(currentSerial, 'halted')}))`;

/** The teams that the whole fleet's policy has ever named. */
const everSettled = sql`(select key from policy_teams
  where variant = 'stable' or ${rolloutIs(sql`policy_teams.serial`, 'complete')})`;

/** If the policy names no teams and never named this one, a team is only a label, so any name is accepted. */
const isUnknownTeam = (team: SQL): SQL =>
  sql`(${team} is not null and ${team} not in ${inForce} and ${team} not in (select key from unlisted_teams)
    and (exists ${inForce} or ${team} in ${everSettled}))`;

export const holdsUnknownTeam = (stored: SQL): SQL =>
  sql`(${stored} is not null and exists (select 1 from ${eachTeamIn(stored)} as own where ${isUnknownTeam(sql`own.value`)}))`;

/** Goes in the batch that stores the release, after it. It does nothing unless that release was stored. */
export function noteTeams(db: Database, release: Release, { signature }: Envelope): Statement[] {
  const named = (['stable', 'candidate'] as const).flatMap((variant) => {
    const policy = release[variant];
    return policy ? teamsNamedBy(policy).map((name) => [teamKey(name), variant]) : [];
  });
  if (named.length === 0) return [];
  const { serial } = release;
  const isStored = sql`exists (select 1 from ${releases} where serial = ${serial} and signature = ${signature})`;
  return [
    db
      .insert(policyTeams)
      .select(
        sql`select value ->> 0, value ->> 1, ${serial} from json_each(${JSON.stringify(named)}) where ${isStored}`,
      )
      .onConflictDoUpdate({
        target: [policyTeams.key, policyTeams.variant],
        set: { serial: sql`max(serial, excluded.serial)` },
      }),
    // From now on the team has rules to lose, so a release that drops it flags its devices.
    db.delete(unlistedTeams).where(sql`key in (select key from policy_teams where serial = ${serial})`),
  ];
}

export async function listPolicyTeams(db: Database): Promise<string[]> {
  const rows = await db.select({ key: sql<string>`key` }).from(inForce).groupBy(sql`key`).orderBy(sql`key`);
  return rows.map(({ key }) => key);
}

/**
 * Gives the teams of a request, and refuses one that the policy does not name. One that is asked for on purpose is
 * known from then on.
 */
export async function admitTeams(
  db: Database,
  asked: Partial<Membership> & { new_team?: boolean | undefined },
): Promise<string[]> {
  if (asked.team && asked.teams && asked.teams[0] !== asked.team)
    throw new ApiFailure('bad_request', 'team is not the first of teams; give only one of the two');
  const teams = teamsOf(asked);
  const named = teams.length > 0 ? await listPolicyTeams(db) : [];
  const others = teams.filter((key) => !named.includes(key));
  if (others.length === 0) return teams;
  if (asked.new_team) {
    await db
      .insert(unlistedTeams)
      .values(others.map((key) => ({ key })))
      .onConflictDoNothing();
    return teams;
  }
  const known = await db.select().from(unlistedTeams).where(inArray(unlistedTeams.key, others));
  const team = others.find((other) => !known.some(({ key }) => key === other));
  if (named.length === 0 || team === undefined) return teams;
  const more = named.length > MAX_TEAMS_IN_MESSAGE ? ' and more' : '';
  throw new ApiFailure(
    'unknown_team',
    `the policy has no team ${team}, so its devices would get no team's rules. ` +
      `It names ${named.slice(0, MAX_TEAMS_IN_MESSAGE).join(', ')}${more}. ` +
      'If that is meant, add the team to the policy, or give `--new-team` to `holdgate fleet invite` or `move`',
  );
}

/** A release is parsed once, however many devices ask for it. */
const teamsOfRelease = oncePer(({ payload }: Envelope): Record<Variant, string[]> => {
  const { stable, candidate = stable }: Release = JSON.parse(payload);
  return { stable: teamsNamedBy(stable), candidate: teamsNamedBy(candidate) };
});

/** The teams as the device's policy spells them. */
export const teamsAsServed = (stored: string | null, release: Envelope | null, variant: Variant): Membership =>
  membershipOf(teamsIn(stored).map((team) => (release ? spellingAmong(teamsOfRelease(release)[variant], team) : team)));
