// Any word may be a path, whether or not the table of programs knows the option that it belongs to.

import { UNKNOWN } from '../base/unknown.ts';
import { absolute, Files } from '../effects/files.ts';
import { LONGEST_PATH } from '../effects/limits.ts';
import type { Step } from '../effects/step.ts';
import type { World } from '../effects/world.ts';

const HOME = /^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/;
const BETWEEN_PATHS = /[\s=:,;&|<>()[\]"'`@]+/;
const SHORT_OPTION = /^-[A-Za-z]/;

/** The paths within a longer text: `file:../a`, `../a:/mnt`, `open("../a")`, `-I../a`, PowerShell's `..\a`. */
const pathsWithin = (text: string): string[] =>
  text
    .split(BETWEEN_PATHS)
    .map((part) => part.replace(SHORT_OPTION, '').replaceAll('\\', '/'))
    .filter((part) => part.includes('/') || part === '..');

const pathsOfWord = (word: string): string[] => [
  word,
  word.slice(word.indexOf('=') + 1).replace(SHORT_OPTION, ''),
  ...pathsWithin(word),
];

function* spellings(world: World, steps: readonly Step[], texts: readonly string[]): Generator<string> {
  const from = (folder: string, path: string): string =>
    absolute(
      path.replace(HOME, () => world.home),
      folder,
    );
  for (const { cwd, paths, run } of steps) {
    yield cwd;
    for (const { real } of paths) yield real;
    for (const word of run ? [...run.args, ...run.env.values()] : []) {
      for (const path of pathsOfWord(word)) yield from(cwd, path);
    }
  }
  const quoted = texts.flatMap(pathsWithin);
  for (const folder of new Set([world.cwd, ...steps.map(({ cwd }) => cwd)])) {
    for (const path of quoted) yield from(folder, path);
  }
}

/** Every place that steps run in, affect or mention, or that texts mention, with symlinks resolved. Undefined past `most`. */
export function namedPlaces(
  world: World,
  steps: readonly Step[],
  texts: readonly string[],
  most: number,
): string[] | undefined {
  const spelt = new Set<string>();
  for (const path of spellings(world, steps, texts)) {
    const known = path.split(UNKNOWN, 1)[0];
    if (known && known.length <= LONGEST_PATH) spelt.add(known);
    if (spelt.size > most) return undefined;
  }
  const files = new Files(world, () => {});
  return [...new Set(spelt.values().map((path) => nearestExisting(files.resolve(path).real, world)))];
}

/** Walks from the root down, so that a long path that does not exist needs few reads of the disk. */
function nearestExisting(path: string, { disk }: World): string {
  let found = '';
  for (const name of path.split('/').slice(1)) {
    if (disk.kind(`${found}/${name}`) !== 'directory') break;
    found += `/${name}`;
  }
  return found || '/';
}
