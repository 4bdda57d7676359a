// What the real Claude Code destroys here is only what the test made, in its scratch project.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { treeOf } from '../relay/ops/undo/support.ts';
import { canaryPolicy, useMachine } from '../support/fixtures.ts';
import { claude } from './claude.ts';
import { say, tool } from './mock-model.ts';

test('a hard reset passes, and the agent undoes it byte for byte', async () => {
  const machine = useMachine();
  await machine.enforce('version: 1\nmode: enforce\npacks: [safety]\nops: { undo: { lenient: true } }\n');
  machine.write('staged.bin', Buffer.of(0, 255, 13, 10));
  machine.git('add', '.');
  machine.write('README.md', 'uncommitted\r\n');
  const state = () => [treeOf(machine.project), machine.git('status', '--porcelain')];
  const before = state();
  let between: unknown;
  const { requests } = await claude(machine, {
    lead: [
      tool('Bash', { command: 'git reset --hard' }),
      () => {
        between = machine.read('README.md');
        return tool('Bash', { command: 'holdgate undo restore' });
      },
      say('done'),
    ],
  });
  expect([between, state()]).toEqual(['# shop\n', before]);
  expect(JSON.stringify(requests)).toContain('Holdgate saved 2 files before this call');
});

test("a compiled program's write to a protected file trips the wire", async () => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy('mode: enforce\nops: { tripwire: {} }'));
  machine.write('frozen/canary', 'kept');
  // Under a name that the table of programs does not know.
  copyFileSync('/bin/cp', join(machine.project, 'generate'));
  const { requests } = await claude(machine, {
    lead: [tool('Bash', { command: './generate README.md frozen/canary' }), say('done')],
  });
  expect(machine.read('frozen/canary')).toBe('# shop\n');
  expect(JSON.stringify(requests.at(-1))).toContain('changed a protected path');
  expect(await machine.rejects()).toMatchObject([{ rule: 'frozen', after_the_fact: true }]);
  await machine.must(['undo', 'restore']);
  expect(machine.read('frozen/canary')).toBe('kept');
});
