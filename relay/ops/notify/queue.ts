// Notifications wait as files, and detached couriers deliver them, so no action ever waits for a handler.
import { spawn } from 'node:child_process';
import { readdirSync, renameSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { timePrefixedId } from '../../../schema/bytes.ts';
import { MAX_HANDLER_MS } from '../../../schema/ops/notify.ts';
import { MINUTE_MS } from '../../../schema/time.ts';
import { hasCode, messageOf } from '../../base/errors.ts';
import { backgroundEnv } from '../../hook/spawn.ts';
import { ensurePrivateFolder, removeFile } from '../../host/files.ts';
import type { Home } from '../../host/home.ts';
import type { Installation } from '../../host/installation.ts';
import { createLog } from '../../host/log.ts';

const MAX_COURIERS = 8;
const MAX_WAITING = 1000;
/** A file this old has outlived any courier that had it. */
const ABANDONED_MS = MAX_HANDLER_MS + MINUTE_MS;

export const Notification = v.object({
  hook: v.string(),
  /** One line of JSON. */
  body: v.string(),
  programs: v.array(v.array(v.string())),
  webhooks: v.array(v.string()),
  timeoutMs: v.number(),
  place: v.object({ cwd: v.string(), env: v.record(v.string(), v.string()) }),
});
export type Notification = v.InferOutput<typeof Notification>;

const pathsIn = ({ notifications }: Home): string[] =>
  readdirSync(notifications)
    .sort()
    .map((name) => join(notifications, name));

const isWaiting = (path: string): boolean => path.endsWith('.json');

function isAbandoned(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats !== undefined && Date.now() - stats.mtimeMs > ABANDONED_MS;
}

function startCourier(home: Home, { node, cli }: Installation): void {
  const report = (error: unknown): void => createLog(home.log)(`notify failed: ${messageOf(error)}`);
  const env = backgroundEnv(home);
  try {
    spawn(node, [cli, 'relay', 'notify'], { cwd: '/', env, detached: true, stdio: 'ignore' })
      .on('error', report)
      .unref();
  } catch (error) {
    report(error);
  }
}

/** The courier is started on the next turn, when the event has had its answer. */
export function enqueue(home: Home, installation: Installation, notification: Notification): void {
  ensurePrivateFolder(home.notifications);
  const path = join(home.notifications, timePrefixedId(Date.now()));
  writeFileSync(`${path}.draft`, JSON.stringify(notification), { mode: 0o600 });
  renameSync(`${path}.draft`, `${path}.json`);

  // A courier looks for more after each delivery, so a file with many ahead of it needs no new one.
  const queue = pathsIn(home);
  const ahead = queue.values().filter((other) => other < path && !isAbandoned(other));
  if ([...ahead.take(MAX_COURIERS)].length < MAX_COURIERS) setImmediate(startCourier, home, installation);
  if (queue.length <= MAX_WAITING) return;
  removeFile(`${path}.json`);
  throw new Error(`${notification.hook} was dropped, because ${MAX_WAITING} notifications are waiting`);
}

/** The oldest waiting file, which is now this courier's to remove. Of two who try, one gets it. */
export function takeNext(home: Home): string | undefined {
  for (const path of pathsIn(home)) {
    if (!isWaiting(path)) {
      if (isAbandoned(path)) removeFile(path);
      continue;
    }
    try {
      utimesSync(path, new Date(), new Date());
      renameSync(path, `${path}.taken`);
      return `${path}.taken`;
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) throw error;
    }
  }
  return undefined;
}
