// The index knows each batch by short hashes of what its calls name. A search opens only the objects that have the
// tags it needs. Two names may share a tag, which costs a needless read and never hides a call.
import { and, type SQL, sql } from 'drizzle-orm';
import { type ActivityEntry, AND_BENEATH, PATH_LISTS } from '../../schema/activity.ts';
import type { CallFilters } from '../../schema/activity-search.ts';
import { toBase64Url } from '../../schema/bytes.ts';
import { endingOfGlob, folderOfGlob } from '../../schema/path-search.ts';

/** A batch with more tags than this is opened by every search. */
const MOST_TAGS = 2000;
const EVERY_TAG = '*';
/** Deeper paths and longer hosts share the tag of this many of their parts. */
const MOST_PARTS = 12;

type Kind = 'session' | 'repo' | 'host' | 'path' | 'whole' | 'ending';

/** Three bytes of FNV-1a, as four characters that need no escape in JSON or SQL. */
function tagOf(kind: Kind, name: string): string {
  let hash = 0x811c9dc5;
  for (const character of `${kind} ${name}`) hash = Math.imul(hash ^ (character.codePointAt(0) ?? 0), 0x01000193);
  return toBase64Url(Uint8Array.of(hash >>> 24, hash >>> 16, (hash >>> 8) ^ hash));
}

/** The path's root, each folder on the way, and the path itself. */
function lineage(path: string): string[] {
  const parts = path.split('/').slice(0, MOST_PARTS);
  const steps = parts.map((_, index) => parts.slice(0, index + 1).join('/') || '/');
  return /^[/~]/.test(path) ? steps : ['.', ...steps];
}

const tagOfPath = (kind: Kind, path: string): string => tagOf(kind, lineage(path).at(-1) ?? path);

function domainsOf(host: string): string[] {
  const labels = host.split('.').slice(-MOST_PARTS);
  return labels.map((_, index) => labels.slice(index).join('.'));
}

export function tagsOf(entries: ActivityEntry[]): string {
  const paths = [...new Set(entries.flatMap((entry) => PATH_LISTS.flatMap((list) => entry[list] ?? [])))];
  const tagged = (kind: Kind, names: string[]): string[] => [...new Set(names)].map((name) => tagOf(kind, name));
  const wholeFolders = paths.filter((path) => path.endsWith(AND_BENEATH));
  const tags = new Set([
    ...tagged(
      'session',
      entries.map(({ session }) => session),
    ),
    ...tagged(
      'repo',
      entries.flatMap(({ repo }) => repo?.toLowerCase() ?? []),
    ),
    ...tagged(
      'host',
      entries.flatMap(({ hosts = [] }) => hosts.flatMap(domainsOf)),
    ),
    ...tagged('path', paths.flatMap(lineage)),
    ...tagged(
      'ending',
      paths.flatMap((path) => path.match(/\.[^./]+(?=\/|$)/g) ?? []),
    ),
    ...wholeFolders.map((path) => tagOfPath('whole', path.slice(0, -AND_BENEATH.length))),
  ]);
  return tags.size > MOST_TAGS ? EVERY_TAG : [...tags].join('');
}

/** A batch can hold a match only if it has one of the tags in each of these lists. */
export type NeededTags = string[][];

function neededForPath(path: string): NeededTags {
  const folder = folderOfGlob(path);
  const ending = endingOfGlob(path);
  const holders = lineage(folder).map((holder) => tagOf('whole', holder));
  // A glob such as `**/*.pem` also finds paths outside the repository.
  const own = [!path.startsWith('**/') && tagOfPath('path', folder), ending !== undefined && tagOf('ending', ending)];
  return own.filter((tag) => tag !== false).map((tag) => [tag, ...holders]);
}

export const tagsNeededFor = ({ session, repo, host, path }: CallFilters): NeededTags => [
  ...(session === undefined ? [] : [[tagOf('session', session)]]),
  ...(repo === undefined ? [] : [[tagOf('repo', repo)]]),
  ...(host === undefined ? [] : [[tagOf('host', domainsOf(host)[0] ?? host)]]),
  ...(path === undefined ? [] : neededForPath(path)),
];

export function mayMatch(tags: string, needed: NeededTags): boolean {
  const held = new Set(tags.match(/.{4}/g));
  return tags === EVERY_TAG || needed.every((choices) => choices.some((tag) => held.has(tag)));
}

/** The same test, more loosely, of all the batches in a row of the index. */
export function rowMayMatch(needed: NeededTags): SQL {
  const has = (tag: string): SQL => sql`instr(batches, ${tag})`;
  const hasEach = and(...needed.map((choices) => sql`(${sql.join(choices.map(has), sql` or `)})`));
  return hasEach ? sql`(${hasEach} or ${has(EVERY_TAG)})` : sql`true`;
}
