import { lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import type { Disk } from '../effects/world.ts';

/** A path that cannot be looked at (too long, no permission, a loop) counts as absent. */
function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

export const realDisk: Disk = {
  kind(path) {
    const stats = attempt(() => lstatSync(path, { throwIfNoEntry: false }));
    if (!stats) return undefined;
    if (stats.isSymbolicLink()) return 'symlink';
    if (stats.isDirectory()) return 'directory';
    return stats.isFile() ? 'file' : 'other';
  },
  linkTarget: (path) => attempt(() => readlinkSync(path)),
  list: (directory) => attempt(() => readdirSync(directory)) ?? [],
  readText: (path, maxBytes) =>
    attempt(() => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isFile() && stats.size <= maxBytes ? new TextDecoder().decode(readFileSync(path)) : undefined;
    }),
};
