import { canonical, expandBraces, GlobError, parseWildcard, type Wildcard } from './glob.ts';

export const ANCHORS = ['.', '/', '~', '$TMPDIR', '$HOLDGATE_HOME', '$AGENT_HOME'] as const;
export type Anchor = (typeof ANCHORS)[number];

/** `**`: any number of folders, or none. */
export const ANY_DEPTH = '**';
export type Segment = Wildcard | typeof ANY_DEPTH;

export interface PathGlob {
  anchor: Anchor;
  segments: readonly Segment[];
  /** The names that it starts with, up to its first wildcard. */
  fixed: readonly string[];
}

function parseOne(glob: string, ignoreCase: boolean): PathGlob {
  const [first = '', ...rest] = glob.split('/');
  if (glob === '') throw new GlobError('it is empty');
  const named = first === '' ? '/' : ANCHORS.find((anchor) => anchor === first);
  if (!named && /^[$~]/.test(first)) {
    throw new GlobError(`a glob can start from ${ANCHORS.slice(1).join(', ')} or the project, but not from ${first}`);
  }
  const names = named ? rest : [first, ...rest];
  if (names.includes('..')) throw new GlobError('".." is not allowed; start it with "~/" or "/"');
  if (glob !== '/' && glob.endsWith('/')) names.push(ANY_DEPTH);
  const segments = names
    .filter((name) => name !== '' && name !== '.')
    .filter((name, index, all) => name !== ANY_DEPTH || all[index - 1] !== ANY_DEPTH)
    .map((name) => {
      if (name === ANY_DEPTH) return ANY_DEPTH;
      if (/(?<!\\)\*\*/.test(name)) throw new GlobError('"**" must stand alone between slashes, as in "**/*.pem"');
      return parseWildcard(canonical(name, ignoreCase));
    });
  return { anchor: named ?? '.', segments, fixed: fixedNames(segments) };
}

export const parsePathGlob = (glob: string, ignoreCase: boolean): PathGlob[] =>
  expandBraces(glob).map((each) => parseOne(each, ignoreCase));

/** Whether the names from `start` on are what the segments describe. As with `*`, only the latest `**` is retried. */
export function matchSegments(segments: readonly Segment[], names: readonly string[], start: number): boolean {
  let next = 0;
  let at = start;
  let afterDepth = -1;
  let retryAt = 0;
  while (at < names.length) {
    const segment = segments[next];
    if (segment === ANY_DEPTH) {
      afterDepth = ++next;
      retryAt = at;
      if (next === segments.length) return true;
    } else if (segment?.test(names[at] as string)) {
      next++;
      at++;
    } else if (afterDepth < 0) {
      return false;
    } else {
      next = afterDepth;
      at = ++retryAt;
    }
  }
  return next === segments.length || (next === segments.length - 1 && segments[next] === ANY_DEPTH);
}

function fixedNames(segments: readonly Segment[]): string[] {
  const names: string[] = [];
  for (const segment of segments) {
    if (segment === ANY_DEPTH || segment.literal === undefined) break;
    names.push(segment.literal);
  }
  return names;
}
