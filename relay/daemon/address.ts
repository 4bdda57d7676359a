import { realDisk } from '../host/disk.ts';
import { replaceFile } from '../host/files.ts';
import type { Home } from '../host/home.ts';

/** Where the relay is. Both secrets are new at each start, and only the user can read them. */
export interface Address {
  pid: number;
  port: number;
  /** The caller shows this. */
  knock: string;
  /** The relay shows this, before any event is sent. */
  proof: string;
}

/** One line of words, which the launcher reads without starting a program. */
export function writeAddress(home: Home, { pid, port, knock, proof }: Address): void {
  replaceFile(home.address, `${pid} ${port} ${knock} ${proof}\n`);
}

export function readAddress(home: Home): Address | undefined {
  const [, pid, port, knock, proof] =
    /^([1-9]\d*) (\d+) (\w+) (\w+)\n/.exec(realDisk.readText(home.address, 256) ?? '') ?? [];
  return knock && proof ? { pid: Number(pid), port: Number(port), knock, proof } : undefined;
}
