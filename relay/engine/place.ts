import { UNKNOWN } from '../effects/step.ts';
import type { World } from '../effects/world.ts';
import { canonical } from './glob.ts';
import { ANCHORS, type Anchor } from './path-glob.ts';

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

export const isWithin = (path: string, folder: string): boolean =>
  path.startsWith(folder) && (path.length === folder.length || path[folder.length] === '/' || folder === '/');

export const namesOf = (path: string): string[] => path.split('/').filter((name) => name !== '');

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

export function placeOf(path: string, world: World): Place {
  const spell = (text: string): string => canonical(text, world.caseInsensitive);
  const spelt = spell(path);
  const workplaces = [...world.roots, world.home].map(spell);
  // A project or home folder that is kept in the temp dir is not disposable, and neither is what holds it.
  const isKeptIn = (tempDir: string): boolean =>
    workplaces.some(
      (kept) => kept !== tempDir && isWithin(kept, tempDir) && (isWithin(spelt, kept) || isWithin(kept, spelt)),
    );
  const starts = {} as Record<Anchor, number[]>;
  const above: Anchor[] = [];
  for (const anchor of ANCHORS) {
    starts[anchor] = [];
    for (const folder of foldersOf(anchor, world).map(spell)) {
      if (isWithin(spelt, folder)) {
        if (anchor !== '$TMPDIR' || !isKeptIn(folder)) starts[anchor].push(namesOf(folder).length);
      } else if (isWithin(folder, spelt)) above.push(anchor);
    }
  }
  const holdsWorkplace = workplaces.some((kept) => isWithin(kept, spelt));
  return { path, names: namesOf(spelt), starts, above, holdsWorkplace, rootless: path.startsWith(UNKNOWN) };
}
