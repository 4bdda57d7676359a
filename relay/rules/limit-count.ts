// How much of a rule's `limit` a call uses.
import { type Match, partsOf } from '../../schema/match.ts';
import type { PathEffect, Search, Step } from '../effects/step.ts';
import type { Disk } from '../effects/world.ts';

/** Counting a folder's files stops after this many entries, so that a call is never kept waiting. */
const MAX_ENTRIES = 2000;

const hasAny = (match: Match, keys: readonly string[]): boolean =>
  partsOf(match).some((part) => keys.some((key) => key in part));

function* filesBeneath(root: string, disk: Disk, search?: Search): Generator<string> {
  const folders = [{ path: root, relative: '' }];
  let entries = 0;
  for (const folder of folders) {
    for (const name of disk.list(folder.path) ?? []) {
      if (++entries > MAX_ENTRIES) return;
      const path = `${folder.path}/${name}`;
      const entry = { path, relative: folder.relative ? `${folder.relative}/${name}` : name, kind: disk.kind(path) };
      if (entry.kind !== 'directory') {
        if (!search || search.takes(entry, disk)) yield path;
      } else if (!search || search.enters(entry)) folders.push(entry);
    }
  }
}

/** The files that an effect stands for: those that a glob or a search selects, or those in a folder that is deleted. */
function* membersOf(effect: PathEffect, disk: Disk): Generator<PathEffect> {
  const { among, access, recursive, real } = effect;
  const isFolder = !among && access === 'delete' && recursive && disk.kind(real) === 'directory';
  if (!among && !isFolder) return yield effect;
  const paths =
    among && 'paths' in among
      ? among.paths().slice(0, MAX_ENTRIES)
      : filesBeneath(among?.root ?? real, disk, among?.search);
  for (const path of paths)
    yield { ...effect, path, real: path, recursive: false, someEntries: false, among: undefined };
}

/**
 * A rule on paths counts files, so `rm a b` costs as much as two calls. A rule on other effects counts steps, and any
 * other rule counts calls. `matches` tests a step that is cut down to one file. Counting stops once it passes `most`.
 */
export function countTowardsLimit(
  match: Match,
  steps: readonly Step[],
  { disk, most, matches }: { disk: Disk; most: number; matches(step: Step, effect: PathEffect): boolean },
): number {
  if (!hasAny(match, ['read', 'write', 'delete'])) {
    return hasAny(match, ['run', 'fetch', 'sql', 'package']) ? steps.length : 1;
  }
  const counted = new Set<string | Step>();
  for (const step of steps) {
    let hasFile = false;
    for (const effect of step.paths) {
      for (const member of membersOf(effect, disk)) {
        if (counted.size > most) return counted.size;
        if (!matches(step, member)) continue;
        hasFile = true;
        counted.add(member.real);
      }
    }
    if (!hasFile) counted.add(step);
  }
  return counted.size;
}
