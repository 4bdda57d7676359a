import { realDisk } from './disk.ts';
import { replaceFile } from './files.ts';
import type { Home } from './home.ts';
import { currentContainer, identityOf } from './process-identity.ts';

/** Where the relay is. Both secrets are new at each start, and only the user can read them. */
export interface Address {
  pid: number;
  port: number;
  /** The caller sends this as a bearer token. */
  token: string;
  /** The relay sends this first, so that the caller gives no event to another listener on the port. */
  proof: string;
  /** The id of the container that it serves. A relay of 0.1.0 gives neither this nor its identity. */
  container?: string | undefined;
  /** Tells the relay from any other process that has its id. */
  identity?: string | undefined;
}

/** Two lines of words, which the launcher reads without starting a program. */
export function writeAddress(files: Pick<Home, 'address'>, { pid, port, token, proof }: Address): void {
  const { mount, id } = currentContainer();
  replaceFile(files.address, `${pid} ${port} ${token} ${proof}\n${mount} ${id} ${identityOf(pid) ?? 'unknown'}\n`);
}

export function readAddress(files: Pick<Home, 'address'>): Address | undefined {
  const [, pid, port, token, proof, container, identity] =
    /^([1-9]\d*) (\d+) (\w+) (\w+)\n(?:\w+ (\w+) (\w+)\n)?/.exec(realDisk.readText(files.address, 256) ?? '') ?? [];
  return token && proof ? { pid: Number(pid), port: Number(port), token, proof, container, identity } : undefined;
}
