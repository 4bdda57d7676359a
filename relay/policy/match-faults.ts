// Finds the parts of a match that can never hold, which would leave a rule silently off.
import { isDeepStrictEqual } from 'node:util';
import { listed, type Match } from '../../schema/match.ts';
import { appliesTo } from '../rules/conditions.ts';
import { keysOf } from '../rules/match-keys.ts';
import type { KeyPath } from './read-document.ts';

export interface Fault {
  path: KeyPath;
  message: string;
}

function* nestedIn(match: Match, path: KeyPath): Generator<[key: string, part: Match, path: KeyPath]> {
  for (const key of ['any', 'all', 'not', 'after'] as const) {
    for (const [index, part] of listed(match[key]).entries()) {
      yield [key, part, Array.isArray(match[key]) ? [...path, key, index] : [...path, key]];
    }
  }
}

/** Mistakes that keep a policy from loading. */
export function* matchFaults(match: Match, path: KeyPath): Generator<Fault> {
  if (!appliesTo(match, 'call') && !appliesTo(match, 'prompt')) {
    return yield { path, message: 'This asks for a prompt and a tool call at once, which never happens. Use "any".' };
  }
  for (const { key, entry, value } of keysOf(match)) {
    for (const [message, ...within] of entry.faults?.(value) ?? []) yield { path: [...path, key, ...within], message };
  }
  for (const [, part, inner] of nestedIn(match, path)) yield* matchFaults(part, inner);
}

/** Why two matches cannot hold for the same step, judged by their own keys. */
const clashOf = (first: Match, second: Match): string | undefined =>
  keysOf(first)
    .map(({ entry, value }) => entry.clash?.(value, second))
    .find(Boolean);

const conjuncts = (match: Match): Match[] => [match, ...listed(match.all).flatMap(conjuncts)];

/**
 * How much comparing is left for one policy, in characters of the matches compared. It grows with the square of their
 * number, and a hook waits while a repository's policy is compiled.
 */
export const comparisonBudget = (): { left: number } => ({ left: 2_000_000 });
export type Budget = ReturnType<typeof comparisonBudget>;

const MAX_COMPARED = 20;

function contradictionIn(parts: readonly Match[], budget: Budget): string | undefined {
  if (budget.left < 0) return undefined;
  const size = JSON.stringify(parts.map(({ any, all, ...own }) => own)).length;
  budget.left -= size * Math.max(parts.length, size / 100);
  if (budget.left < 0) return undefined;
  const isRequired = ([key, value]: [string, unknown]): boolean =>
    parts.some((part) => isDeepStrictEqual(listed(part[key as keyof Match]), listed(value)));
  if (parts.flatMap(({ not }) => listed(not)).some((denied) => Object.entries(denied).every(isRequired)))
    return 'Its "not" rules out what it requires.';
  return parts.flatMap((first) => parts.map((second) => clashOf(first, second))).find(Boolean);
}

/** Mistakes with which a policy in force still loads. `around` has the matches that must hold together with this one. */
export function* deadMatches(
  match: Match,
  path: KeyPath,
  budget: Budget,
  around: readonly Match[] = [],
): Generator<Fault> {
  for (const { key, entry, value } of keysOf(match)) {
    for (const message of entry.deadParts?.(value) ?? []) yield { path: [...path, key], message };
  }
  const held = [...new Set([...around, ...conjuncts(match)])].slice(-MAX_COMPARED);
  const contradiction = !around.includes(match) && contradictionIn(held, budget);
  if (contradiction) return yield { path, message: `This can never match. ${contradiction}` };
  for (const [key, part, inner] of nestedIn(match, path))
    yield* deadMatches(part, inner, budget, key === 'not' || key === 'after' ? [] : held);
}
