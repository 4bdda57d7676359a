// The list under "Needs attention" on the Overview. What waits for a decision comes first.

import type { DeviceProblem } from '../../schema/api.ts';
import { readArchiveStatus } from '../archive/status.ts';
import type { Scope } from '../auth.ts';
import { countProblems } from '../store/devices.ts';
import { type Evicted, recentEvictions } from '../store/evictions.ts';
import { countPendingExceptions } from '../store/exceptions.ts';
import { countWaitingProposals } from '../store/proposals.ts';
import { countOpenReports } from '../store/reports.ts';
import { summariseRoster } from '../store/roster.ts';
import { withQuery } from './links.ts';
import { PROBLEMS } from './parts/devices.tsx';
import type { Tone } from './parts/text.tsx';
import type { Published } from './published.ts';
import { plural } from './words.ts';

export const WAITING_PROPOSALS = '/policy/proposals?state=waiting';

export interface Concern {
  tone: Tone;
  text: string;
  /** A concern that counts something links only to a list of exactly those rows. */
  href?: string;
}

function aboutPolicy({ serial, rollout, policy }: Published): Concern[] {
  const concerns: Concern[] = [];
  const add = (tone: Tone, text: string): number => concerns.push({ tone, text, href: '/policy' });
  if (rollout?.state === 'halted') add('bad', `The rollout of release ${serial} was halted`);
  if (rollout?.state === 'running' && rollout.evidence?.finding) {
    add('warn', `The candidate of release ${serial} is doing worse than stable`);
  }
  if (policy.mode === 'observe') add('warn', 'The policy is in observe mode');
  return concerns;
}

/** The records that it counts are gone, so it has no link. */
function aboutStorage({ records, device }: Evicted): Concern {
  const lost = records > 0 ? plural(records, 'record') : 'old totals and releases';
  return {
    tone: 'bad',
    text: `The database filled up this week: ${lost} deleted early${device ? `, ${device.hostname} losing the most` : ''}`,
  };
}

export async function findConcerns(
  scope: Scope,
  team: string | undefined,
  newest: Published | undefined,
): Promise<Concern[]> {
  const { db, now } = scope;
  const archive = await readArchiveStatus(scope);
  const [reported, waiting, problems, { missing }, evicted, proposed] = await Promise.all([
    countOpenReports(db, team),
    countPendingExceptions(db, now, team),
    countProblems(db, team, now),
    // Someone with no device is in no team.
    team === undefined ? summariseRoster(db) : { missing: 0 },
    recentEvictions(db, now, team),
    countWaitingProposals(db),
  ]);
  const counted = (count: number, concern: Concern): Concern[] => (count > 0 ? [concern] : []);
  return [
    ...counted(proposed, {
      tone: 'info',
      text: `${plural(proposed, 'proposal')} waiting for signers`,
      href: WAITING_PROPOSALS,
    }),
    ...counted(waiting, {
      tone: 'info',
      text: `${plural(waiting, 'exception')} waiting for a decision`,
      href: withQuery('/exceptions', { team }),
    }),
    ...counted(reported, {
      tone: 'info',
      text: `${plural(reported, 'report')} of a wrong refusal waiting for an answer`,
      href: withQuery('/reports', { team }),
    }),
    ...(newest ? aboutPolicy(newest) : []),
    ...(archive?.error ? [{ tone: 'bad' as const, text: `The archive is failing: ${archive.error}` }] : []),
    ...(evicted ? [aboutStorage(evicted)] : []),
    ...Object.entries(PROBLEMS).flatMap(([problem, { tone, fleet }]) => {
      const count = problems[problem as DeviceProblem];
      return counted(count, {
        tone,
        text: `${plural(count, 'device')} ${fleet}`,
        href: withQuery('/devices', { problem, team }),
      });
    }),
    ...counted(missing, {
      tone: 'warn',
      text: `${plural(missing, 'person', 'people')} on the roster with no device`,
      href: '/devices/missing',
    }),
  ];
}
