import { isDeepStrictEqual } from 'node:util';
import type { Ops } from '../../schema/ops.ts';
import type { Fault } from './match-faults.ts';
import { quoted } from './problems.ts';
import type { KeyPath } from './read-document.ts';

type Settings = Record<string, unknown>;

function isNoLooser(key: string, shared: unknown, team: unknown): boolean {
  if (key === 'enabled') return team !== false;
  if (key === 'mode') return team !== 'observe' || shared === 'observe';
  if (key === 'strict') return team === true || shared !== true;
  return isDeepStrictEqual(shared, team);
}

/** A team's settings replace those that everybody has, so they must be the same or stricter. */
export function* teamOpFaults(everybody: Ops, team: Ops, at: KeyPath): Generator<Fault> {
  for (const [name, own = {}] of Object.entries(team) as [string, Settings | undefined][]) {
    const shared = (everybody as Record<string, Settings | undefined>)[name];
    if (!shared || shared.enabled === false) continue;
    const differing = Object.keys({ ...shared, ...own }).filter((key) => !isNoLooser(key, shared[key], own[key]));
    if (differing.length === 0) continue;
    yield {
      path: [...at, name],
      message:
        `Everybody has ${quoted(name)}, and a team can only tighten it, with "mode: enforce" or "strict: true". ` +
        `Give ${differing.map((key) => quoted(key)).join(', ')} as everybody has it.`,
    };
  }
}
