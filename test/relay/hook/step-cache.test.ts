// The resident relay remembers what it read, and must never answer from what is no longer true.
import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { memo } from '../../../relay/base/memo.ts';
import { createHandler } from '../../faults/handler.ts';

const POLICY = JSON.stringify({
  version: 1,
  mode: 'enforce',
  packs: ['safety'],
  rules: [
    { id: 'frozen', action: 'deny', reason: 'No.', match: { write: 'migrations/**' } },
    { id: 'on-release', action: 'deny', reason: 'No.', match: { run: 'deploy', branch: 'release' } },
    { id: 'by-lead', action: 'deny', reason: 'No.', match: { run: 'announce', actor: 'lead' } },
  ],
});

function relay() {
  const { machine, send, close } = createHandler(POLICY);
  onTestFinished(close);
  async function verdict(fields = {}) {
    const call = { tool_name: 'Bash', tool_input: { command: 'bash run.sh' }, ...fields };
    const answer = await send(Buffer.from(machine.payload('PreToolUse', call)));
    return answer.hookSpecificOutput?.permissionDecision ?? 'pass';
  }
  return { machine, verdict, at: (path: string) => join(machine.project, path) };
}

test('a script is judged as it is now, and so is what it runs and what its globs match', async () => {
  const { machine, verdict, at } = relay();
  machine.write('run.sh', 'bash inner.sh\ntouch */1.sql\n');
  expect([await verdict(), await verdict()]).toEqual(['pass', 'pass']);
  machine.write('inner.sh', 'touch migrations/2\n');
  expect(await verdict()).toBe('deny');
  machine.write('inner.sh', 'touch variations/2\n');
  expect(await verdict()).toBe('pass');
  machine.write('migrations/1.sql', '');
  expect(await verdict()).toBe('deny');
  renameSync(at('migrations/1.sql'), at('migrations/3.sql'));
  expect(await verdict()).toBe('pass');
  symlinkSync('migrations', at('variations'));
  expect(await verdict()).toBe('deny');
  rmSync(at('inner.sh'));
  expect(await verdict()).toBe('pass');
});

test('the same steps are judged again for another branch, actor or commit', async () => {
  const { machine, verdict } = relay();
  machine.write('run.sh', 'deploy\nannounce\n');
  expect([await verdict({ agent_id: 'a1' }), await verdict()]).toEqual(['pass', 'deny']);
  machine.git('checkout', '-qb', 'release');
  expect(await verdict({ agent_id: 'a1' })).toBe('deny');

  machine.write('run.sh', 'git clean -fd\n');
  machine.git('add', 'run.sh');
  expect(await verdict()).toBe('deny');
  machine.git('commit', '-qm', 'Add the script');
  expect(await verdict()).toBe('ask');
  machine.git('pack-refs', '--all');
  expect(await verdict()).toBe('ask');
  machine.git('reset', '-q', '--soft', 'HEAD~');
  expect(await verdict()).toBe('deny');
});

test('a memo depends on just what was read', () => {
  const input = (fields = {}) => ({ a: { list: [1], unread: 1 }, keys: { x: 1 }, find: () => undefined, ...fields });
  const kept = memo(input(), ({ a, keys, find }) => [a.list, Object.keys(keys), find('name')]);
  expect(kept.result).toEqual([[1], ['x'], undefined]);
  expect(kept.holdsFor(input({ a: { list: [1], unread: 2 } }))).toBe(true);
  for (const changed of [{ a: { list: [2] } }, { a: undefined }, { keys: { x: 1, y: 1 } }, { find: () => ({}) }]) {
    expect(kept.holdsFor(input(changed))).toBe(false);
  }
});
