import type { Disk, World } from '../effects/world.ts';
import { type Anchor, fixedNames, type PathGlob } from './path-glob.ts';
import { foldersOf, isWithin, namesOf } from './place.ts';

/** A symlink that a glob goes through, such as a ~/.claude/settings.json that is kept with someone's dotfiles. */
export interface Link {
  spelt: string;
  real: string;
}

type Tree = Map<string, Tree>;

const MAX_HOPS = 40;
/** With more names than this to look for, one listing is cheaper than a look at each. */
const MAX_SINGLE_LOOKS = 24;

const child = (folder: string, name: string): string => (folder === '/' ? `/${name}` : `${folder}/${name}`);

function followLink(path: string, disk: Disk): string {
  const pending = namesOf(path).reverse();
  let reached = '';
  let hops = 0;
  for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
    const target =
      hops < MAX_HOPS && disk.kind(`${reached}/${name}`) === 'symlink' && disk.linkTarget(`${reached}/${name}`);
    if (target) {
      hops++;
      if (target.startsWith('/')) reached = '';
      pending.push(...namesOf(target).reverse());
    } else if (name === '..') reached = reached.slice(0, reached.lastIndexOf('/'));
    else if (name !== '.') reached += `/${name}`;
  }
  return reached || '/';
}

function findLinks(folder: string, tree: Tree, disk: Disk, links: Link[]): void {
  const names = tree.size > MAX_SINGLE_LOOKS ? disk.list(folder).filter((name) => tree.has(name)) : tree.keys();
  for (const name of names) {
    const spelt = child(folder, name);
    const kind = disk.kind(spelt);
    if (kind === 'symlink') links.push({ spelt, real: followLink(spelt, disk) });
    if (kind === 'symlink' || kind === 'directory') findLinks(spelt, tree.get(name) as Tree, disk, links);
  }
}

/** Finds the symlinks among the files and folders that these globs name outright. */
export function createLinkFinder(globs: readonly PathGlob[]): (world: World) => Link[] {
  const trees = new Map<Anchor, Tree>();
  const branch = <K>(tree: Map<K, Tree>, key: K): Tree => tree.get(key) ?? (tree.set(key, new Map()).get(key) as Tree);
  for (const glob of globs) {
    fixedNames(glob).reduce(branch, branch(trees, glob.anchor));
  }
  return (world) => {
    const links: Link[] = [];
    for (const [anchor, tree] of trees) {
      for (const folder of foldersOf(anchor, world)) findLinks(folder, tree, world.disk, links);
    }
    return links;
  };
}

/** The other names that a real path has through these links. */
export const spellingsThrough = (links: readonly Link[], real: string): string[] =>
  links
    .filter((link) => link.real !== '/' && isWithin(real, link.real))
    .map((link) => link.spelt + real.slice(link.real.length));
