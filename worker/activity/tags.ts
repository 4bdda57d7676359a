// The index knows each batch by short hashes of what its calls name. A search opens only the objects that have the
// tags it needs. Two names may share a tag, which costs a needless read and never hides a call.
import { and, type SQL, sql } from 'drizzle-orm';
import { AND_BENEATH } from '../../schema/activity.ts';
import type { CallFilters, StoredCall } from '../../schema/activity-search.ts';
import { toBase64Url } from '../../schema/bytes.ts';
import { endingOfGlob, folderOfGlob, WHOLE_REPOSITORY } from '../../schema/path-search.ts';
import { activityIndex } from '../store/tables.ts';
import { inTeamIfGiven } from '../store/team-sets.ts';
import { IS_ERASED, type ListedBatch } from './listing.ts';

/** A batch with more tags than this is opened by every search. */
const MOST_TAGS = 2000;
export const EVERY_TAG = '*';
/** Deeper paths and longer hosts share the tag of this many of their parts. */
const MOST_PARTS = 12;

const KINDS = ['session', 'repo', 'host', 'path', 'ending', 'whole', 'broad'] as const;
type Kind = (typeof KINDS)[number];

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

const lastStep = (path: string): string => lineage(path).at(-1) ?? path;

/** A search may give only the end of a repository's name. */
const lastName = (repo: string): string => repo.slice(repo.lastIndexOf('/') + 1).toLowerCase();

function domainsOf(host: string): string[] {
  const labels = host.split('.').slice(-MOST_PARTS);
  return labels.map((_, index) => labels.slice(index).join('.'));
}

export function tagsOf(entries: StoredCall[]): string {
  const read = entries.flatMap((entry) => entry.read);
  const changed = entries.flatMap(({ written, deleted }) => [...written, ...deleted]);
  const paths = [...new Set([...read, ...changed])];
  const wholeFolders = [...read.filter((path) => path !== WHOLE_REPOSITORY), ...changed]
    .filter((path) => path.endsWith(AND_BENEATH))
    .map((path) => lastStep(path.slice(0, -AND_BENEATH.length)));
  const names: Record<Kind, string[]> = {
    session: entries.map(({ session }) => session),
    repo: entries.flatMap(({ repo }) => (repo ? lastName(repo) : [])),
    host: entries.flatMap(({ hosts }) => hosts.flatMap(domainsOf)),
    path: paths.flatMap(lineage),
    ending: paths.flatMap((path) => path.match(/\.[^./]+(?=\/|$)/g) ?? []),
    whole: wholeFolders,
    broad: read.filter((path) => path === WHOLE_REPOSITORY),
  };
  const tags = new Set(KINDS.flatMap((kind) => [...new Set(names[kind])].map((name) => tagOf(kind, name))));
  return tags.size > MOST_TAGS ? EVERY_TAG : [...tags].join('');
}

/** A batch can hold a match only if it has one of the tags in each of these lists. */
type NeededTags = string[][];

function neededForPath(path: string, isBroad: boolean): NeededTags {
  const folder = folderOfGlob(path);
  const ending = endingOfGlob(path);
  const holders = lineage(folder).map((holder) => tagOf('whole', holder));
  if (isBroad) holders.push(tagOf('broad', WHOLE_REPOSITORY));
  // A glob such as `**/*.pem` also finds paths outside the repository.
  const own = [
    !path.startsWith('**/') && tagOf('path', lastStep(folder)),
    ending !== undefined && tagOf('ending', ending),
  ];
  return own.filter((tag) => tag !== false).map((tag) => [tag, ...holders]);
}

const tagsNeededFor = ({ session, repo, host, path, broad }: CallFilters): NeededTags => [
  ...(session === undefined ? [] : [[tagOf('session', session)]]),
  ...(repo === undefined ? [] : [[tagOf('repo', lastName(repo))]]),
  ...(host === undefined ? [] : [[tagOf('host', domainsOf(host)[0] ?? host)]]),
  ...(path === undefined ? [] : neededForPath(path, broad === 'true')),
];

function mayMatch(tags: string, needed: NeededTags): boolean {
  const held = new Set(tags.match(/.{4}/g));
  return tags === EVERY_TAG || needed.every((choices) => choices.some((tag) => held.has(tag)));
}

export const batchMayMatch = ({ firstAt, lastAt, tags }: ListedBatch, filters: CallFilters): boolean =>
  lastAt >= (filters.since ?? -Infinity) &&
  firstAt < (filters.until ?? Infinity) &&
  mayMatch(tags, tagsNeededFor(filters));

/** The tags' test, more loosely, of all the batches in a row of the index, with its team. Erased devices' rows fail it. */
export function rowMayMatch(filters: CallFilters): SQL | undefined {
  const needed = tagsNeededFor(filters);
  const has = (tag: string): SQL => sql`instr(batches, ${tag})`;
  const hasEach = and(...needed.map((choices) => sql`(${sql.join(choices.map(has), sql` or `)})`));
  return and(
    inTeamIfGiven(activityIndex.team, filters.team),
    sql`not ${IS_ERASED}`,
    hasEach && sql`(${hasEach} or ${has(EVERY_TAG)})`,
  );
}
