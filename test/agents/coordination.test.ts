// The real client, beside other sessions. Judged by canary files and by what the model was sent.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useMachine } from '../support/fixtures.ts';
import { DIST } from '../support/machine.ts';
import { claude } from './claude.ts';
import { say, tool } from './mock-model.ts';

const policy = (ops) => JSON.stringify({ version: 1, mode: 'enforce', ops });
const bash = (command) => tool('Bash', { command });
const delegate = tool('Agent', { description: 'work', prompt: 'WORKER go', run_in_background: false });

test("it writes only under a task, and around another's reservation, while its own lets its subagent in", async () => {
  const machine = useMachine();
  await machine.enforce(policy({ task_guard: { strict: true }, file_guard: { strict: true } }));
  await machine.must(['reserve', 'theirs', '--purpose', 'Rename'], { env: { HOLDGATE_SESSION: 'other' } });
  const { toolResults } = await claude(machine, {
    lead: [
      bash('touch early'),
      bash('holdgate task start "Fix tax"'),
      bash('holdgate reserve ours'),
      bash('touch theirs'),
      delegate,
    ],
    subagents: { WORKER: [bash('touch ours'), bash('holdgate reserve its')] },
  });
  expect(['early', 'theirs', 'ours'].filter(machine.has)).toEqual(['ours']);
  const told = toolResults.map(({ text }) => text).join('\n');
  expect(told).toContain('theirs is reserved by session other for "Rename"');
  expect(told).toMatch(/its is reserved by subagent \w+ of session [\w-]+ for "Fix tax"/);
  expect(JSON.parse(await machine.must(['reserve', '--json']))).toMatchObject([{ session: 'other' }]);
});

test('mail, a pack and a failing test each reach the model once', async () => {
  const machine = useMachine();
  const suites = [{ run: ['sh', '-c', 'cat a.ts; exit 1'] }];
  const packs = [{ name: 'tax', text: 'PACK-CANARY', keywords: ['tax'] }];
  await machine.enforce(policy({ mail: {}, knowledge: { packs }, test_feedback: { suites, debounce: '1s' } }));
  await machine.must(['mail', 'send', '--overseer', 'MAIL-CANARY']);
  const heard = (request) => JSON.stringify(request).includes('> TEST-CANARY');
  const wait = (request) => (heard(request) ? say('done') : bash('sleep 1'));
  const lead = [
    tool('Write', { file_path: join(machine.project, 'a.ts'), content: 'TEST-CANARY' }),
    ...Array(40).fill(wait),
  ];
  const { requests } = await claude(machine, { lead }, { prompt: 'Fix the taxes' });
  const last = JSON.stringify(requests.findLast(heard));
  for (const canary of [/MAIL-CANARY/g, /PACK-CANARY/g, /> TEST-CANARY/g]) expect(last.match(canary)).toHaveLength(1);
});

test('a held session posts its note through the MCP server, and leaves', async () => {
  const machine = useMachine();
  await machine.enforce(policy({ exit_hold: { max_holds: 3 } }));
  const mcpServers = { holdgate: { command: process.execPath, args: [join(DIST, 'holdgate.js'), 'mcp'] } };
  const lead = [bash('touch work'), say('done'), tool('mcp__holdgate__note', { text: 'NOTE-CANARY' }), say('done')];
  await claude(
    machine,
    { lead },
    { allowed: 'Bash,mcp__holdgate', args: ['--mcp-config', JSON.stringify({ mcpServers })] },
  );
  expect(await machine.rejects()).toMatchObject([{ op: 'exit_hold' }]);
});
