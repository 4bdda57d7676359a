// Runs the real Copilot CLI on a throw-away machine, offline, against a scripted chat-completions API.
import { join } from 'node:path';
import { type Machine, run } from '../support/machine.ts';
import { startChatModel } from './chat-completions.ts';

const COPILOT = join(import.meta.dirname, `node_modules/@github/copilot-${process.platform}-${process.arch}/copilot`);

/** One `copilot -p` to its end, in a project that it trusts. */
export async function copilot(machine: Machine, script, { prompt = 'go', env = {}, through = [] } = {}) {
  machine.write('../.copilot/config.json', JSON.stringify({ trustedFolders: [machine.project] }));
  const model = await startChatModel(script);
  try {
    const ended = await run([...through, COPILOT, '-p', prompt, '--allow-all-tools', '--no-auto-update'], {
      cwd: machine.project,
      env: {
        ...machine.env,
        SHELL: '/bin/bash',
        // It unpacks itself there at its first start, which is slow.
        XDG_CACHE_HOME: join(import.meta.dirname, 'node_modules/.cache'),
        DO_NOT_TRACK: '1',
        COPILOT_OFFLINE: 'true',
        COPILOT_AUTO_UPDATE: 'false',
        COPILOT_PROVIDER_TYPE: 'openai',
        COPILOT_PROVIDER_BASE_URL: `${model.url}/v1`,
        COPILOT_PROVIDER_API_KEY: 'dummy-key',
        COPILOT_MODEL: 'mock',
        ...env,
      },
      timeout: 90_000,
      killSignal: 'SIGKILL',
    });
    return { ...ended, requests: model.requests };
  } finally {
    await model.close();
  }
}
