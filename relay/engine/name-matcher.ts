import { isKnown, UNKNOWN } from '../effects/step.ts';
import { canonical, expandBraces, parseWildcard, splitGlobs, UNKNOWN_PATTERN, type Wildcard } from './glob.ts';

/** Undefined is a name that cannot be known, which only the pattern `unknown` matches. */
export type NameMatcher = (name: string | undefined) => boolean;

export const wildcardsOf = (glob: string, ignoreCase: boolean): Wildcard[] =>
  expandBraces(canonical(glob, ignoreCase)).map(parseWildcard);

function anyOf(globs: readonly string[], ignoreCase: boolean): (name: string) => boolean {
  const takesUnknown = globs.includes(UNKNOWN_PATTERN);
  const wildcards = globs.filter((glob) => glob !== UNKNOWN_PATTERN).flatMap((glob) => wildcardsOf(glob, ignoreCase));
  const literals = new Set(wildcards.map(({ literal }) => literal));
  const others = wildcards.filter(({ literal }) => literal === undefined);
  return (name) =>
    literals.has(name) ||
    (takesUnknown && !isKnown(name)) ||
    (name !== UNKNOWN && others.some((wildcard) => wildcard.test(name)));
}

/**
 * Globs against a name that is not a path, so `*` crosses `/`. A list of nothing but exclusions matches every other
 * known name. Repositories, hosts, tools and actors are compared with `ignoreCase`.
 */
export function createNameMatcher(globs: readonly string[], { ignoreCase = false } = {}): NameMatcher {
  const { included, excluded } = splitGlobs(globs);
  const isIncluded = anyOf(included.length === 0 && excluded.length > 0 ? ['*'] : included, ignoreCase);
  const isExcluded = excluded.length > 0 ? anyOf(excluded, ignoreCase) : undefined;
  return (name = UNKNOWN) => {
    const spelt = canonical(name, ignoreCase);
    return isIncluded(spelt) && !isExcluded?.(spelt);
  };
}
