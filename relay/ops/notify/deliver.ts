// The courier: a process of its own, which empties the queue and exits.
import { basename } from 'node:path';
import { attempt, messageOf } from '../../base/errors.ts';
import { readJson, removeFile } from '../../host/files.ts';
import type { Home } from '../../host/home.ts';
import { VERSION } from '../../host/installation.ts';
import { createLog } from '../../host/log.ts';
import { runTethered } from '../../host/scripts.ts';
import { StoreHandle } from '../../store/store-handle.ts';
import { Notification, takeNext } from './queue.ts';

const BUSY_TIMEOUT_MS = 5000;

async function runProgram(argv: string[], { body, timeoutMs, place }: Notification): Promise<void> {
  const { status, ending, output } = await runTethered(argv, body, timeoutMs, place);
  if (status !== 'passed') throw new Error([ending, output.trim().split('\n').at(-1)].filter(Boolean).join(': '));
}

async function post(url: string, { body, timeoutMs }: Notification): Promise<void> {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'user-agent': `holdgate/${VERSION}` },
    body,
    // The event goes only where the policy says.
    redirect: 'manual',
    signal: AbortSignal.timeout(timeoutMs),
  }).catch((error: Error) => {
    throw new Error(`gave no answer: ${messageOf(error.cause ?? error)}`);
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`answered ${response.status}`);
}

function report(home: Home, problem: string): void {
  createLog(home.log)(`notify failed: ${problem}`);
  const store = new StoreHandle(home, BUSY_TIMEOUT_MS);
  // If the store fails too, the log has the failure.
  attempt(() => store.get().noteFailure('notify', problem));
  store.close();
}

async function deliver(home: Home, notification: Notification): Promise<void> {
  const failed = (handler: string) => (error: unknown) =>
    report(home, `${notification.hook}: ${handler} ${messageOf(error)}`);
  await Promise.all([
    ...notification.programs.map((argv) => runProgram(argv, notification).catch(failed(basename(argv[0] ?? '')))),
    // The rest of a webhook's URL is often its secret.
    ...notification.webhooks.map((url) => post(url, notification).catch(failed(new URL(url).host))),
  ]);
}

export async function deliverWaiting(home: Home): Promise<void> {
  for (let path = takeNext(home); path; path = takeNext(home)) {
    try {
      const notification = readJson(path, Notification, 'It is dropped.');
      if (notification) await deliver(home, notification);
    } catch (error) {
      report(home, messageOf(error));
    }
    removeFile(path);
  }
}
