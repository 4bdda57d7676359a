// The plugin's client of the relay, with a real relay and launcher, and the two agents' own spellings.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { askHoldgate } from '../../../relay/agents/in-process/relay-client.ts';
import { opencode } from '../../../relay/agents/opencode/index.ts';
import { pi } from '../../../relay/agents/pi/index.ts';
import { canaryPolicy, PATIENTLY, useMachine } from '../../support/fixtures.ts';

async function wired(head?: string) {
  const machine = useMachine();
  await machine.use(canaryPolicy(head));
  await machine.must(['install', '--agent', 'pi']);
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, value] of Object.entries({ ...machine.env, HOLDGATE_NO_RELAY: '1' })) vi.stubEnv(name, value);
  const launcher = join(machine.holdgateHome, 'bin/holdgate-hook');
  async function ask(command, { event = 'PreToolUse', limitMs = 60_000 } = {}) {
    const setup = { launcher, home: machine.holdgateHome, variables: ['HOME', 'PATH'], limitMs };
    const call = { tool_name: 'bash', tool_input: { command } };
    const payload = { hook_event_name: event, session_id: 's', cwd: machine.project, ...call };
    return (await askHoldgate(setup, 'pi', payload)).hookSpecificOutput?.permissionDecisionReason;
  }
  return { machine, launcher, ask, address: join(machine.holdgateHome, 'relay.address') };
}

test('the relay answers, a large event too, and when it freezes the launcher does, logging the call once', async () => {
  const { machine, launcher, ask, address } = await wired();
  await machine.must(['relay', 'start']);
  const script = machine.read(launcher);
  machine.write(launcher, '#!/bin/sh\nexit 1\n');
  expect(await ask(`echo ${'é'.repeat(20_000)}`)).toBeUndefined();
  expect(await ask('touch café')).toContain('touch café');

  machine.write(launcher, script);
  const pid = Number.parseInt(readFileSync(address, 'utf8'), 10);
  process.kill(pid, 'SIGSTOP');
  const reason = await ask('touch b').finally(() => process.kill(pid, 'SIGCONT'));
  expect(reason).toContain('no-touch');
  await expect.poll(machine.rejects, PATIENTLY).toHaveLength(2);
});

test("a listener without the relay's proof is sent no event, and its answer is not taken", async () => {
  const { machine, ask, address } = await wired();
  let heard = '';
  const listener = createServer((socket) => {
    socket.on('error', () => {}).on('data', (bytes) => (heard += bytes));
    socket.write(`HTTP/1.1 100 ${'b'.repeat(32)}\r\n\r\nHTTP/1.1 200 OK\r\n\r\n{}\n`);
  });
  onTestFinished(() => void listener.close());
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  machine.write(address, `1 ${listener.address().port} token ${'a'.repeat(32)}\nnone none unknown\n`);
  expect(await ask('touch private-name')).toContain('no-touch');
  expect(heard).toContain('POST /hook');
  expect(heard).not.toContain('private-name');
});

test.for(['deny', 'allow'])('with no answer in time, on_error: %s decides a call and nothing else', async (choice) => {
  const { machine, launcher, ask } = await wired(`mode: enforce\non_error: ${choice}`);
  machine.write(launcher, '#!/bin/sh\nexec sleep 30\n');
  const refusal = expect.stringContaining('it failed while checking this call');
  expect(await ask('ls', { limitMs: 200 })).toEqual(choice === 'deny' ? refusal : undefined);
  expect(await ask('ls', { limitMs: 200, event: 'PostToolUse' })).toBeUndefined();
});

const callOf = (agent, tool_name, tool_input, more = {}) =>
  agent.read({ hook_event_name: 'PreToolUse', tool_name, tool_input, ...more }, {}).call;

test('pi reads the other spellings of a path, and knows an MCP tool by its hyphens', () => {
  const paths = callOf(pi, 'read', { path: "my\u00A0key's.pem" }).actions.map(({ path }) => path);
  expect(paths).toEqual(expect.arrayContaining(["my\u00A0key's.pem", "my key's.pem", 'my key\u2019s.pem']));
  expect(callOf(pi, 'mcp__my_wiki__get_page', {}).aliases).toContain('mcp__my-wiki__get_page');
});

test("OpenCode's longest server name splits an MCP tool, and no server hides a tool of its own", () => {
  const servers = { mcp_servers: ['my', 'my.wiki', 'apply'] };
  expect(callOf(opencode, 'my_wiki_search', {}, servers).tool).toBe('mcp__my_wiki__search');
  const patch = { patchText: '*** Delete File: a' };
  expect(callOf(opencode, 'apply_patch', patch, servers).actions).toEqual([{ kind: 'delete', path: 'a' }]);
});
