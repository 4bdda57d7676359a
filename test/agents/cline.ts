// Runs the real Cline CLI on a throw-away machine, against a scripted chat-completions API, with a dummy key.
import { join } from 'node:path';
import { type Machine, run } from '../support/machine.ts';
import { startChatModel } from './chat-completions.ts';

const CLINE = join(import.meta.dirname, `node_modules/@cline/cli-${process.platform}-${process.arch}/bin/cline`);

/** With the local backend it starts no hub, and loads no catalogue of models. */
const QUIET = { CLINE_TELEMETRY_DISABLED: '1', CLINE_NO_AUTO_UPDATE: '1', CLINE_SESSION_BACKEND_MODE: 'local' };

/** By default, three failed or refused calls in a row end the run. */
const ACTING = ['--act', '--auto-approve', 'true', '--retries', '20'];

/** A run that a hook cancels is started again, as its user would, and goes on with the script. */
export async function cline(machine: Machine, script, { prompt = 'go on', args = ACTING } = {}) {
  const model = await startChatModel(script);
  const timeout = process.env.HOLDGATE_LONG ? 400_000 : 90_000;
  const options = { cwd: machine.project, env: { ...machine.env, ...QUIET }, timeout, killSignal: 'SIGKILL' };
  try {
    const provider = ['--provider', 'openai-compatible', '--apikey', 'dummy-key', '--modelid', 'mock'];
    await run([CLINE, 'auth', ...provider, '--baseurl', `${model.url}/v1`], options);
    let cancelled = 0;
    while ((await run([CLINE, ...args, prompt], options)).stdout.includes('[abort]')) cancelled++;
    return { cancelled, requests: model.requests };
  } finally {
    await model.close();
  }
}
