// Runs the real Cline CLI on a throw-away machine, against a scripted chat-completions API, with a dummy key.
import { join } from 'node:path';
import { type Machine, run } from '../support/machine.ts';
import { startChatModel } from './chat-completions.ts';

const CLINE = join(import.meta.dirname, `node_modules/@cline/cli-${process.platform}-${process.arch}/bin/cline`);

/** With the local backend it starts no hub, and loads no catalogue of models. */
const QUIET = { CLINE_TELEMETRY_DISABLED: '1', CLINE_NO_AUTO_UPDATE: '1', CLINE_SESSION_BACKEND_MODE: 'local' };

const ACTING = ['--act', '--auto-approve', 'true'];

/** A refusal ends Cline's run, so it is started again, as its user would, until the lead's script has been drawn. */
export async function cline(machine: Machine, script, { prompt = 'go on', args = ACTING } = {}) {
  const model = await startChatModel(script);
  const options = { cwd: machine.project, env: { ...machine.env, ...QUIET }, timeout: 90_000, killSignal: 'SIGKILL' };
  const drawn = () => model.requests.filter(({ lane }) => lane === 'lead').length;
  try {
    const provider = ['--provider', 'openai-compatible', '--apikey', 'dummy-key', '--modelid', 'mock'];
    await run([CLINE, 'auth', ...provider, '--baseurl', `${model.url}/v1`], options);
    const runs = [];
    for (let before = -1; drawn() > before && drawn() < script.lead.length; ) {
      before = drawn();
      runs.push(await run([CLINE, ...args, prompt], options));
    }
    return { runs, requests: model.requests };
  } finally {
    await model.close();
  }
}
