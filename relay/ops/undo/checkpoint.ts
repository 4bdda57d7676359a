// Nobody can say beforehand what a compiled program destroys, so the uncommitted work is copied in the background.
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { timePrefixedId } from '../../../schema/bytes.ts';
import { isWithin } from '../../base/paths.ts';
import type { Step } from '../../effects/step.ts';
import { specOf, UNLISTED } from '../../effects/table.ts';
import type { SavedFile } from './archive.ts';
import { Collector, type Surroundings, statOf } from './collector.ts';

const LIMITS = { bytes: 200_000_000, ms: 60_000 };
/** Long enough for the answer to leave first, and for a hook without a relay to end without waiting. */
const DELAY_MS = 60;
const LARGEST_COMPARED = 2_000_000;

/** The shell's own words, which have no row in the table of programs. */
const BUILT_IN =
  /^(?:\[\[?|test|true|false|:|set|shift|exit|return|popd|type|which|sleep|wait|ls|date|whoami|holdgate)$/;

/** Whether the step runs code whose effects are not all known: a script, a build tool or an unknown program. */
export function runsUnreadCode({ opaque, via, run }: Step): boolean {
  if (opaque || via.length > 0) return true;
  if (!run || run.program === 'git' || BUILT_IN.test(run.program)) return false;
  const spec = specOf(run.program);
  return spec === UNLISTED || spec.row.subcommands !== undefined || spec.usage.language !== undefined;
}

export async function takeCheckpoint(around: Surroundings): Promise<void> {
  const { archive, world } = around;
  const [project] = world.roots;
  // The home folder is no project, and would be far too much to copy.
  if (isWithin(world.home, project)) return;
  const path = archive.pathOfCheckpoint(project);
  const earlier = new Map(archive.read(path)?.files.map((file) => [file.path, file.state]));
  const collector = new Collector(around, { ...LIMITS, earlier });
  await collector.attempt(() => collector.addUncommitted(project, { ending: '', ignored: true }));
  if (!statOf(project)) return;
  const at = Date.now();
  const about = {
    format: 1,
    id: timePrefixedId(at),
    at,
    project,
    command: '',
    session: '',
    origin: 'checkpoint',
  } as const;
  archive.write(path, { ...about, ...collector.contents });
}

/** The work that waits its turn, by what it refreshes. */
const underWay = new Map<string, { next: (() => Promise<void>) | undefined }>();

/** Runs the work after the answer, one at a time for each key. Of several that wait, only the last is run. */
export function inBackground(key: string, work: () => Promise<void>): void {
  const isRunning = underWay.has(key);
  const queue = underWay.get(key) ?? { next: undefined };
  underWay.set(key, queue);
  queue.next = work;
  if (isRunning) return;
  setTimeout(async () => {
    for (let turn = queue.next; turn; turn = queue.next) {
      queue.next = undefined;
      // A failure, as on a full disk, leaves the last checkpoint in place.
      await turn().catch(() => {});
    }
    underWay.delete(key);
  }, DELAY_MS).unref();
}

export function scheduleCheckpoint(around: Surroundings): void {
  const { archive, world } = around;
  inBackground(archive.pathOfCheckpoint(world.roots[0]), () =>
    takeCheckpoint(around).finally(() => archive.pruneWhenDue(Date.now())),
  );
}

/** Programs rewrite files all the time. It counts as a loss when the file is gone, or most of what it held is. */
export function isDestroyed({ path, state }: SavedFile, { archive, world }: Surroundings): boolean {
  const stats = statOf(path);
  if (state.type !== 'file' || !stats?.isFile()) return true;
  if (world.repository(dirname(path))?.isCommitted(path)) return true;
  const before = state.size > LARGEST_COMPARED ? undefined : readFileSync(archive.pathOfCopy(state.copy));
  if (!before || before.includes(0) || stats.size > LARGEST_COMPARED) return stats.size < state.size / 2;
  const wordsOf = (bytes: Buffer): string[] => bytes.toString('latin1').match(/[\w\x80-\xff]+/g) ?? [];
  const kept = new Set(wordsOf(readFileSync(path)));
  const words = wordsOf(before);
  return words.filter((word) => !kept.has(word)).length * 2 >= words.length && words.length > 0;
}
