// A process id names a process only inside one pid namespace, and only until that process ends.

import { spawnSync } from 'node:child_process';
import { sha256 } from '../base/hash.ts';
import { lazy } from '../base/lazy.ts';
import { realDisk } from './disk.ts';

const readProc = (path: string): string => realDisk.readText(`/proc/${path}`, 4096) ?? '';
const namespace = (kind: string): string | undefined => realDisk.linkTarget(`/proc/self/ns/${kind}`);
const bootId = lazy(() => readProc('sys/kernel/random/boot_id'));
const digest = (...facts: unknown[]): string => sha256(JSON.stringify(facts)).slice(0, 16);

/** Where this process runs. Outside Linux there are no namespaces, and every process gives the same answer. */
export interface Container {
  /** The id of its first mount. No other mount namespace has that id, and bash can read it without starting a program. */
  mount: string;
  /** Equal for processes that see the same files and the same loopback. */
  id: string;
}

export const currentContainer: () => Container = lazy(() => {
  const mount = /^\d+/.exec(readProc('self/mountinfo'))?.[0] ?? 'any';
  return { mount, id: digest(bootId(), mount, namespace('mnt'), namespace('net')) };
});

/** Undefined for a process that has ended, even if it keeps its id because nobody has reaped it. */
function startTimeOf(pid: number): string | undefined {
  if (process.platform === 'linux') {
    // In a pid namespace that has mounted no /proc of its own, the ids there are other processes'.
    if (realDisk.linkTarget('/proc/self') !== String(process.pid)) return undefined;
    const stat = readProc(`${pid}/stat`);
    // These are the fields from the third on. The second is the program's name, which can hold spaces.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : fields[19];
  }
  const options = { encoding: 'utf8', env: { TZ: 'UTC', LC_ALL: 'C' } } as const;
  const { stdout } = spawnSync('/bin/ps', ['-o', 'stat=', '-o', 'lstart=', '-p', String(pid)], options);
  return /^\s*[^Z\s]\S*\s+(\S.*\S)/.exec(stdout ?? '')?.[1];
}

/** Differs for a later process with this id, and for one in another container. Undefined when none can be seen. */
export function identityOf(pid: number): string | undefined {
  const startTime = startTimeOf(pid);
  return startTime && digest(bootId(), namespace('pid'), pid, startTime);
}
