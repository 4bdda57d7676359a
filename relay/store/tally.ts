// How many records for the fleet are on no disk. The number is the name of an empty file, so changing it takes no
// new block on a full disk, and of two processes that rename it at once, one fails and tries again.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../base/errors.ts';
import { realDisk } from '../host/disk.ts';

const MAX_TRIES = 100;

const nameIn = (folder: string): string | undefined => realDisk.list(folder).find((name) => /^\d+$/.test(name));

export const readTally = (folder: string): number => Number(nameIn(folder) ?? 0);

/** Made while there is room. It never throws. */
export function startTally(folder: string): void {
  try {
    mkdirSync(folder, { mode: 0o700 });
    writeFileSync(join(folder, '0'), '', { mode: 0o600 });
  } catch {
    // Another process has made it, or the next will.
  }
}

/** It never throws: where not even a name can change, nothing can be told. */
export function addToTally(folder: string, change: number): void {
  for (let tries = 0; change !== 0 && tries < MAX_TRIES; tries++) {
    const name = nameIn(folder);
    const next = join(folder, String(Math.max(0, Number(name ?? 0) + change)));
    try {
      if (name === undefined) writeFileSync(next, '', { mode: 0o600 });
      else renameSync(join(folder, name), next);
      return;
    } catch (error) {
      if (name === undefined || !hasCode(error, 'ENOENT')) return;
    }
  }
}
