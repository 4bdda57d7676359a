// Runs the real pi on a throw-away machine, offline, against a scripted chat-completions API, with a dummy key.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { type Machine, run } from '../support/machine.ts';
import { startChatModel } from './chat-completions.ts';

const PI = join(import.meta.dirname, 'node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js');
const START = [PI, '--provider', 'mock', '--model', 'mock'];

function optionsFor(machine: Machine, url: string) {
  const mock = { baseUrl: `${url}/v1`, api: 'openai-completions', apiKey: 'dummy-key', models: [{ id: 'mock' }] };
  machine.write('../.pi/agent/models.json', JSON.stringify({ providers: { mock } }));
  const env = { ...machine.env, PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' };
  return { cwd: machine.project, env, timeout: 120_000, killSignal: 'SIGKILL' } as const;
}

/** One `pi -p` to its end. */
export async function pi(machine: Machine, script, { prompt = 'go', args = [] } = {}) {
  const model = await startChatModel(script);
  try {
    const ended = await run([process.execPath, ...START, ...args, '-p', prompt], optionsFor(machine, model.url));
    return { ...ended, requests: model.requests };
  } finally {
    await model.close();
  }
}

/** One turn in pi's RPC mode, where `confirms` stands in for the user. Returns the questions that were put. */
export async function piWithUser(machine: Machine, script, confirms: (question: string) => boolean) {
  const model = await startChatModel(script);
  const child = spawn(process.execPath, [...START, '--mode', 'rpc'], optionsFor(machine, model.url));
  const closed = once(child, 'close');
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
  const questions = [];
  try {
    send({ type: 'prompt', message: 'go' });
    for await (const line of createInterface(child.stdout)) {
      const { type, method, id, message } = JSON.parse(line);
      if (type === 'agent_settled') break;
      if (method !== 'confirm') continue;
      questions.push(message);
      send({ type: 'extension_ui_response', id, confirmed: confirms(message) });
    }
    return { questions, requests: model.requests };
  } finally {
    child.kill('SIGKILL');
    await Promise.all([closed, model.close()]);
  }
}
