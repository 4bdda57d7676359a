// Two real clients in separate homes, with a real server between them.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useFleet, useMachine } from '../support/fixtures.ts';
import { DIST } from '../support/machine.ts';
import { claude } from './claude.ts';
import { say, tool } from './mock-model.ts';

const LESSON = 'Webhook retries need an idempotency key. NOTE-CANARY';

test("a held session's note is in a colleague's model request after a sync, with the server stopped", async () => {
  const fleet = await useFleet();
  await fleet.publish(
    JSON.stringify({ version: 1, mode: 'enforce', ops: { exit_hold: {}, knowledge: { share: 'repo' } } }),
  );
  const [ann, bob] = [useMachine({ user: 'ann' }), useMachine({ user: 'bob' })];
  const code = await fleet.invite('--team', 'web', '--uses', '2');
  const joined = await ann.must(['join', code, '--install', '--owner', 'ann@example.com']);
  await bob.must(['join', code, '--install']);
  for (const said of [joined, await bob.must(['status'])]) expect(said).toMatch(/Findings \(notes, .*\) go up/);

  const postIfHeld = (request) =>
    JSON.stringify(request).includes('holdgate note')
      ? tool('Bash', { command: `holdgate note "${LESSON}"` })
      : say('not held');
  await claude(ann, { lead: [tool('Bash', { command: 'touch work' }), say('done'), postIfHeld, say('done')] });
  expect(await ann.rejects()).toMatchObject([{ op: 'exit_hold' }]);
  await ann.must(['sync']);
  expect(await ann.must(['status', '--uploads'])).toMatch(/sent +\{"kind":"finding".*NOTE-CANARY/);
  await bob.must(['sync']);
  await fleet.stopServer();

  const mcpServers = { holdgate: { command: process.execPath, args: [join(DIST, 'holdgate.js'), 'mcp'] } };
  const { requests, toolResults } = await claude(
    bob,
    { lead: [tool('mcp__holdgate__board_search', { query: 'idempotency' }), say('done')] },
    {
      prompt: 'Why do webhook retries fail?',
      allowed: 'mcp__holdgate',
      args: ['--mcp-config', JSON.stringify({ mcpServers })],
    },
  );
  const beforeAnyTool = requests
    .map((request) => JSON.stringify(request))
    .filter((sent) => !sent.includes('"tool_result"'));
  expect(beforeAnyTool.join()).toMatch(
    /by an agent of \\"ann@example.com\\".*?> Webhook retries need an idempotency key. NOTE-CANARY/,
  );
  expect(toolResults.map(({ text }) => text).join()).toContain(`> ${LESSON}`);
});
