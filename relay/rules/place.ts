import { canonical } from '../base/glob.ts';
import { ANCHORS, type Anchor } from '../base/path-glob.ts';
import { isWithin, pathNames } from '../base/paths.ts';
import { UNKNOWN } from '../base/unknown.ts';
import type { World } from '../effects/world.ts';

/** A path, with where it lies from each folder that a glob can start at. */
export interface Place {
  path: string;
  /** Its folders and its own name, spelt as globs are. */
  names: readonly string[];
  /** For each anchor, the indexes of `names` at which the path leaves one of the anchor's folders. */
  starts: Readonly<Record<Anchor, readonly number[]>>;
  /** The anchors with a folder somewhere beneath this path. */
  above: readonly Anchor[];
  /** Whether it is the project or the home folder, or holds one. */
  holdsWorkplace: boolean;
  /** Not even its folder is known. */
  rootless: boolean;
}

export function foldersOf(anchor: Anchor, world: World): readonly string[] {
  switch (anchor) {
    case '.':
      return world.roots;
    case '/':
      return ['/'];
    case '~':
      return [world.home];
    case '$TMPDIR':
      return world.tempDirs;
    case '$HOLDGATE_HOME':
      return [world.holdgateHome];
    case '$AGENT_HOME':
      return [world.agentHome];
  }
}

/** A world's folders, spelt as globs are. */
interface Landmarks {
  folders: { anchor: Anchor; folder: string; depth: number }[];
  /** The project's roots and the home folder. */
  workplaces: string[];
}

const landmarks = new WeakMap<World, Landmarks>();

function landmarksOf(world: World): Landmarks {
  const known = landmarks.get(world);
  if (known) return known;
  const found: Landmarks = { folders: [], workplaces: [] };
  for (const anchor of ANCHORS) {
    for (const path of foldersOf(anchor, world)) {
      const folder = canonical(path, world.caseInsensitive);
      found.folders.push({ anchor, folder, depth: folder === '/' ? 0 : folder.split('/').length - 1 });
      if (anchor === '.' || anchor === '~') found.workplaces.push(folder);
    }
  }
  landmarks.set(world, found);
  return found;
}

export function placeOf(path: string, world: World): Place {
  const spelt = canonical(path, world.caseInsensitive);
  const { folders, workplaces } = landmarksOf(world);
  // A project or home folder that is kept in the temp dir is not disposable, and neither is what holds it.
  const isKeptIn = (tempDir: string): boolean =>
    workplaces.some(
      (kept) => kept !== tempDir && isWithin(kept, tempDir) && (isWithin(spelt, kept) || isWithin(kept, spelt)),
    );
  const starts: Record<Anchor, number[]> = {
    '.': [],
    '/': [],
    '~': [],
    $TMPDIR: [],
    $HOLDGATE_HOME: [],
    $AGENT_HOME: [],
  };
  const above: Anchor[] = [];
  for (const { anchor, folder, depth } of folders) {
    if (isWithin(spelt, folder)) {
      if (anchor !== '$TMPDIR' || !isKeptIn(folder)) starts[anchor].push(depth);
    } else if (isWithin(folder, spelt)) above.push(anchor);
  }
  const holdsWorkplace = workplaces.some((kept) => isWithin(kept, spelt));
  return { path, names: pathNames(spelt), starts, above, holdsWorkplace, rootless: path.startsWith(UNKNOWN) };
}
