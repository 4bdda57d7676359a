// The runner is the real background process. The suite is a script that fails while a source says "bad".
import { rmSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { reportOf } from '../../../../relay/ops/test-feedback/result.ts';
import { SUBAGENT, useOps } from '../../../support/ops.ts';

const SCRIPT = 'echo $$ "$@" >> ../runs; while [ -e ../hold ]; do sleep 0.05; done; ! grep -r bad src';
const until = (condition) => vi.waitUntil(condition, { timeout: 40_000, interval: 25 });

function useSuite(settings = {}, run = ['sh', '-c', SCRIPT, 'suite', '{files}']) {
  const box = useOps({ test_feedback: { suites: [{ paths: ['src/**'], run }], debounce: '1s', ...settings } });
  const settled = () => until(() => !box.store.get().db.get('SELECT 1 FROM test_runs WHERE runner IS NOT NULL'));
  onTestFinished(async () => {
    await box.send('SessionEnd.other');
    await settled();
  });
  return {
    ...box,
    settled,
    /** Reported as made `ago` milliseconds ago, so that a test need not sit out the debounce. */
    change(path, content, fields = {}, ago = 1000) {
      box.clock.now = Date.now() - ago;
      return box.after('Write', { file_path: box.write(path, content), content }, fields);
    },
    next: async (fields = {}) => (await box.prompt('go on', fields)).context,
    runs: () => (box.has('../runs') ? box.read('../runs').trim().split('\n') : []),
  };
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test('changes in a row make one run on their files, whose failure is told once, as is the mend', async () => {
  const box = useSuite({ debounce: '1h' });
  await box.change('README.md', 'bad');
  await box.change('src/a.ts', 'bad a');
  await box.change('src/-b $(c).ts', 'good', {}, 3_600_000);
  await box.settled();
  expect(box.runs()).toEqual([expect.stringMatching(/^\d+ \.\/src\/-b \$\(c\)\.ts \.\/src\/a\.ts$/)]);
  expect(await box.next({ session_id: 's2' })).toBeUndefined();
  expect((await box.shell('touch src/a.ts')).context).toBeUndefined();
  expect((await box.shell('ls')).context).toMatch(/failed \(exit code 1\):\n> src\/a.ts:bad a$/);
  expect(await box.next()).toBeUndefined();

  for (const news of [expect.stringContaining('passes again'), undefined]) {
    await box.change('src/a.ts', 'good', {}, 3_600_000);
    await box.settled();
    expect(await box.next()).toEqual(news);
  }
});

test('a change during a run ends it, and only the later result is told', async () => {
  const box = useSuite();
  box.write('../hold');
  await box.change('src/a.ts', 'bad first');
  await until(() => box.runs().length === 1);
  await box.change('src/a.ts', 'bad second');
  await until(() => box.runs().length === 2 && !isAlive(Number.parseInt(box.runs()[0], 10)));
  expect(await box.next()).toBeUndefined();
  rmSync(`${box.userHome}/hold`);
  await box.settled();
  expect(await box.next()).toMatch(/:\n> src\/a.ts:bad second$/);
});

test.for([
  ['an edit', 'src/a.ts'],
  ['a new file', 'src/new.ts'],
])('%s that no hook saw voids the result, and the suite runs again', async ([, path]) => {
  const box = useSuite();
  await box.change('src/a.ts', 'bad first');
  await box.settled();
  box.write(path, 'bad unseen');
  expect([(await box.shell('ls')).context, await box.next()]).toEqual([undefined, undefined]);
  await box.settled();
  expect(await box.next()).toContain('bad unseen');
});

test('a run past its limit is ended and reported, to the lead once the subagent has gone', async () => {
  const box = useSuite({ timeout: '1s' });
  box.write('../hold');
  await box.change('src/a.ts', 'good', SUBAGENT);
  await box.send('SubagentStop.foreground', SUBAGENT);
  await box.settled();
  expect(await box.next()).toContain('did not finish in 1000 ms');
  await until(() => !isAlive(Number.parseInt(box.runs()[0], 10)));
});

test.for([
  [['no-such-runner'], 'ENOENT'],
  [['sh', '-c', 'echo x >> src/a.ts'], 'change while it runs'],
])('%j gives no result, and says why', async ([run, why]) => {
  const box = useSuite({}, run);
  await box.change('src/a.ts', 'good');
  await box.settled();
  expect(await box.next()).toContain(why);
});

test('a long output is cut to its failures and its summary, without colours or secrets', () => {
  const passes = Array.from({ length: 500 }, (_, i) => `✓ handles error ${i}`);
  const failure = ['\x1b[31mFAIL tax.test.ts\x1b[0m', '  got 3 with password=hunter2'];
  const report = reportOf([...passes, ...failure, ...passes, '1 failed'].join('\r\n'));
  expect(report).toMatch(/^FAIL tax.test.ts\n {2}got 3 with password=\[redacted\].*1 failed$/s);
  expect(report.length).toBeLessThan(1900);
});
