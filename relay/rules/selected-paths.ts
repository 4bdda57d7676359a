// Looks among the paths behind a summary for one that a rule names. The rule's globs steer the search, so a rule on
// `migrations/**` costs one look into that folder, however large the tree around it is.
import { canonical } from '../base/glob.ts';
import { ANY_DEPTH, type PathGlob } from '../base/path-glob.ts';
import { isWithin, pathNames } from '../base/paths.ts';
import { Files } from '../effects/files.ts';
import type { FoundEntry, PathEffect, Search, Selection } from '../effects/step.ts';
import { plainUnknowns } from '../effects/value.ts';
import type { World } from '../effects/world.ts';
import { foldersOf } from './place.ts';

/** Of one call, for the globs that name a folder and again for those that match anywhere. */
const MOST_LISTED = 250_000;
const MOST_VISITS = 4_000_000;
/** An entry outside the project counts as this many against the limits for globs that match anywhere. */
const OUTSIDE_COST = 50;
/** A `**` in the middle of a glob does not lead into these. */
const isBulk = (name: string): boolean => name === 'node_modules' || name === '.git';

/** A place in a glob. Without a `next`, it is the glob's end. */
interface Position {
  segment?: typeof ANY_DEPTH | { test(name: string): boolean };
  next?: Position;
  namesFolder: boolean;
}

type Listing = ReadonlyMap<string, FoundEntry['kind']>;

/** What one call has looked at. */
interface Looks {
  files: Files;
  listings: Map<string, Listing>;
  groups: WeakMap<Selection, Map<string, string[]>>;
  spent: Record<'named' | 'anywhere', { listed: number; visits: number }>;
}

const looksByWorld = new WeakMap<World, Looks>();

function looksOf(world: World): Looks {
  const looks = looksByWorld.get(world) ?? {
    files: new Files(world, () => undefined),
    listings: new Map(),
    groups: new WeakMap(),
    spent: { named: { listed: 0, visits: 0 }, anywhere: { listed: 0, visits: 0 } },
  };
  looksByWorld.set(world, looks);
  return looks;
}

function listingOf(folder: string, world: World): Listing {
  const { disk } = world;
  const { listings } = looksOf(world);
  const listing =
    listings.get(folder) ??
    disk.entries?.(folder) ??
    new Map(disk.list(folder).map((name) => [name, disk.kind(`${folder}/${name}`)]));
  listings.set(folder, listing);
  return listing;
}

function addPosition(position: Position | undefined, positions: Set<Position>): void {
  if (!position) return;
  positions.add(position);
  if (position.segment === ANY_DEPTH) addPosition(position.next, positions);
}

/** Each glob as it reads from the root of the disk, as spelt and with the links in its fixed part resolved. */
function startsOf(globs: readonly PathGlob[], world: World): Set<Position> {
  const positions = new Set<Position>();
  for (const { anchor, segments, fixed } of globs) {
    const namesFolder = segments[0] !== ANY_DEPTH || anchor.endsWith('_HOME');
    for (const folder of foldersOf(anchor, world)) {
      const spelt = [folder, ...fixed].join('/');
      for (const path of new Set([spelt, looksOf(world).files.resolve(spelt).real])) {
        const names = pathNames(canonical(path, world.caseInsensitive));
        const all = [
          ...names.map((own) => ({ test: (name: string) => name === own })),
          ...segments.slice(fixed.length),
        ];
        const end: Position = { namesFolder };
        addPosition(
          all.reduceRight<Position>((next, segment) => ({ segment, next, namesFolder }), end),
          positions,
        );
      }
    }
  }
  return positions;
}

function advance(positions: Iterable<Position>, name: string, skipsBulk = false): Set<Position> {
  const reached = new Set<Position>();
  for (const position of positions) {
    const { segment, next } = position;
    if (segment !== ANY_DEPTH) addPosition(segment?.test(name) ? next : undefined, reached);
    else if (!skipsBulk || !isBulk(name) || !next?.next) addPosition(position, reached);
  }
  return reached;
}

/** Whether a name in a folder at these positions ends one of the globs. */
function endTest(positions: ReadonlySet<Position>): (name: string) => boolean {
  const last = [...positions].filter(
    ({ next }) => next && (!next.next || (next.segment === ANY_DEPTH && !next.next.next)),
  );
  return (name) =>
    last.some(({ segment, next }) => (segment === ANY_DEPTH ? !next?.next : (segment?.test(name) ?? false)));
}

export interface Question {
  effect: PathEffect;
  selection: Selection;
  globs: readonly PathGlob[];
  /** Whether all that is beneath a folder is excluded. */
  skips(folder: string): boolean;
  /** The rule's own test, which has the last word on each candidate. */
  holds(member: PathEffect): boolean;
}

