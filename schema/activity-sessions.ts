// A search's calls as people read them: grouped by session, with what each did in a few words.
import { EFFECT_LISTS } from './activity.ts';
import { type CallFilters, type StoredCall, touchesFound } from './activity-search.ts';

type EffectList = (typeof EFFECT_LISTS)[number];
export type EffectLists = Record<EffectList, string[]>;

const EFFECT_VERBS: Record<EffectList, string> = {
  programs: 'run',
  read: 'read',
  written: 'write',
  deleted: 'delete',
  hosts: 'fetch',
};

/** The calls of one session that matched. Its lists hold what `effectsShown` gives for them. */
export interface FoundSession
  extends Pick<StoredCall, 'device' | 'hostname' | 'owner' | 'owner_verified' | 'teams' | 'session' | 'agent' | 'repo'>,
    EffectLists {
  first_ts: string;
  last_ts: string;
  calls: number;
  /** Those of the calls that Holdgate denied, and that therefore touched nothing. */
  denied: number;
}

const listsOf = (items: (list: EffectList) => string[]): EffectLists =>
  Object.fromEntries(EFFECT_LISTS.map((list) => [list, [...new Set(items(list))]])) as EffectLists;

/** What the search asked about, or everything when it named neither a path nor a host. */
export function effectsShown(call: StoredCall, filters: CallFilters): EffectLists {
  if (filters.path === undefined && filters.host === undefined) return listsOf((list) => call[list]);
  const touches = touchesFound(call, filters);
  return listsOf((list) => touches.filter(([effect]) => effect === list).map(([, item]) => item));
}

/** Devices choose the ids of sessions, so two devices' are never taken for one. */
export const sessionKeyOf = ({ device, session }: StoredCall): string => `${device} ${session}`;

/** The latest first. */
export function sessionsOf(found: StoredCall[], filters: CallFilters): FoundSession[] {
  const latestFirst = found.toSorted((a, b) => Date.parse(b.ts) - Date.parse(a.ts));
  return [...Map.groupBy(latestFirst, sessionKeyOf).values()].map((calls) => {
    const { device, hostname, owner, owner_verified, teams, session, agent, repo, ts } = calls[0] as StoredCall;
    const effects = calls.map((call) => effectsShown(call, filters));
    return {
      ...{ device, hostname, owner, owner_verified, teams, session, agent, repo },
      ...{ first_ts: calls.at(-1)?.ts ?? ts, last_ts: ts },
      ...{ calls: calls.length, denied: calls.filter(({ verdict }) => verdict === 'denied').length },
      ...listsOf((list) => effects.flatMap((lists) => lists[list])),
    };
  });
}

/** Each list that has anything, with up to `most` of its items and the number of the others. */
export const briefEffects = (effects: EffectLists, most: number): { verb: string; items: string[]; more: number }[] =>
  EFFECT_LISTS.filter((list) => effects[list].length > 0).map((list) => ({
    verb: EFFECT_VERBS[list],
    items: effects[list].slice(0, most),
    more: Math.max(0, effects[list].length - most),
  }));
