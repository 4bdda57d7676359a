import type { Analysis } from '../analysis.ts';
import { absolute } from '../files.ts';
import { listOf, type SpeltSearch } from '../selection.ts';
import { NAME } from '../value.ts';
import { compilePattern, hasWildcard, markWildcards, unescapePattern } from './pattern.ts';

/** Past these, the rest of a glob's matches are summarised as one path: a huge folder is ordinary work. */
const MOST_MATCHES = 256;
const MOST_NAMES_TRIED = 500_000;
const LONGEST_PATTERN = 4096;

function nameTest(segment: string): (name: string) => boolean {
  const matches = compilePattern(segment);
  return (name) => (segment[0] === '.' || name[0] !== '.') && matches(name);
}

/** For a glob that leads through more folders than a call may list. Rules look for its matches where they need to. */
function searchFor(segments: readonly string[]): SpeltSearch {
  const first = segments.findIndex(hasWildcard);
  const tests = segments.slice(first).filter(Boolean).map(nameTest);
  const depthIfMatched = (relative: string): number => {
    const names = relative.split('/');
    return names.every((name, index) => tests[index]?.(name)) ? names.length : Number.NaN;
  };
  return {
    start: unescapePattern([...segments.slice(0, first), ''].join('/')),
    isAimed: true,
    takes: ({ relative }) => depthIfMatched(relative) === tests.length,
    enters: ({ relative }) => depthIfMatched(relative) < tests.length,
  };
}

/** The paths that a pattern matches, spelt as the shell would. Empty if none does. */
export function expandGlob(pattern: string, cwd: string, analysis: Analysis): string[] {
  if (pattern.length > LONGEST_PATTERN) return [];
  const { files } = analysis;
  const segments = pattern.split('/');
  let paths = [''];
  let isComplete = true;
  for (const [index, segment] of segments.entries()) {
    const separator = index < segments.length - 1 ? '/' : '';
    if (!hasWildcard(segment)) {
      paths = paths.map((path) => path + unescapePattern(segment) + separator);
      continue;
    }
    const matches = nameTest(segment);
    const found: string[] = [];
    for (const folder of paths) {
      const names = analysis.namesTried < MOST_NAMES_TRIED ? files.list(absolute(folder, cwd)) : undefined;
      isComplete &&= names !== undefined;
      for (const name of names ?? []) {
        analysis.namesTried++;
        if (matches(name)) found.push(folder + name + separator);
      }
    }
    paths = found;
  }
  const last = segments.at(-1) ?? '';
  if (!hasWildcard(last)) {
    isComplete &&= paths.length <= MOST_MATCHES;
    paths = paths.slice(0, MOST_MATCHES).filter((path) => {
      const { kind } = files.resolve(absolute(path, cwd));
      return last === '' ? kind === 'directory' : kind !== undefined;
    });
  }
  if (isComplete && paths.length <= MOST_MATCHES) return paths;
  const source = isComplete ? listOf(paths.slice(MOST_MATCHES)) : searchFor(segments);
  return [...paths.slice(0, MOST_MATCHES), files.summaries.tag(markWildcards(pattern, NAME), source)];
}
