// What is particular to OpenCode and pi, which load Holdgate's plugin, beyond the conformance tables.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { canaryPolicy, PATIENTLY, useFleet, useMachine } from '../support/fixtures.ts';
import { manageMachine } from '../support/managed.ts';
import { tool } from './mock-model.ts';
import { opencodeRun } from './opencode.ts';
import { pi, piWithUser } from './pi.ts';

const SERVER = join(import.meta.dirname, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
const PASSWORD = 'w7Kq2mZp9xLr';
const POLICY = `${canaryPolicy('mode: enforce\npacks: [secrets]\nops: { mask: {}, session_context: {}, exit_hold: {}, completion: {} }')}
  - { id: by-name, action: deny, reason: No., match: { tool: mcp__my_disk__list_directory } }
`;

const bash = (command) => tool('bash', { command });
const firstRequest = ({ requests }) => JSON.stringify(requests.find(({ lane }) => lane === 'lead'));

/** Wired at both scopes, so that a call which counted twice would show. */
async function wiredTwice(agent) {
  const machine = useMachine();
  machine.write('.env', `DB_PASSWORD=${PASSWORD}\n`);
  machine.write('app.log', `signed in with ${PASSWORD}\n`);
  machine.write('frozen/.keep', '');
  await machine.use(POLICY);
  for (const scope of ['user', 'project']) await machine.must(['install', '--agent', agent, '--scope', scope]);
  await machine.must(['relay', 'start']);
  // Every answer must now come from the relay.
  rmSync(join(machine.holdgateHome, 'bin/holdgate-hook'));
  return machine;
}

async function expectGuarded(machine, ended, rules) {
  const sent = JSON.stringify(ended.requests);
  expect(sent).not.toContain(PASSWORD);
  expect(sent).toContain('signed in with [holdgate-masked:DB_PASSWORD]');
  expect(firstRequest(ended).split('Nothing is touched here.')).toHaveLength(2);
  expect(['canary', 'frozen/canary', 'allowed'].filter(machine.has)).toEqual(['allowed']);
  expect((await machine.rejects()).map(({ rule, op }) => rule ?? op)).toEqual(rules);
}

function mcpCalls(machine, prefix) {
  const at = (path) => join(machine.project, path);
  return [
    tool(`${prefix}read_text_file`, { path: at('app.log') }),
    tool(`${prefix}write_file`, { path: at('frozen/canary'), content: 'x' }),
    tool(`${prefix}list_directory`, { path: at('.') }),
    tool(`${prefix}write_file`, { path: at('allowed'), content: 'x' }),
  ];
}

test('`opencode run` masks, gives context, judges patches and MCP tools, and logs no hold that it cannot make', async () => {
  const machine = await wiredTwice('opencode');
  const config = { mcp: { my_disk: { type: 'local', command: [process.execPath, SERVER, machine.project] } } };
  const lead = [
    bash('touch canary'),
    bash('cat app.log; exit 3'),
    tool('read', { filePath: join(machine.project, 'app.log') }),
    tool('apply_patch', { patchText: '*** Begin Patch\n*** Add File:frozen/canary\n+x\n*** End Patch' }),
    ...mcpCalls(machine, 'my_disk_'),
  ];
  const ended = await opencodeRun(machine, { lead }, { config, model: 'gpt-5' });
  await expectGuarded(machine, ended, ['no-touch', 'mask', 'mask', 'frozen', 'mask', 'frozen', 'by-name']);
  using store = new DatabaseSync(join(machine.holdgateHome, 'relay.db'));
  expect(store.prepare("SELECT 1 FROM records WHERE kind = 'completion'").all()).toHaveLength(1);
});

test('pi masks, gives context, and judges MCP tools and the calls of a script', async () => {
  const machine = await wiredTwice('pi');
  const my_disk = { command: process.execPath, args: [SERVER, machine.project], exposure: 'direct' };
  machine.write('../.pi/agent/mcp.json', JSON.stringify({ mcpServers: { my_disk } }));
  machine.write('../.pi/agent/settings.json', JSON.stringify({ defaultTools: ['+codemode'] }));
  const lead = [
    tool('codemode', { code: "await tools.bash({ command: 'touch canary' })" }),
    tool('codemode', { code: "return btoa(JSON.stringify(await tools.read({ path: 'app.log' })))" }),
    bash('cat app.log; exit 3'),
    ...mcpCalls(machine, 'mcp__my_disk__'),
  ];
  const ended = await pi(machine, { lead }, { args: ['--approve'] });
  await expectGuarded(machine, ended, ['no-touch', 'mask', 'mask', 'mask', 'frozen', 'by-name', 'exit_hold']);
});

test('pi puts a question to its user, whose answer decides', async () => {
  const machine = useMachine();
  await machine.use(`${canaryPolicy()}
  - { id: first, action: ask, reason: Say yes., match: { write: [granted] } }
  - { id: second, action: ask, reason: Say no., match: { write: [declined] } }
`);
  await machine.must(['install', '--agent', 'pi']);
  const lead = [bash('echo > granted'), bash('echo > declined')];
  const { questions } = await piWithUser(machine, { lead }, (question) => question.includes('Say yes.'));
  expect(questions).toHaveLength(2);
  expect(['granted', 'declined'].filter(machine.has)).toEqual(['granted']);
});

test("OpenCode loads the organisation's plugin for a user who never ran Holdgate", async () => {
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy());
  const user = (await manageMachine(fleet, await fleet.invite(), '--agent', 'opencode')).newUser('dev');
  await opencodeRun(user, { lead: [bash('touch canary'), bash('echo > allowed')] }, { config: { plugin: [] } });
  expect([user.has('canary'), user.has('allowed')]).toEqual([false, true]);
  await expect.poll(() => fleet.records(), PATIENTLY).toMatchObject([{ rule: 'no-touch', agent: 'opencode' }]);
  expect(await user.holdgate(['doctor'])).toMatchObject({ status: 0 });
});
