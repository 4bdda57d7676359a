// A relay judges by the files that it sees, so containers that share a home have a relay each.
// The first uses the home's own lock and address files. Each of the others has a pair in `relays/`.
import { existsSync, rmdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { DAY_MS } from '../../schema/time.ts';
import { realDisk } from './disk.ts';
import { removeFile } from './files.ts';
import type { Home } from './home.ts';
import { isLocked } from './lock.ts';
import { currentContainer } from './process-identity.ts';
import { type Address, readAddress } from './relay-address.ts';

/** The lock that makes a process the relay, and the file in which it says where it listens. */
export type RelayFiles = Pick<Home, 'lock' | 'address'>;

const ABANDONED_MS = 7 * DAY_MS;

const containerFiles = ({ relays }: Home, container: string): RelayFiles => ({
  lock: join(relays, `${container}.lock`),
  address: join(relays, `${container}.address`),
});

export const isElsewhere = ({ container }: Address): boolean =>
  container !== undefined && container !== currentContainer().id;

/** Where this container's relay is, or would be if it started now. */
export function relayFilesIn(home: Home): RelayFiles {
  const extra = containerFiles(home, currentContainer().id);
  if (isLocked(extra)) return extra;
  const first = readAddress(home);
  return first && isElsewhere(first) && isLocked(home) ? extra : home;
}

export const hasRelay = (home: Home): boolean => isLocked(relayFilesIn(home));

/** Whether two containers have lately used this home at once. */
export const isShared = (home: Home): boolean => existsSync(home.relays);

/** A container that is thrown away leaves its lock and address behind. */
export function removeAbandonedRelayFiles(home: Home): void {
  if (!isShared(home)) return;
  for (const name of realDisk.list(home.relays).filter((name) => name.endsWith('.lock'))) {
    const files = containerFiles(home, basename(name, '.lock'));
    if (Date.now() - statSync(files.lock).mtimeMs < ABANDONED_MS || isLocked(files)) continue;
    removeFile(files.address);
    removeFile(files.lock);
  }
  if (realDisk.list(home.relays).length === 0) rmdirSync(home.relays);
}
