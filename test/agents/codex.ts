// Runs the real Codex CLI on a throw-away machine, against a scripted Responses API, with a dummy key.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { definitionHash, stateKey } from '../../relay/agents/codex/trust.ts';
import { handlersIn } from '../../relay/agents/formats/hook-entries.ts';
import { type Machine, run } from '../support/machine.ts';
import { startScriptedServer } from './loopback.ts';
import { withOwnEtc } from './own-etc.ts';

const CODEX = join(import.meta.dirname, 'node_modules/.bin/codex');

const quietAt = (url: string) =>
  [
    'check_for_update_on_startup=false',
    'analytics.enabled=false',
    'feedback.enabled=false',
    'features.plugins=false',
    'features.apps=false',
    'model="gpt-5.5"',
    'model_provider="mock"',
    `model_providers.mock={name="mock",base_url="${url}/v1",wire_api="responses",env_key="MOCK_KEY"}`,
  ].flatMap((setting) => ['-c', setting]);

function itemOf({ type, text, name, input }, id: string) {
  if (type === 'text') return { type: 'message', id, role: 'assistant', content: [{ type: 'output_text', text }] };
  if (typeof input === 'string') return { type: 'custom_tool_call', call_id: id, name, input };
  const [tool, namespace] = name.split('.').reverse();
  return { type: 'function_call', call_id: id, name: tool, namespace, arguments: JSON.stringify(input) };
}

const RESPONSES = {
  laneOf(path, { input }, keys) {
    if (!path.startsWith('/v1/responses')) return undefined;
    const told = JSON.stringify(input.filter(({ role, type }) => role === 'user' || type === 'agent_message'));
    return keys.find((key) => told.includes(key)) ?? 'lead';
  },
  encode: (blocks, serial) => [
    { type: 'response.created', response: { id: `resp_${serial}` } },
    ...blocks.map((block, i) => ({ type: 'response.output_item.done', item: itemOf(block, `call_${serial}_${i}`) })),
    { type: 'response.completed', response: { id: `resp_${serial}` } },
  ],
};

/** What the user does in /hooks. That Codex then runs them shows that `doctor` reckons trust as Codex does. */
export function trustHooks(machine: Machine, path = join(machine.home, '.codex/hooks.json')) {
  const states = handlersIn(JSON.parse(machine.read(path))).map(
    (entry) => `[hooks.state."${stateKey(path, entry)}"]\ntrusted_hash = "${definitionHash(entry)}"\n`,
  );
  machine.write('../.codex/config.toml', states.join('\n'));
}

/** Codex reads requirements only from /etc/codex. */
export const withEtcCodex = (folder: string) => withOwnEtc(folder, '/etc/codex');

/** One `codex exec` to its end. A tool whose input is text, as apply_patch's is, is sent as a custom tool call. */
export async function codex(machine: Machine, script, { prompt = 'go', args = [], env = {}, through = [] } = {}) {
  mkdirSync(join(machine.home, '.codex'), { recursive: true });
  const model = await startScriptedServer(script, RESPONSES);
  try {
    // Its own sandbox needs kernel features that containers lack, and the scripts are harmless.
    const argv = [...through, CODEX, 'exec', ...quietAt(model.url), '--sandbox', 'danger-full-access', ...args, prompt];
    const ended = await run(argv, {
      cwd: machine.project,
      env: { ...machine.env, SHELL: '/bin/bash', MOCK_KEY: 'dummy-key', ...env },
      timeout: 90_000,
    });
    return { ...ended, requests: model.requests };
  } finally {
    await model.close();
  }
}
