// What waits in the outbox, and how many records will never reach the fleet.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Health } from '../../schema/api.ts';
import { hasCode } from '../base/errors.ts';
import { realDisk } from '../host/disk.ts';
import type { Home } from '../host/home.ts';
import type { OpStore } from './store.ts';

const MAX_TRIES = 100;

const counterIn = (folder: string): string | undefined => realDisk.list(folder).find((name) => /^\d+$/.test(name));

/**
 * Changes the count of records that could be written nowhere. The count is the name of an empty file, so that it can
 * change on a full disk. If two processes rename it at once, one fails and tries again. This never throws.
 */
export function countUnwritten({ unwritten: folder }: Home, change: (count: number) => number): void {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const name = counterIn(folder);
    const next = join(folder, String(Math.max(0, change(Number(name ?? 0)))));
    try {
      if (name === undefined) writeFileSync(next, '', { mode: 0o600 });
      else renameSync(join(folder, name), next);
      return;
    } catch (error) {
      if (name === undefined || !hasCode(error, 'ENOENT')) return;
    }
  }
}

export const outboxState = (home: Home, { records, facts }: OpStore): Health['outbox'] => ({
  pending: records.pendingCount(),
  lost: facts.get('lost') + Number(counterIn(home.unwritten) ?? 0),
  ...(facts.get('lost_unknown') && { lost_unknown: true }),
});
