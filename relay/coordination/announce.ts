import { selectOps } from '../engine/op-selection.ts';
import { messageOf } from '../errors.ts';
import { currentInstallation } from '../host/installation.ts';
import { raise } from '../notify/raise.ts';
import { notify } from '../ops/notify.ts';
import type { Desk } from './desk.ts';

/** Raises `on_task_complete` for a task that a command or a tool has completed, which no hook sees. */
export function announceCompleted({ device, store, layers, world, now, session }: Desk, task: string): void {
  const policy = selectOps([notify], layers.all, world)[0]?.layer.policy;
  if (!policy) return;
  const origin = { home: device.home, env: process.env, installation: currentInstallation, policy, world, now };
  try {
    raise('on_task_complete', { agent: 'program', session_id: session, task }, origin);
  } catch (error) {
    store.noteFailure(notify.name, messageOf(error));
  }
}
