// The paths that a call touches, in the short form that the history and the activity keep.
import { dirname } from 'node:path';
import { AND_BENEATH, MAX_EFFECT_ITEMS } from '../../schema/activity.ts';
import { isWithin } from '../base/paths.ts';
import type { PathEffect, Search } from '../effects/step.ts';
import { plainUnknowns } from '../effects/value.ts';
import type { World } from '../effects/world.ts';

/** For all of one list's globs, loops and searches. It bounds the time that a call in a large tree takes. */
const MOST_LOOKED_AT = 3000;
const MOST_CHARACTERS = 2000;
/** A list that is too long is cut to folders of this depth, and then to ever shallower ones. */
const DEEPEST_FOLDER = 8;

interface Allowance {
  entries: number;
}

/** What relative paths start from. Outside a repository there are none, since nothing would say where they are. */
export const rootOf = (world: World): string | undefined => world.repository(world.roots[0])?.root;

function shortPath(path: string, root: string | undefined, home: string): string {
  if (root && root !== '/' && isWithin(path, root)) return path.slice(root.length + 1) || '.';
  return home !== '/' && isWithin(path, home) ? `~${path.slice(home.length)}` : path;
}

/** What `find`, or a program like it, would select, as far as the allowance goes. It stays out of bulky folders. */
function searched(root: string, search: Search, { disk }: World, allowance: Allowance): string[] {
  const found: string[] = [];
  const queue = [{ folder: root, prefix: '' }];
  for (const { folder, prefix } of queue) {
    for (const [name, kind] of disk.entries?.(folder) ?? []) {
      if (--allowance.entries < 0) return found;
      const entry = { path: `${folder === '/' ? '' : folder}/${name}`, relative: prefix + name, kind };
      if (search.takes(entry, disk)) found.push(entry.path);
      if (kind !== 'directory' || name === '.git' || name === 'node_modules' || !search.enters(entry)) continue;
      queue.push({ folder: entry.path, prefix: `${entry.relative}/` });
    }
  }
  return found;
}

/**
 * The files behind a summary such as `*.ts`, so that a search for one of them finds the call. Only the repository's
 * own are named, since the check of the fleet's scope sees no more than the summary.
 */
function membersOf({ among }: PathEffect, world: World, allowance: Allowance): { own: string[]; isAll: boolean } {
  const root = rootOf(world);
  if (!among || !root || allowance.entries < 0) return { own: [], isAll: false };
  let members: readonly string[] = [];
  if ('paths' in among) {
    members = among.paths().slice(0, allowance.entries + 1);
    allowance.entries -= members.length;
  } else if (isWithin(among.root, root)) members = searched(among.root, among.search, world, allowance);
  const isWhole = (path: string): boolean => among.takesFolders && world.disk.kind(path) === 'directory';
  const own = [...Map.groupBy(members, (path) => dirname(path))]
    .flatMap(([folder, paths]) => (isWithin(folder, root) && world.repository(folder)?.root === root ? paths : []))
    .map((path) => plainUnknowns(path) + (isWhole(path) ? AND_BENEATH : ''));
  return { own, isAll: own.length > 0 && own.length === members.length && allowance.entries >= 0 };
}

/** A link in the repository is listed under its own name too, since that is the one that people search for. */
function spellingsOf({ path, real, recursive, someEntries }: PathEffect, root: string | undefined): string[] {
  const spellings = path !== real && root && isWithin(path, root) ? [path, real] : [real];
  return spellings.map((one) => (recursive && !someEntries ? one.replace(/\/$/, '') + AND_BENEATH : one));
}

const fits = (items: readonly string[]): boolean =>
  items.length <= MAX_EFFECT_ITEMS && items.reduce((sum, item) => sum + item.length, 0) <= MOST_CHARACTERS;

function folderAtDepth(item: string, depth: number): string {
  const isRelative = !/^[/~\0]/.test(item);
  const kept = isRelative ? depth : depth + 1;
  const names = item.split('/', kept + 1);
  return names.length > kept ? (names.slice(0, kept).join('/') || (isRelative ? '.' : '')) + AND_BENEATH : item;
}

/** Too many paths give way to the folders that hold them, so that a search for any of them still finds the call. */
export function listPaths(effects: readonly PathEffect[], world: World): { items: string[]; cut: boolean } {
  const root = rootOf(world);
  const allowance = { entries: MOST_LOOKED_AT };
  const paths = effects.flatMap((effect) => {
    const { own, isAll } = membersOf(effect, world, allowance);
    return isAll ? own : [...spellingsOf(effect, root), ...own];
  });
  const all = [...new Set(paths)].map((path) =>
    path === root + AND_BENEATH ? `.${AND_BENEATH}` : shortPath(path, root, world.home),
  );
  let items = all;
  for (let depth = DEEPEST_FOLDER; depth >= 0 && !fits(items); depth--) {
    items = [...new Set(items.map((item) => folderAtDepth(item, depth)))];
  }
  return { items, cut: items !== all || allowance.entries < 0 };
}
