// Finding, starting and stopping the relay from outside it.
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as v from 'valibot';
import { UserError } from '../errors.ts';
import { realDisk } from '../host/disk.ts';
import { fileStamp, removeFile } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import type { Installation } from '../host/installation.ts';
import { type Address, readAddress } from './address.ts';
import { isLocked } from './lock.ts';
import { isStarting, spawnRelay } from './spawn.ts';

const ANSWER_MS = 2000;
const PATIENCE_MS = 20_000;

const RelayInfo = v.object({ pid: v.number(), version: v.string(), build: v.string(), proof: v.string() });
export type RelayInfo = v.InferOutput<typeof RelayInfo>;

/** Tells one copy of the package from another, and from itself before an upgrade. */
export const buildOf = ({ cli }: Installation): string => `${cli} ${fileStamp(cli)}`;

function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

/** A process that has ended keeps its id until it is reaped, which in a container may be never. */
export const isRunning = (pid: number): boolean =>
  signal(pid, 0) && !/\) Z /.test(realDisk.readText(`/proc/${pid}/stat`, 4096) ?? '');

async function ask({ pid, port, knock, proof }: Address, method: string, path: string): Promise<RelayInfo | undefined> {
  if (!signal(pid, 0)) return undefined;
  const headers = { authorization: `Bearer ${knock}` };
  const body = await new Promise((resolve) => {
    const options = {
      host: '127.0.0.1',
      port,
      method,
      path,
      headers,
      agent: false,
      signal: AbortSignal.timeout(ANSWER_MS),
    };
    request(options, (response) => json(response).then(resolve, resolve))
      .on('error', resolve)
      .end();
  });
  return v.is(RelayInfo, body) && body.proof === proof ? body : undefined;
}

/** By handshake: a process id alone may be somebody else's by now. */
export async function findRelay(home: Home): Promise<RelayInfo | undefined> {
  const address = readAddress(home);
  return address && ask(address, 'GET', '/status');
}

export async function askToStop(home: Home): Promise<void> {
  const address = readAddress(home);
  if (address) await ask(address, 'POST', '/stop');
}

async function until<T>(check: () => T | Promise<T>, ms: number): Promise<T> {
  const deadline = performance.now() + ms;
  for (;;) {
    const result = await check();
    if (result || performance.now() > deadline) return result;
    await sleep(20);
  }
}

/** Safe from a reused id: whoever takes the lock removes the old address first. */
export function killFrozenRelay(home: Home, address: Address): void {
  if (isLocked(home) && readAddress(home)?.knock === address.knock) signal(address.pid, 'SIGKILL');
}

/** Returns once it is gone, with whether there was one. */
export async function stopRelay(home: Home): Promise<boolean> {
  if (!fileStamp(home.root)) return false;
  let found = false;
  const stopped = await until(async () => {
    // Read first: a relay clears the mark only after it has the lock.
    const starting = isStarting(home);
    if (!isLocked(home)) return !starting;
    found = true;
    const address = readAddress(home);
    if (!address) return false;
    if (!(await ask(address, 'POST', '/stop'))) killFrozenRelay(home, address);
    await until(() => !isLocked(home) || !isRunning(address.pid), PATIENCE_MS / 2);
    await until(() => !isRunning(address.pid), 500);
    return false;
  }, PATIENCE_MS);
  if (!stopped) throw new UserError(`The relay did not stop. See ${home.log}.`);
  removeFile(home.address);
  return found;
}

/** Returns once it answers. A relay from another copy of the package, or a frozen one, is replaced. */
export async function startRelay(home: Home, installation: Installation): Promise<RelayInfo> {
  const running = await findRelay(home);
  if (running?.build === buildOf(installation)) return running;
  // The new relay does the replacing, since from here one that is just starting, or slow, looks like a frozen one.
  spawnRelay(home, installation);
  const started = await until(async () => {
    const found = await findRelay(home);
    return found?.proof === running?.proof ? undefined : found;
  }, PATIENCE_MS);
  if (!started)
    throw new UserError(`The relay did not start. See ${home.log}. Hooks still work without it, more slowly.`);
  return started;
}
