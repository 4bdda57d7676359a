import {
  closeSync,
  type Dirent,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  type Stats,
  statSync,
} from 'node:fs';
import { attempt } from '../base/errors.ts';
import type { Disk } from '../effects/world.ts';

function kindOf(entry: Stats | Dirent): ReturnType<Disk['kind']> {
  if (entry.isSymbolicLink()) return 'symlink';
  if (entry.isDirectory()) return 'directory';
  return entry.isFile() ? 'file' : 'other';
}

/** A path that cannot be looked at (too long, no permission, a loop) counts as absent. */
export const realDisk: Disk = {
  kind(path) {
    const stats = attempt(() => lstatSync(path, { throwIfNoEntry: false }));
    return stats && kindOf(stats);
  },
  entries: (directory) =>
    new Map(
      attempt(() => readdirSync(directory, { withFileTypes: true }))?.map((entry) => [entry.name, kindOf(entry)]),
    ),
  size: (path) => attempt(() => lstatSync(path).size),
  stamp(directory) {
    const stats = attempt(() => statSync(directory, { throwIfNoEntry: false }));
    // A second change within the file system's tick, which can be as long as this, would leave the time the same.
    return stats && Date.now() - stats.ctimeMs > 2000 ? `${stats.dev}:${stats.ino}:${stats.ctimeMs}` : undefined;
  },
  linkTarget: (path) => attempt(() => readlinkSync(path)),
  list: (directory) => attempt(() => readdirSync(directory)) ?? [],
  readStart: (path, bytes) =>
    attempt(() => {
      if (!statSync(path).isFile()) return undefined;
      const buffer = Buffer.allocUnsafe(bytes);
      const descriptor = openSync(path, 'r');
      try {
        return new TextDecoder().decode(buffer.subarray(0, readSync(descriptor, buffer)));
      } finally {
        closeSync(descriptor);
      }
    }),
  readText: (path, maxBytes) =>
    attempt(() => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isFile() && stats.size <= maxBytes ? new TextDecoder().decode(readFileSync(path)) : undefined;
    }),
};