function groupByFolder(paths: readonly string[]): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const path of paths) {
    const cut = path.lastIndexOf('/');
    const [folder, name] = [path.slice(0, Math.max(cut, 0)), path.slice(cut + 1)];
    if (!groups.get(folder)?.push(name)) groups.set(folder, [name]);
  }
  return groups;
}

/** The effect on one of the selection's paths for which the rule holds. */
export function findSelected(
  { effect, selection, globs, skips, holds }: Question,
  world: World,
): PathEffect | undefined {
  const looks = looksOf(world);
  const spell = (name: string): string => canonical(name, world.caseInsensitive);
  const starts = startsOf(globs, world);
  const positionsAt = (folder: string): Set<Position> =>
    pathNames(spell(folder)).reduce((positions, name) => advance(positions, name), starts);
  const followsLinks = effect.access !== 'delete';
  /** These can match although their own names do not. */
  const leadsOn = (kind: FoundEntry['kind']): boolean =>
    kind === 'directory' ? selection.takesFolders : kind === 'symlink' && followsLinks;

  function judge(path: string, kind: FoundEntry['kind']): PathEffect | undefined {
    const real = plainUnknowns(looks.files.resolve(path, followsLinks).real);
    const recursive = kind === 'directory' && selection.takesFolders;
    const member = { ...effect, path: plainUnknowns(path), real, recursive, someEntries: false, among: undefined };
    return holds(member) ? member : undefined;
  }

  function inList(paths: () => readonly string[]): PathEffect | undefined {
    const groups = looks.groups.get(selection) ?? groupByFolder(paths());
    looks.groups.set(selection, groups);
    for (const [folder, names] of groups) {
      const { real } = looks.files.resolve(folder || '/');
      const ends = endTest(new Set([...positionsAt(folder), ...(real === folder ? [] : positionsAt(real))]));
      const listing = listingOf(real, world);
      const isSkipped = skips(real);
      for (const name of names) {
        const kind = listing.get(name);
        const found = (leadsOn(kind) || (!isSkipped && ends(spell(name)))) && judge(`${folder}/${name}`, kind);
        if (found) return found;
      }
    }
    return undefined;
  }

  function inSearch(root: string, search: Search): PathEffect | undefined {
    // Like `grep -r KEY .` and `prettier --write .`, a sweep of everything is not aimed at secrets or settings.
    if (!search.isAimed && (effect.access === 'read' || effect.kind === 'metadata')) return undefined;
    const skipsHidden = !search.isAimed && (effect.access === 'write' || effect.kind === 'move');
    const first = new Set([...positionsAt(root)].filter(({ namesFolder }) => namesFolder || !search.onlyWhereNamed));
    const queue = [{ folder: root, prefix: '', positions: first }];
    for (const { folder, prefix, positions } of queue) {
      const open = [...positions].filter(({ next }) => next);
      if (open.length === 0 || skips(folder)) continue;
      const isNamed = open.some(({ namesFolder }) => namesFolder);
      const spent = looks.spent[isNamed ? 'named' : 'anywhere'];
      const isListed = looks.listings.has(folder);
      if (spent.visits > MOST_VISITS || (!isListed && spent.listed > MOST_LISTED)) {
        // What a rule names, and is too large to look through, is taken to be reached.
        const whole = { ...effect, path: folder, real: folder, recursive: true, among: undefined };
        if (isNamed && effect.access !== 'read' && holds(whole)) return whole;
        continue;
      }
      const listing = listingOf(folder, world);
      const cost = isNamed || world.roots.some((project) => isWithin(folder, project)) ? 1 : OUTSIDE_COST;
      spent.visits += listing.size;
      if (!isListed) spent.listed += (listing.size + 1) * cost;
      const ends = endTest(positions);
      for (const [name, kind] of listing) {
        if (skipsHidden && name[0] === '.') continue;
        const isFolder = kind === 'directory';
        const isCandidate = leadsOn(kind) || (!isFolder && ends(spell(name)));
        if (!isCandidate && !isFolder) continue;
        const entry = { path: `${folder === '/' ? '' : folder}/${name}`, relative: prefix + name, kind };
        const found = isCandidate && search.takes(entry, world.disk) && judge(entry.path, kind);
        if (found) return found;
        if (isFolder && search.enters(entry)) {
          queue.push({ folder: entry.path, prefix: `${entry.relative}/`, positions: advance(open, spell(name), true) });
        }
      }
    }
    return undefined;
  }

  return 'paths' in selection ? inList(selection.paths) : inSearch(selection.root, selection.search);
}
