import { messageOf } from '../base/errors.ts';
import { createLog } from '../host/log.ts';
import { attendRun } from '../ops/test-feedback/runner.ts';
import { currentDevice, currentWorld } from './context.ts';

/** The background process of test_feedback. Told to end, it ends the tests first. */
export async function serveTestRun(runner: string): Promise<void> {
  const device = currentDevice();
  const stop = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => stop.abort());
  const { HOLDGATE_HOME: _, ...env } = process.env;
  try {
    await attendRun(runner, { device, world: currentWorld(), env }, stop.signal);
  } catch (error) {
    createLog(device.home.log)(`test_feedback failed: ${messageOf(error)}`);
    device.store.get().noteFailure('test_feedback', messageOf(error));
  }
}
