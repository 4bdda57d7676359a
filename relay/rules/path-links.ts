import type { Anchor, PathGlob } from '../base/path-glob.ts';
import { isWithin } from '../base/paths.ts';
import { Files } from '../effects/files.ts';
import type { World } from '../effects/world.ts';
import { foldersOf } from './place.ts';

/** A symlink that a glob goes through, such as a ~/.claude/settings.json that is kept with someone's dotfiles. */
export interface Link {
  spelt: string;
  real: string;
}

type Tree = Map<string, Tree>;

/** With more names than this to look for, one listing is cheaper than a look at each. */
const MAX_SINGLE_LOOKS = 16;

const child = (folder: string, name: string): string => (folder === '/' ? `/${name}` : `${folder}/${name}`);

type Found = [name: string, kind: 'symlink' | 'directory'][];

/** What each part of a tree found in the folder that it last looked at. */
const lastLooks = new WeakMap<Tree, { stamp: string; found: Found }>();

/** Packs name dozens of files in the home folder, so one look at the folder stands for all while it is unchanged. */
function linksAndFolders(folder: string, tree: Tree, { disk }: World): Found {
  const stamp = tree.size > 1 ? disk.stamp?.(folder) : undefined;
  const last = lastLooks.get(tree);
  if (stamp !== undefined && last?.stamp === stamp) return last.found;
  const names = tree.size > MAX_SINGLE_LOOKS ? disk.list(folder).filter((name) => tree.has(name)) : [...tree.keys()];
  const found = names.flatMap((name): Found => {
    const kind = disk.kind(child(folder, name));
    return kind === 'symlink' || kind === 'directory' ? [[name, kind]] : [];
  });
  if (stamp !== undefined) lastLooks.set(tree, { stamp, found });
  return found;
}

function findLinks(folder: string, tree: Tree, world: World, links: Link[]): void {
  for (const [name, kind] of linksAndFolders(folder, tree, world)) {
    const spelt = child(folder, name);
    if (kind === 'symlink') links.push({ spelt, real: new Files(world, () => {}).resolve(spelt).real });
    findLinks(spelt, tree.get(name) as Tree, world, links);
  }
}

/** Finds the symlinks among the files and folders that these globs name outright. */
export function createLinkFinder(globs: readonly PathGlob[]): (world: World) => Link[] {
  const trees = new Map<Anchor, Tree>();
  const branch = <K>(tree: Map<K, Tree>, key: K): Tree => tree.get(key) ?? (tree.set(key, new Map()).get(key) as Tree);
  for (const glob of globs) {
    glob.fixed.reduce(branch, branch(trees, glob.anchor));
  }
  return (world) => {
    const links: Link[] = [];
    for (const [anchor, tree] of trees) {
      for (const folder of foldersOf(anchor, world)) findLinks(folder, tree, world, links);
    }
    return links;
  };
}

/** The other names that a real path has through these links. */
export const spellingsThrough = (links: readonly Link[], real: string): string[] =>
  links
    .filter((link) => link.real !== '/' && isWithin(real, link.real))
    .map((link) => link.spelt + real.slice(link.real.length));
