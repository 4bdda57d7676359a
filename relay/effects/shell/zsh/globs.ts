// zsh's globs: `**/`, groups such as `(a|b)` and qualifiers such as `(.N)`, made of plain globs.
import type { Context } from '../../analysis.ts';
import { absolute } from '../../files.ts';
import { baseName, FOUND, hasMark } from '../../value.ts';
import { expandGlob } from '../glob.ts';
import { compilePattern, hasWildcard, markWildcards, unescapePattern } from '../pattern.ts';
import { withModifiers } from './expansions.ts';
import { hasOption } from './options.ts';

/** These stand in a pattern for the brackets and bars that are not quoted. */
const [OPEN, BAR, CLOSE] = ['\ue0f0', '\ue0f1', '\ue0f2'];
const GROUP = new RegExp(`${OPEN}([^${OPEN}${CLOSE}]*)${CLOSE}`);
const QUALIFIERS = new RegExp(`${OPEN}(?:#q)?([^${OPEN}${BAR}${CLOSE}]*)${CLOSE}$`);
const MOST_FOLDER_LEVELS = 12;
const KINDS = new Map(Object.entries({ '.': 'file', '/': 'directory', '@': 'symlink' }));

export const groupPattern = (written: string): string =>
  written[0] === '<' ? '[0-9]*' : written.replaceAll('(', OPEN).replaceAll('|', BAR).replaceAll(')', CLOSE);
export const hasGroup = (pattern: string): boolean => pattern.includes(OPEN);

function alternatives(pattern: string, { analysis }: Context): string[] {
  const patterns = [pattern];
  // The loop reaches what it appends.
  for (const each of patterns) {
    analysis.spend('words', 1);
    analysis.spend('expansion', each.length);
    for (const choice of GROUP.exec(each)?.[1]?.split(BAR) ?? [])
      patterns.push(each.replace(GROUP, () => (choice[0] === '#' ? '' : choice)));
  }
  return patterns.filter((each) => !GROUP.test(each));
}

function atEveryDepth(pattern: string, { scope, analysis }: Context): string[] {
  const found = /(?<=^|\/)\*{2,3}\//.exec(pattern);
  if (!found) return [pattern];
  const rest = pattern.slice(found.index + found[0].length).replace(/\*{2,3}\//g, '');
  const patterns: string[] = [];
  let folder = pattern.slice(0, found.index);
  for (let level = 0; level < MOST_FOLDER_LEVELS; level++) {
    patterns.push(folder + rest);
    folder += '*/';
    if (!expandGlob(folder, scope.cwd, analysis).some((path) => !hasMark(path))) break;
  }
  return patterns;
}

function pathsOf(pattern: string, showsHidden: boolean, context: Context): string[] {
  const { scope, analysis } = context;
  const start = pattern.lastIndexOf('/') + 1;
  const [folder, name] = [pattern.slice(0, start), pattern.slice(start)];
  const [wanted = '', ...excluded] = hasOption(scope, 'extendedglob') ? name.replace(/^\^/, '*~').split('~') : [name];
  const paths = expandGlob(folder + wanted, scope.cwd, analysis);
  if (showsHidden && wanted[0] !== '.' && hasWildcard(wanted)) {
    const matches = compilePattern(wanted);
    paths.push(...expandGlob(`${folder}.*`, scope.cwd, analysis).filter((path) => matches(baseName(path))));
  }
  const exclusions = excluded.map(compilePattern);
  return paths.filter((path) => !exclusions.some((matches) => matches(baseName(path))));
}

/** Qualifiers that choose by time, size or position are passed over, which errs towards more files. */
export function expandZshGlob(written: string, context: Context): { paths: string[]; allOf: string | undefined } {
  const { scope, analysis } = context;
  const qualifiers = QUALIFIERS.exec(written)?.[1] ?? '';
  const pattern = written.replace(QUALIFIERS, '');
  if (/(?:^|[^a-z])(?:e\W|\+[a-z_])/.test(qualifiers)) analysis.open(`(${qualifiers})`, scope).step.opaque = 'code';
  const [letters = ''] = qualifiers.split(':', 1);
  const kind = /[,^-]/.test(letters.replace(/[+-]\d+|\[.*\]/g, ''))
    ? undefined
    : KINDS.get(/[./@]/.exec(letters)?.[0] ?? '');
  const showsHidden = letters.includes('D') || hasOption(scope, 'globdots') || hasOption(scope, 'dotglob');
  const patterns = alternatives(pattern, context);
  const found = scope.elsewhere
    ? []
    : patterns.flatMap((each) => atEveryDepth(each, context)).flatMap((each) => pathsOf(each, showsHidden, context));
  const paths = [...new Set(found)]
    .filter((path) => !kind || hasMark(path) || analysis.files.resolve(absolute(path, scope.cwd), false).kind === kind)
    .sort()
    .map((path) => withModifiers(path, qualifiers.slice(letters.length), context));
  const whole = /^[ND]*$/.test(qualifiers) ? /^((?:[^*?[]*\/)?)(?:\*\*\/)?\*$/.exec(pattern) : null;
  const allOf = whole && !hasGroup(pattern) ? `${unescapePattern(whole[1] ?? '')}.` : undefined;
  if (paths.length > 0 || (letters.includes('N') && !hasMark(pattern))) return { paths, allOf };
  // An earlier step may make what matches, so the pattern itself is judged.
  return {
    paths: patterns.map((each) =>
      each.includes('**/') ? markWildcards(each.replace(/\*{2,3}\//g, ''), FOUND) : unescapePattern(each),
    ),
    allOf,
  };
}
