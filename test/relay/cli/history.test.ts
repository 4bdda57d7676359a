// The commands are only judged.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { searchHistory } from '../../../relay/cli/history-search.ts';
import { removeUserPolicy } from '../../../relay/policy/user-policy.ts';
import { timestamp } from '../../../schema/common.ts';
import { DIST, jsonLines, run } from '../../support/machine.ts';
import { useOps } from '../../support/ops.ts';

function useHistory() {
  const ops = useOps(
    {},
    { policy: { rules: [{ id: 'frozen', action: 'deny', reason: 'No.', match: { write: 'f' } }] } },
  );
  ops.git('remote', 'add', 'origin', 'git@github.com:example/shop.git');
  const find = (filters, folder = '.') =>
    searchHistory(ops.device, { ...ops.world(), cwd: join(ops.project, folder) }, { words: [], ...filters })
      .map(({ subject }) => subject)
      .toArray()
      .reverse();
  const holdgate = (...args) =>
    run([process.execPath, join(DIST, 'holdgate.js'), 'history', ...args], { cwd: ops.project, env: ops.env });
  return { ...ops, find, holdgate };
}

test('each filter finds its calls, however a path or a repository is spelt', async () => {
  const { shell, write, find, clock, project } = useHistory();
  write('src/a.ts');
  const [read, edit, wipe, fetch, refused] = [
    'cat src/a.ts',
    'cd src; touch a.ts',
    'rm -r src',
    'curl api.x.io',
    'touch f',
  ];
  for (const command of [read, edit, wipe]) await shell(command);
  clock.now += 1000;
  await shell(fetch, { session_id: 'other-session' });
  await shell(refused);

  for (const path of [
    'src/a.ts',
    './src/a.ts',
    'src/',
    'src\\a.ts',
    '~/project/src/a.ts',
    `${project}/src`,
    'src/*.ts',
  ]) {
    expect(find({ path }), path).toEqual([read, edit, wipe]);
  }
  expect(find({ path: 'a.ts' }, 'src')).toEqual([read, edit, wipe]);
  expect(find({ path: '../f' }, 'src')).toEqual([refused]);
  expect(find({ path: 'src/a.ts' }, '..')).toEqual([read, edit, wipe]);
  expect(find({ path: './src/a.ts' }, '..')).toEqual([]);
  expect(find({ path: 'src/a.ts', changes: true })).toEqual([edit, wipe]);
  expect(find({ host: 'x.io' })).toEqual([fetch]);
  expect(find({ session: 'other' })).toEqual([fetch]);
  expect(find({ verdict: ['denied', 'asked'] })).toEqual([refused]);
  expect(find({ words: ['TOUCH', 'src/a.ts'] })).toEqual([edit]);
  expect(find({ words: ['frozen'] })).toEqual([refused]);
  expect(find({ since: timestamp(clock.now) })).toEqual([fetch, refused]);
  expect(find({ until: timestamp(clock.now) })).toEqual([read, edit, wipe]);
  const counts = ['shop', 'Example/Shop', 'https://github.com/example/shop.git', 'hop'].map(
    (repo) => find({ repo }).length,
  );
  expect(counts).toEqual([5, 5, 5, 0]);
  expect([find({ agent: 'claude-code' }).length, find({ agent: 'codex' }).length]).toEqual([5, 0]);
});

test('a path finds a call whose unknown part may be it, and a sweep of the repository only when asked', async () => {
  const { shell, before, find } = useHistory();
  await shell('touch "logs/$(date).txt" "$OUT"');
  await before('Grep', { pattern: 'needle' });
  expect(find({ path: 'logs/monday.txt' })).toEqual(['touch "logs/$(date).txt" "$OUT"']);
  expect(find({ path: 'logs/monday.md' })).toEqual([]);
  expect(find({ path: 'logs/monday.md', broad: true })).toEqual(['needle in .']);
});

test('it has the calls made with no policy, those of 0.1.0, and those too long for a backtest', async () => {
  const { shell, find, store, home, project, clock } = useHistory();
  removeUserPolicy(home);
  const call = { tool: 'Bash', input: {}, actions: [{ kind: 'shell', shell: 'bash', command: 'touch old' }] };
  store.get().history.add({ agent: 'claude-code', cwd: project, actor: {}, call }, clock.now);
  await shell(`echo ${'x'.repeat(20_000)} > long`);
  expect(find({ path: 'old', repo: 'shop' })).toEqual(['touch old']);
  expect(find({ path: 'long' })).toEqual([expect.stringMatching(/^echo x{200,300}…$/)]);
  expect(store.get().history.since(0)).toHaveLength(1);
});

test('the command prints a call on one line, with control characters as text', async () => {
  const { shell, holdgate } = useHistory();
  const command = 'echo "\u001b[2J\u009b\u202e"\ntouch f';
  await shell(command, { session_id: '\u001b]0;title' });
  const [table, json, wrong] = await Promise.all([holdgate(), holdgate('--json'), holdgate('--verdict', 'refused')]);
  expect(table.stdout).toMatch(
    /^[ -~⏎]+ shop +denied +Bash +echo "\\u001b\[2J\\u009b\\u202e" ⏎ touch f {2}\[frozen\]\n$/,
  );
  expect(jsonLines(json.stdout)).toMatchObject([{ subject: command, written: ['f'], rules: ['frozen'] }]);
  expect(wrong).toMatchObject({ status: 1, stderr: expect.stringContaining('allowed, warned, asked, denied') });
});
