import { messageOf } from '../../base/errors.ts';
import { currentInstallation } from '../../host/installation.ts';
import type { Desk } from '../action-context.ts';
import { announceTask, notify } from '../notify/index.ts';

/** Raises `on_task_complete` for a task that a command or a tool has completed, which no hook sees. */
export function announceCompleted({ device, store, layers, world, now, session }: Desk, task: string): void {
  const origin = { home: device.home, env: process.env, installation: currentInstallation, world, now };
  try {
    announceTask({ agent: 'program', session_id: session, task }, layers.all, origin);
  } catch (error) {
    store.noteFailure(notify.name, messageOf(error));
  }
}
