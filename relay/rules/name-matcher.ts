import {
  canonical,
  expandBraces,
  type GlobList,
  parseWildcard,
  splitGlobs,
  UNKNOWN_PATTERN,
  type Wildcard,
} from '../base/glob.ts';
import { isKnown, UNKNOWN } from '../base/unknown.ts';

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

/** A list that only excludes names includes every other name, and `unknown` in it adds those that cannot be known. */
export function splitNameGlobs(globs: readonly string[]): GlobList {
  const { included, excluded } = splitGlobs(globs);
  const onlyExcludes = excluded.length > 0 && included.every((glob) => glob === UNKNOWN_PATTERN);
  return { included: onlyExcludes ? ['*', ...included] : included, excluded };
}

/**
 * Globs against a name that is not a path, so `*` crosses `/`.
 * Repositories, hosts, tools and actors are compared with `ignoreCase`.
 */
export function createNameMatcher(globs: readonly string[], { ignoreCase = false } = {}): NameMatcher {
  const { included, excluded } = splitNameGlobs(globs);
  const isIncluded = anyOf(included, ignoreCase);
  const isExcluded = excluded.length > 0 ? anyOf(excluded, ignoreCase) : undefined;
  return (name = UNKNOWN) => {
    const spelt = canonical(name, ignoreCase);
    return isIncluded(spelt) && !isExcluded?.(spelt);
  };
}
