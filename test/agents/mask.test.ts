// A planted token and a password from .env, read by each real client. Neither may be in any request to the model.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useMachine } from '../support/fixtures.ts';
import { claude, pluginArgs, watchLauncher } from './claude.ts';
import { CLIENTS } from './clients.ts';
import { copilot } from './copilot.ts';
import { say, tool } from './mock-model.ts';

const TOKEN = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
const PASSWORD = 'w7Kq2mZp9xLr';
const LOG = `pushed with ${TOKEN}\nsigned in with ${PASSWORD}\n`;
const POLICY = 'version: 1\nmode: enforce\npacks: [secrets]\nops: { mask: {} }\n';

function plant() {
  const machine = useMachine();
  machine.write('.env', `DB_PASSWORD=${PASSWORD}\n`);
  machine.write('app.log', LOG);
  return machine;
}

function expectMasked(requests) {
  const sent = JSON.stringify(requests);
  expect([TOKEN, PASSWORD].filter((secret) => sent.includes(secret))).toEqual([]);
  expect(sent).toContain('pushed with [holdgate-masked:github-token]');
  expect(sent).toContain('signed in with [holdgate-masked:DB_PASSWORD]');
}

test.for(['launcher', 'plugin'])('through the %s, Claude Code sends the model no planted secret', async (way) => {
  const machine = plant();
  await machine.enforce(POLICY);
  const launched = watchLauncher(machine);
  machine.write('long.log', LOG + 'an ordinary line\n'.repeat(5000));
  const file_path = join(machine.project, 'app.log');
  const { requests } = await claude(
    machine,
    {
      lead: [
        tool('Bash', { command: 'cat app.log; cat app.log >&2' }),
        tool('Bash', { command: 'cat long.log' }),
        tool('Grep', { pattern: 'with', path: file_path, output_mode: 'content' }),
        tool('Read', { file_path }),
        tool('Write', { file_path, content: 'pushed with [holdgate-masked:github-token]\n' }),
        tool('Edit', { file_path, old_string: 'signed in', new_string: 'logged in' }),
        tool('Agent', { description: 'work', prompt: 'WORKER go', run_in_background: false }),
        say('done'),
      ],
      subagents: { WORKER: [tool('Bash', { command: 'cat app.log' }), say('read')] },
    },
    { args: way === 'plugin' ? pluginArgs(machine) : [], allowed: 'Bash,Write,Edit,Grep' },
  );
  expectMasked(requests);
  expect(launched().includes('PostToolUse')).toBe(way === 'launcher');
  expect(machine.read('app.log')).toBe(LOG.replace('signed', 'logged'));
  expect((await machine.rejects()).map(({ action }) => action).join()).toBe('warn,warn,warn,warn,deny,warn');
});

test('a failed command, which Claude Code lets no hook mask, is logged as an exposure', async () => {
  const machine = plant();
  await machine.enforce(POLICY);
  const { requests } = await claude(machine, { lead: [tool('Bash', { command: 'cat app.log; exit 3' }), say('done')] });
  expect(JSON.stringify(requests)).toContain(TOKEN);
  expect(await machine.rejects()).toMatchObject([{ op: 'mask', after_the_fact: true }]);
});

test('a token that is pasted into a prompt makes no model request', async () => {
  const machine = plant();
  await machine.enforce(POLICY);
  const { requests } = await claude(machine, { lead: [say('done')] }, { prompt: `Push with ${TOKEN}` });
  expect(requests).toEqual([]);
  expect(await machine.rejects()).toMatchObject([{ rule: 'secrets/token-in-prompt' }]);
});

const others = CLIENTS.filter(({ agent, older }) => older || agent === 'codex' || agent === 'gemini');

test.for(others)('$title sends the model no planted secret', async (client) => {
  const machine = plant();
  await client.prepare?.(machine);
  await machine.use(POLICY);
  await machine.must(['install', '--agent', client.agent]);
  await client.trust?.(machine);
  const failing = client.older ? [] : [client.shell('cat app.log; exit 3')];
  expectMasked((await client.run(machine, { lead: [client.shell('cat app.log'), ...failing, say('done')] })).requests);
});

test('Copilot CLI sends the model no planted secret', async () => {
  const machine = plant();
  await machine.use(POLICY);
  await machine.must(['install', '--scope', 'project']);
  const lead = [
    tool('bash', { command: 'cat app.log; exit 3', description: 'Read the log' }),
    tool('view', { path: join(machine.project, 'app.log') }),
  ];
  expectMasked((await copilot(machine, { lead })).requests);
});
