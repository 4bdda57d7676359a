// Several agents on one machine, through the built package.
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { PATIENTLY, useFleet, useMachine } from '../support/fixtures.ts';
import { DIST, jsonLines } from '../support/machine.ts';

const policy = (ops) => JSON.stringify({ version: 1, mode: 'enforce', ops });
const contextOf = ({ answer }) => answer.hookSpecificOutput?.additionalContext;
const as = (session) => ({ env: { CLAUDE_CODE_SESSION_ID: session } });
const write = (machine, session_id, options = {}) =>
  machine.call(
    'Write',
    { file_path: join(machine.project, 'a.ts'), content: '' },
    { fields: { session_id }, ...options },
  );

test('of twenty processes that race for a file, by hook or by command, one wins', async () => {
  const machine = useMachine();
  machine.env.HOLDGATE_NO_RELAY = '1';
  await machine.use(policy({ file_guard: {} }));
  await machine.must(['install']);
  await machine.must(['reserve', '--list']);
  const strict = { env: { HOLDGATE_FILE_GUARD_MODE: 'strict' } };
  const won = await Promise.all(
    Array.from({ length: 20 }, async (_, i) =>
      i % 2
        ? (await write(machine, `r${i}`, strict)).verdict === 'none'
        : (await machine.holdgate(['reserve', 'a.ts'], as(`r${i}`))).status === 0,
    ),
  );
  expect(won.filter(Boolean)).toHaveLength(1);
  expect(JSON.parse(await machine.must(['reserve', '--json']))).toMatchObject([{ session: `r${won.indexOf(true)}` }]);
});

test('a refused agent starts a task and goes on, and tasks that end are announced', async () => {
  const machine = useMachine();
  const notify = { on_task_complete: [{ run: ['sh', '-c', 'cat >> ../completed'] }] };
  await machine.enforce(policy({ task_guard: {}, plan_sync: { import_tasks: true }, notify }));
  const strict = { env: { HOLDGATE_TASK_GUARD_MODE: 'strict' } };
  expect((await write(machine, 's1', strict)).verdict).toBe('deny');
  await machine.must(['task', 'start', 'Fix', 'tax'], as('s1'));
  expect((await write(machine, 's1', strict)).verdict).toBe('none');
  await machine.must(['task', 'complete'], as('s1'));

  await machine.send('SessionStart', { source: 'startup' });
  for (const mark of [' ', 'x']) {
    machine.write('../.claude/plans/tax.md', `- [x] Done before\n- [${mark}] Ship it\n`);
    await machine.send('Stop');
  }
  const announced = () => jsonLines(machine.read('../completed')).map(({ task }) => task);
  await expect.poll(() => announced().sort(), PATIENTLY).toEqual(['Fix tax', 'Ship it']);
  expect(JSON.parse(await machine.must(['task', 'list', '--all', '--json']))).toHaveLength(3);
  expect(await machine.must(['plan', 'tax'])).toContain('- [x] Ship it');
});

test('admin mail goes through the Worker to its team, and an agent cannot send it', async () => {
  const fleet = await useFleet();
  const [red, blue] = [useMachine(), useMachine()];
  await fleet.publish(policy({ mail: {} }));
  for (const [team, device] of Object.entries({ red, blue })) {
    device.env.HOLDGATE_NO_RELAY = '1';
    await fleet.enrol(device, '--team', team);
  }
  expect((await fleet.admin.holdgate(['mail', 'send', '--fleet', 'Mine'], as('s1'))).stderr).toContain('as a peer');
  expect((await red.holdgate(['mail', 'send', '--fleet', 'Mine'])).stderr).toContain('manages no fleet');
  await fleet.admin.must(['mail', 'send', '--team', 'red', 'Main is frozen']);
  for (const device of [red, blue]) await device.must(['sync']);
  expect(contextOf(await red.shell('ls'))).toMatch(/admin.*\n> Main is frozen$/);
  expect(contextOf(await blue.shell('ls'))).toBeUndefined();
});

test("a finished gear's summary reaches a session, which confirms it", async () => {
  const machine = useMachine();
  await machine.enforce(policy({ knowledge: {} }));
  const summary = 'The checkout tests are flaky under parallel workers.';
  await machine.must(['emit', 'gear_complete', '--gear', 'ci', '--reason', 'iteration_cap', '--summary', summary]);
  expect(contextOf(await machine.send('UserPromptSubmit', { prompt: 'Why is checkout flaky?' }))).toContain(summary);
  expect(await machine.must(['knowledge', 'confirm', '1'], as('s1'))).toContain('strength 1.30');
  expect(await machine.must(['knowledge', 'search', 'worker', 'AND"'])).toContain(summary);
});

test('the MCP tools act as whoever calls them, and a note releases the hold of its session alone', async () => {
  const machine = useMachine();
  await machine.enforce(policy({ exit_hold: { max_holds: 5 }, task_guard: {}, file_guard: {}, mail: {} }));
  const client = new Client({ name: 'test', version: '1' });
  const { env, project: cwd } = machine;
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [join(DIST, 'holdgate.js'), 'mcp'], env, cwd }),
  );
  onTestFinished(() => client.close());
  async function use(name, input, fields = {}) {
    await machine.call(`mcp__holdgate__${name}`, input, { fields: { session_id: 's1', ...fields } });
    const { content, isError } = await client.callTool({ name, arguments: input });
    return `${isError ? 'Error: ' : ''}${content[0].text}`;
  }

  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['note', 'task', 'reserve', 'mail', 'journal_search', 'board_search']);
  expect(await use('task', { action: 'start', title: 'Fix tax' })).toBe('Task 1 (in progress, active): Fix tax');
  expect(await use('reserve', { paths: ['src'] }, { agent_id: 'a1' })).toContain(
    'subagent a1 of session s1 for "Fix tax"',
  );
  expect(await use('reserve', { paths: ['src/a'] }, { session_id: 's2' })).toMatch(/^Error: Nothing was reserved/);
  expect(await use('mail', { action: 'send', text: 'Hi', overseer: true })).toMatch(/^Error: .*overseer/s);
  await use('mail', { action: 'send', text: 'Hi' });
  expect(contextOf(await machine.shell('ls'))).toMatch(/peer, session s1.*\n> Hi$/);

  const stop = async (session_id) => (await machine.send('Stop', { session_id })).verdict;
  for (const session_id of ['s1', 's2']) {
    await machine.send('PostToolUse', { session_id, tool_name: 'Write', tool_input: { file_path: join(cwd, 'b') } });
  }
  expect(await stop('s1')).toBe('block');
  await use('note', { text: 'Rates are in basis points.' });
  expect([await stop('s1'), await stop('s2')]).toEqual(['none', 'block']);
  expect(await use('journal_search', { query: 'BASIS rates' })).toContain('> Rates are in basis points.');
});
