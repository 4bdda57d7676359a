// What `doctor` says of Codex and Gemini is only worth having while they still behave so.
import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../support/fixtures.ts';
import { CLIENTS } from './clients.ts';
import { trustHooks } from './codex.ts';

const [codex, gemini] = ['codex', 'gemini'].map((name) => CLIENTS.find(({ agent }) => agent === name));
const CONFIG = '../.codex/config.toml';

const edit = (path, from, to) => (machine) => machine.write(path, machine.read(path).replace(from, to));
const hooks = (from, to) => edit(codex.settings, from, to);

function trustProject(machine, andFolder) {
  trustHooks(machine, `${machine.project}/.codex/hooks.json`);
  if (andFolder) edit(CONFIG, /$/, `[projects."${machine.project}"]\ntrust_level = "trusted"\n`)(machine);
}

async function verdicts(client, scope, arrange, env = {}) {
  const machine = useMachine();
  client.prepare?.(machine);
  await machine.use(canaryPolicy());
  await machine.must(['install', '--agent', client.agent, '--scope', scope]);
  for (const step of arrange) step(machine);
  await client.run(machine, { lead: [client.shell('mkdir ran'), client.shell('touch canary')] }, { env });
  expect(machine.has('ran')).toBe(true);
  return { stopped: !machine.has('canary'), healthy: (await machine.holdgate(['doctor'], { env })).status === 0 };
}

test.for([
  ['trusted hooks', true, [trustHooks]],
  ['hooks that were never trusted', false, []],
  [
    'a hook changed since it was trusted',
    false,
    [trustHooks, hooks('codex PreToolUse"', 'codex PreToolUse", "timeout": 9')],
  ],
  ['a hook added above ours', false, [trustHooks, hooks('"PreToolUse": [', '"PreToolUse": [{"hooks": []},')]],
  ['a hook turned off in /hooks', false, [trustHooks, edit(CONFIG, /pre_tool_use.*\n/, '$&enabled = false\n')]],
  ['the feature turned off', false, [trustHooks, edit(CONFIG, /^/, 'features.hooks = false\n')]],
  ['a byte-order mark', false, [trustHooks, hooks(/^/, '\uFEFF')]],
  ['an unknown key', false, [trustHooks, hooks('{', '{"version": 1,')]],
  [
    'an http hook',
    false,
    [trustHooks, hooks('"hooks": {', '"hooks": {"PermissionRequest": [{"hooks": [{"type": "http"}]}],')],
  ],
])('doctor and Codex agree on %s', async ([, works, arrange]) => {
  expect(await verdicts(codex, 'user', arrange)).toEqual({ stopped: works, healthy: works });
});

test.for([
  ['trusted', true],
  ['not trusted', false],
])('doctor and Codex agree on a committed hook in a project that is %s', async ([, works]) => {
  const trust = (machine) => trustProject(machine, works);
  expect(await verdicts(codex, 'project', [trust])).toEqual({ stopped: works, healthy: works });
});

test.for([
  ['a committed hook, and comments', true, '// mine\n{'],
  ['hooks turned off', false, '{"hooksConfig": {"enabled": false},'],
  ['our hook turned off', false, '{"hooksConfig": {"disabled": ["holdgate"]},'],
])('doctor and Gemini agree on %s', async ([, works, opening]) => {
  const arrange = [edit('.gemini/settings.json', '{', opening)];
  expect(await verdicts(gemini, 'project', arrange)).toEqual({ stopped: works, healthy: works });
});

test.for(['claude-code', 'codex'])(
  'the closed hook of %s, committed, lets a colleague without Holdgate work',
  async (name) => {
    const client = CLIENTS.find(({ agent }) => agent === name);
    const machine = useMachine();
    await machine.must(['install', '--agent', name, '--scope', 'project']);
    if (client === codex) trustProject(machine, true);
    rmSync(machine.holdgateHome, { recursive: true });
    await client.run(machine, { lead: [client.shell('mkdir ran')] });
    expect(machine.has('ran')).toBe(true);
  },
);
