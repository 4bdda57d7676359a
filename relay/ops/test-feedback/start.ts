import { spawn } from 'node:child_process';
import { messageOf } from '../../base/errors.ts';
import type { Services } from '../../engine/services.ts';
import { createLog } from '../../host/log.ts';

/** The runner outlives the event, and takes none of the agent's keys along. */
export function startRunner(
  { home, env: { HOME, PATH, TMPDIR }, installation }: Services,
  runner: string,
  root: string,
): void {
  const { node, cli } = installation();
  const env = { HOME, PATH, TMPDIR, HOLDGATE_HOME: home.root };
  spawn(node, [cli, 'relay', 'test', runner], { cwd: root, env, detached: true, stdio: 'ignore' })
    .on('error', (error) => createLog(home.log)(`test_feedback failed: ${messageOf(error)}`))
    .unref();
}
