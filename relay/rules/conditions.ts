// A whole match: its keys, as match-keys.ts defines them, combined by `any`, `all` and `not`.
import { listed, type Match } from '../../schema/match.ts';
import { lazy } from '../base/lazy.ts';
import { display } from '../base/unknown.ts';
import type { KeyTest, StepContext } from './key-tests.ts';
import { keysOf, MATCH_KEYS, type SubjectKind } from './match-keys.ts';
import { EVERY_STEP, type IndexKey } from './rule-index.ts';

export type MatchTest = (context: StepContext) => boolean;

/** Whether a match has meaning for a kind of subject. One that has none neither holds nor fails, even under `not`. */
export function appliesTo(match: Match, kind: SubjectKind): boolean {
  const applies = (part: Match): boolean => appliesTo(part, kind);
  const isForeign = keysOf(match).some(({ entry }) => entry.subject !== 'either' && entry.subject !== kind);
  const alternatives = [listed(match.any), listed(match.not)].filter((parts) => parts.length > 0);
  return !isForeign && listed(match.all).every(applies) && alternatives.every((parts) => parts.some(applies));
}

/** The match must apply to that kind of subject. Its alternatives that do not are left out. */
export function createMatchTest(match: Match, kind: SubjectKind): MatchTest {
  const testsOf = (parts: Match | Match[] | undefined): MatchTest[] =>
    listed(parts)
      .filter((part) => appliesTo(part, kind))
      .map((part) => lazy(() => createMatchTest(part, kind)))
      .map((test) => (context) => test()(context));
  const [any, not] = [testsOf(match.any), testsOf(match.not)];
  const [tests, slow]: [KeyTest[], KeyTest[]] = [[], []];
  for (const { entry, value } of keysOf(match)) (entry.isSlow ? slow : tests).push(entry.test(value));
  tests.push(...testsOf(match.all));
  if (any.length > 0) tests.push((context) => any.some((test) => test(context)));
  if (not.length > 0) tests.push((context) => !not.some((test) => test(context)));
  tests.push(...slow);
  return (context) => {
    const { explanations } = context;
    const before = explanations.length;
    for (const test of tests) {
      const result = test(context);
      if (typeof result === 'string') explanations.push(display(result));
      else if (!result) {
        if (explanations.length > before) explanations.length = before;
        return false;
      }
    }
    return true;
  };
}

/** Every part of a match must hold, so it is enough to file it under the index keys of one. */
export function indexKeysOfMatch(match: Match): IndexKey[] {
  const [choices, broad]: [IndexKey[][], IndexKey[][]] = [[], []];
  for (const { entry, value } of keysOf(match)) {
    if (entry.index) (entry.index.isBroad ? broad : choices).push(entry.index.ofRule(value));
  }
  if (match.any) choices.push(match.any.flatMap(indexKeysOfMatch));
  choices.push(...listed(match.all).map(indexKeysOfMatch), ...broad);
  return choices.find((keys) => !keys.includes(EVERY_STEP)) ?? [EVERY_STEP];
}

const indexes = Object.values(MATCH_KEYS).flatMap(({ index }) => index ?? []);

export function indexKeysOfStep(context: StepContext): Set<IndexKey> {
  const keys = new Set([EVERY_STEP]);
  for (const index of indexes) index.ofStep(context, keys);
  return keys;
}
