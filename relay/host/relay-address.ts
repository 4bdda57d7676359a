import { realDisk } from './disk.ts';
import { replaceFile } from './files.ts';
import type { Home } from './home.ts';
import { currentContainer, identityOf } from './process-identity.ts';

/** Where the relay is. Both secrets are new at each start, and only the user can read them. */
export interface Address {
  pid: number;
  port: number;
  /** The caller shows this. */
  knock: string;
  /** The relay shows this, before any event is sent. */
  proof: string;
  /** The id of the container that it serves. A relay of 0.1.0 gives neither this nor its identity. */
  container?: string | undefined;
  /** Tells the relay from any other process that has its id. */
  identity?: string | undefined;
}

/** Two lines of words, which the launcher reads without starting a program. */
export function writeAddress(seat: Pick<Home, 'address'>, { pid, port, knock, proof }: Address): void {
  const { mount, id } = currentContainer();
  replaceFile(seat.address, `${pid} ${port} ${knock} ${proof}\n${mount} ${id} ${identityOf(pid) ?? 'unknown'}\n`);
}

export function readAddress(seat: Pick<Home, 'address'>): Address | undefined {
  const [, pid, port, knock, proof, container, identity] =
    /^([1-9]\d*) (\d+) (\w+) (\w+)\n(?:\w+ (\w+) (\w+)\n)?/.exec(realDisk.readText(seat.address, 256) ?? '') ?? [];
  return knock && proof ? { pid: Number(pid), port: Number(port), knock, proof, container, identity } : undefined;
}
