// Turns fences into the files and folders that are on the disk now, since a mount needs something to stand on.

import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { canonical } from '../../base/glob.ts';
import { ANY_DEPTH, type PathGlob, type Segment } from '../../base/path-glob.ts';
import { isWithin } from '../../base/paths.ts';
import type { PathEffect, Step } from '../../effects/step.ts';
import type { World } from '../../effects/world.ts';
import { realDisk } from '../../host/disk.ts';
import { homeAt } from '../../host/home.ts';
import { realPath } from '../../host/world.ts';
import { pathTest } from '../../rules/key-tests.ts';
import { targetOf } from '../../rules/path-matcher.ts';
import { foldersOf } from '../../rules/place.ts';
import { emptyStep } from '../../rules/rule-set.ts';
import { isTree, type PathFence } from './fences.ts';

export interface Mount {
  path: string;
  access: 'none' | 'read' | 'write';
  isFolder: boolean;
}

/** A glob that can match at any depth does not search these. */
const UNSEARCHED = new Set(['.git', 'node_modules', '.venv', '__pycache__']);
const KERNEL_FOLDERS = ['/dev', '/proc', '/sys'];

/** Follows links. What this user cannot reach needs no fence. */
function kindOf(path: string): 'folder' | 'file' | undefined {
  try {
    const stats = statSync(path);
    return stats.isDirectory() ? 'folder' : stats.isFile() ? 'file' : undefined;
  } catch {
    return undefined;
  }
}

type Entries = (folder: string) => ReadonlyMap<string, string | undefined>;

function* matching(path: string, segments: readonly Segment[], entries: Entries): Generator<string> {
  const [segment, ...rest] = segments;
  if (KERNEL_FOLDERS.includes(path)) return;
  if (segment === undefined) yield path;
  else if (segment === ANY_DEPTH) {
    yield* matching(path, rest, entries);
    for (const [name, kind] of entries(path)) {
      if (kind === 'directory' && !UNSEARCHED.has(name)) yield* matching(join(path, name), segments, entries);
      else if (rest.length === 0) yield join(path, name);
    }
  } else if (segment.literal !== undefined) yield* matching(join(path, segment.literal), rest, entries);
  else {
    for (const name of entries(path).keys())
      if (segment.test(canonical(name, false))) yield* matching(join(path, name), rest, entries);
  }
}

/** A glob for a name anywhere on the machine is looked for in the project, and at the top of the home folder. */
function found({ anchor, segments }: PathGlob, world: World, entries: Entries): string[] {
  const isAnywhere = anchor === '/' && segments[0] === ANY_DEPTH && segments.length > 1;
  return [
    ...foldersOf(isAnywhere ? '.' : anchor, world).flatMap((folder) => [...matching(folder, segments, entries)]),
    ...(isAnywhere ? matching(world.home, segments.slice(1), entries) : []),
  ];
}

/** Asks the rule itself, so that exclusions mean here what they mean to the hook. */
function refusalTest({ kind, paths }: PathFence): (path: string, world: World) => boolean {
  const test = pathTest(kind, paths);
  return (path, world) => {
    const real = realPath(path);
    const effect: PathEffect = { access: kind, path, real, recursive: false, kind: 'content', someEntries: false };
    const step: Step = { ...emptyStep(world.cwd), paths: [effect] };
    const targets = [targetOf(effect, world, [])];
    return test({ subject: { actor: {}, world, prompt: '' }, step, index: 0, targets, explanations: [] }) !== false;
  };
}

const foldersNamed = ({ anchor, fixed }: PathGlob, world: World): string[] =>
  foldersOf(anchor, world).map((folder) => realPath(join(folder, ...fixed)));

const isUnder = (path: string, folders: readonly string[]): boolean => folders.some((one) => isWithin(path, one));

/**
 * `worlds` differ only in the agent's home. `signIn` is the home of the agent that is being started, which must read
 * its own credentials. Outer mounts come first.
 */
export function mountsOf(fences: readonly PathFence[], worlds: readonly [World, ...World[]], signIn?: string): Mount[] {
  const [first] = worlds;
  const listings = new Map<string, ReturnType<Entries>>();
  const entries: Entries = (folder) => {
    const listing = listings.get(folder) ?? realDisk.entries?.(folder) ?? new Map();
    listings.set(folder, listing);
    return listing;
  };
  // Hooks need Holdgate's home, though not an admin's keys.
  const { root, signingKey, nextSigningKey, signerKey, admin } = homeAt(first.holdgateHome);
  const isNeeded = (path: string, fence: PathFence): boolean =>
    isWithin(path, root)
      ? ![signingKey, nextSigningKey, signerKey, admin].includes(path)
      : fence.isCredential && signIn !== undefined && isWithin(path, signIn);

  const hidden = new Set<string>();
  const frozen: { closed: string[]; open: string[] }[] = [];
  for (const fence of fences) {
    const { kind, spared } = fence;
    const refuses = refusalTest(fence);
    // A folder is taken whole, which covers new files too, unless that would take what the rule leaves out.
    const takesFolders = spared !== undefined && (kind === 'write' ? spared.every(isTree) : spared.length === 0);
    const closed = fence.globs.flatMap((glob) =>
      (glob.anchor === '$AGENT_HOME' ? worlds : [first]).flatMap((world) => {
        const isWhole = takesFolders && glob.segments.at(-1) === ANY_DEPTH;
        const paths = isWhole && isTree(glob) ? foldersNamed(glob, world) : found(glob, world, entries);
        return paths.filter((path) => (isWhole ? kindOf(path) : kindOf(path) === 'file' && refuses(path, world)));
      }),
    );
    const real = closed.map(realPath).filter((path) => !isNeeded(path, fence) && !isUnder(path, KERNEL_FOLDERS));
    if (kind === 'read') for (const path of real) hidden.add(path);
    else {
      const open = takesFolders ? spared.flatMap((glob) => foldersNamed(glob, first)) : [];
      frozen.push({ closed: real, open: [root, ...open] });
    }
  }

  const isFrozen = (path: string): boolean =>
    frozen.some(({ closed, open }) => isUnder(path, closed) && !isUnder(path, open));
  const points = new Set([...hidden, ...frozen.flatMap(({ closed, open }) => [...closed, ...open])]);
  const mounts: Mount[] = [];
  for (const path of [...points].sort((a, b) => a.length - b.length)) {
    const access = hidden.has(path) ? 'none' : isFrozen(path) ? 'read' : 'write';
    const around = mounts.findLast((mount) => mount.isFolder && isWithin(path, mount.path))?.access ?? 'write';
    if (around === 'none' || around === access) continue;
    // The rule lets a program make this folder, which it could not do inside one that is read-only.
    if (access === 'write' && !kindOf(path) && !tryToMake(path)) continue;
    if (kindOf(path)) mounts.push({ path, access, isFolder: kindOf(path) === 'folder' });
  }
  return mounts;
}

function tryToMake(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true });
    return true;
  } catch {
    return false;
  }
}
