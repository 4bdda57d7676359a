// Runs the real OpenCode on a throw-away machine, against a scripted chat-completions API, with a dummy key.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { type Machine, run } from '../support/machine.ts';
import { startChatModel } from './chat-completions.ts';

const OPENCODE = join(import.meta.dirname, `node_modules/opencode-${process.platform}-${process.arch}/bin/opencode`);

function optionsFor(machine: Machine, url: string, { config = {}, model = 'mock' }) {
  // OpenCode installs its plugin types into each config folder, unless the lock file there lists them.
  for (const folder of ['../.config/opencode', '.opencode']) {
    machine.write(`${folder}/node_modules/.keep`, '');
    const lock = { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } };
    machine.write(`${folder}/package-lock.json`, JSON.stringify(lock));
  }
  const mock = {
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: `${url}/v1`, apiKey: 'dummy-key' },
    models: { [model]: { tool_call: true } },
  };
  const quiet = { autoupdate: false, share: 'disabled', lsp: false, formatter: false, snapshot: false };
  const settings = { ...quiet, enabled_providers: ['mock'], model: `mock/${model}`, provider: { mock }, ...config };
  const env = {
    ...machine.env,
    PWD: machine.project,
    SHELL: '/bin/bash',
    npm_config_offline: 'true',
    OPENCODE_CONFIG_CONTENT: JSON.stringify(settings),
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
  };
  return { cwd: machine.project, env, timeout: 150_000, killSignal: 'SIGKILL' } as const;
}

/** One `opencode run` to its end. */
export async function opencodeRun(machine: Machine, script, { prompt = 'go', ...choices } = {}) {
  const model = await startChatModel(script);
  try {
    const ended = await run([OPENCODE, 'run', prompt], optionsFor(machine, model.url, choices));
    return { ...ended, requests: model.requests };
  } finally {
    await model.close();
  }
}

/** One prompt to `opencode serve`, which stays up after a turn as the terminal interface does. */
export async function opencodeServe(machine: Machine, script, { prompt = 'go', ...choices } = {}) {
  const model = await startChatModel(script);
  const server = spawn(OPENCODE, ['serve', '--hostname', '127.0.0.1', '--port', '0'], {
    ...optionsFor(machine, model.url, choices),
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const closed = once(server, 'close');
  try {
    let url = '';
    for await (const line of createInterface(server.stdout)) {
      url = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0] ?? '';
      if (url) break;
    }
    const post = (path, body = {}) =>
      fetch(url + path, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(body),
      });
    const { id } = await (await post('/session')).json();
    await post(`/session/${id}/message`, { parts: [{ type: 'text', text: prompt }] });
    // A hold comes as a new prompt once the session is idle, so the work is over only when it has stayed idle.
    for (let idle = 0; idle < 20; ) {
      await new Promise((resolve) => setTimeout(resolve, 100));
      const busy = await (await fetch(`${url}/session/status`)).json();
      idle = id in busy ? 0 : idle + 1;
    }
    return { requests: model.requests };
  } finally {
    server.kill('SIGKILL');
    await Promise.all([closed, model.close()]);
  }
}
