import type { Analysis } from '../analysis.ts';
import { absolute } from '../files.ts';
import { NAME } from '../value.ts';
import { compilePattern, hasWildcard, markWildcards, unescapePattern } from './pattern.ts';

/** Past these, the rest of a glob's matches are one partly known path: a huge folder is ordinary work. */
const MOST_MATCHES = 256;
const MOST_NAMES_TRIED = 500_000;
const LONGEST_PATTERN = 4096;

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
    const matches = compilePattern(segment);
    const showsHidden = segment[0] === '.';
    const found: string[] = [];
    for (const folder of paths) {
      const names = analysis.namesTried < MOST_NAMES_TRIED ? files.list(absolute(folder, cwd)) : undefined;
      isComplete &&= names !== undefined;
      for (const name of names ?? []) {
        if (found.length === MOST_MATCHES) {
          isComplete = false;
          break;
        }
        analysis.namesTried++;
        if ((showsHidden || name[0] !== '.') && matches(name)) found.push(folder + name + separator);
      }
    }
    paths = found;
  }
  const last = segments.at(-1) ?? '';
  if (!hasWildcard(last)) {
    paths = paths.filter((path) => {
      const { kind } = files.resolve(absolute(path, cwd));
      return last === '' ? kind === 'directory' : kind !== undefined;
    });
  }
  return isComplete ? paths : [...paths, markWildcards(pattern, NAME)];
}
