// Finding, starting and stopping the relay from outside it.
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as v from 'valibot';
import { hasCode, UserError } from '../base/errors.ts';
import { isStarting, spawnRelay } from '../hook/spawn.ts';
import { otherChosenCopy } from '../host/chosen-copy.ts';
import { fileStamp, removeFile } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import type { Installation } from '../host/installation.ts';
import { isLocked } from '../host/lock.ts';
import { identityOf } from '../host/process-identity.ts';
import { type Address, readAddress } from '../host/relay-address.ts';
import { isElsewhere, type RelayFiles, relayFilesIn } from '../host/relay-files.ts';

const ANSWER_MS = 2000;
const PATIENCE_MS = 20_000;

const RelayInfo = v.object({ pid: v.number(), version: v.string(), build: v.string(), proof: v.string() });
export type RelayInfo = v.InferOutput<typeof RelayInfo>;

/** Tells one copy of the package from another, and from itself before an upgrade. */
export const buildOf = ({ cli }: Installation): string => `${cli} ${fileStamp(cli)}`;

/** Whether the stored process id still belongs to that relay. */
const isStillRunning = ({ pid, identity }: Address): boolean => identity !== undefined && identityOf(pid) === identity;

async function ask({ port, token, proof }: Address, method: string, path: string): Promise<RelayInfo | undefined> {
  const headers = { authorization: `Bearer ${token}` };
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

/** Ignores the address of a relay in another container, since its port means nothing here. */
export function addressAt(files: RelayFiles): Address | undefined {
  const address = readAddress(files);
  return address && !isElsewhere(address) ? address : undefined;
}

/** Finds this container's relay by asking it, since its process id may have been reused. */
export async function findRelay(home: Home): Promise<RelayInfo | undefined> {
  const address = addressAt(relayFilesIn(home));
  return address && ask(address, 'GET', '/status');
}

export async function askToStop(home: Home): Promise<void> {
  const address = addressAt(relayFilesIn(home));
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

/** The only place where a stored process id is signalled. */
export function killFrozenRelay(address: Address): void {
  try {
    if (isStillRunning(address)) process.kill(address.pid, 'SIGKILL');
  } catch (error) {
    if (!hasCode(error, 'ESRCH')) throw error;
  }
}

/** Returns once this container's relay is gone, with whether there was one. */
export async function stopRelay(home: Home): Promise<boolean> {
  if (!fileStamp(home.root)) return false;
  let found = false;
  const stopped = await until(async () => {
    // Read first: a relay clears the mark only after it has the lock.
    const starting = isStarting(home);
    const files = relayFilesIn(home);
    if (!isLocked(files)) return !starting;
    const address = addressAt(files);
    if (!address) return false;
    found = true;
    if (!(await ask(address, 'POST', '/stop'))) killFrozenRelay(address);
    // The next relay may have the lock before this one is seen to be free.
    await until(() => !isLocked(files) || (readAddress(files) ?? address).token !== address.token, PATIENCE_MS / 2);
    await until(() => !isStillRunning(address), 500);
    return false;
  }, PATIENCE_MS);
  if (!stopped) throw new UserError(`The relay did not stop. See ${home.log}.`);
  const files = relayFilesIn(home);
  if (!isLocked(files)) removeFile(files.address);
  return found;
}

/** Returns once it answers. A relay that is frozen, or is not from the copy that enforces, is replaced. */
export async function startRelay(home: Home, installation: Installation): Promise<RelayInfo> {
  const running = await findRelay(home);
  if (running?.build === buildOf(otherChosenCopy(home, installation) ?? installation)) return running;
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
