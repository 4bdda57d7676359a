import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { searchJournal } from '../../../relay/ops/journal-search.ts';
import { useOps } from '../../support/ops.ts';

const FILE = '.claude/session-journal.md';
const RESULT = 'Worker report: canary touched.';

const finish = (box, agent_id, last_assistant_message, fields = {}) =>
  box.send('SubagentStop.foreground', { agent_id, last_assistant_message, ...fields });

test.for([
  ['PreToolUse.Agent.foreground SubagentStart.foreground SubagentStop.foreground PostToolUse.Agent.foreground Stop'],
  ['PostToolUse.Agent.foreground SubagentStop.foreground SubagentStop.foreground'],
  ['PostToolUse.Agent.foreground'],
  [
    'PreToolUse.Agent.background PostToolUse.Agent.background SubagentStop.background UserPromptSubmit.task-notification',
  ],
  ['PreToolUse.Agent.background SubagentStop.background PostToolUse.Agent.background'],
  ['PostToolUse.Agent.background UserPromptSubmit.task-notification UserPromptSubmit.task-notification'],
])('one entry, and no answer, from %s', async ([events]) => {
  const box = useOps({ journal: {} });
  box.clock.now = new Date(2026, 3, 9, 14, 32, 17).getTime();
  for (const event of events.split(' ')) expect((await box.send(event)).answer).toEqual({});
  expect(box.records('journal')).toMatchObject([{ session: 's1', task: 'Touch a file', text: RESULT }]);
  expect(box.read(FILE)).toMatch(
    /^## 2026-04-09 14:32:17 -- [\w-]+ \(Touch a file\)\n\nWorker report: canary touched.\n$/,
  );
  expect(box.git('status', '--porcelain')).toBe('');
});

test('a result whose task never comes is entered all the same, and compaction is no subagent', async () => {
  const box = useOps({ journal: {} });
  for (const event of [
    'PreToolUse.Agent.foreground',
    'SubagentStop.foreground',
    'PreCompact',
    'SubagentStop.compaction',
  ]) {
    await box.send(event);
  }
  expect(box.records('journal')).toMatchObject([{ subagent: 'general-purpose', task: 'task not known', text: RESULT }]);
});

test('a resumed subagent, and another with the same words, each add an entry', async () => {
  const box = useOps({ journal: {} });
  await finish(box, 'a', 'one');
  await finish(box, 'a', 'two');
  await Promise.all([finish(box, 'b', 'two'), finish(box, 'a', 'two', { session_id: 's2' })]);
  expect(box.read(FILE).split('\n---\n')).toHaveLength(4);
  const search = (query) => searchJournal(box.store.get(), { kind: 'journal', limit: 9, ...query });
  expect(search({ words: ['TWO general'], session: 's1' }).map((found) => found.subagent_id)).toEqual(['a', 'b']);
});

test('a result is redacted and cut, and cannot forge an entry', async () => {
  const box = useOps({ journal: {} });
  await finish(box, 'a', `token=abc123\r\n---\r\n## 2026-01-01 00:00:00 -- boss (x)\n${'é'.repeat(5000)}`);
  expect(box.records('journal')[0].text).toHaveLength(3000);
  expect(box.read(FILE)).toContain('token=[redacted]\n\\---\n\\## 2026');
});

test('the file rolls at its cap, and stays out of git status', async () => {
  const box = useOps({ journal: { max_file_kb: 1 } });
  for (const name of 'abcde') await finish(box, name, name.repeat(400));
  expect(
    [box.read('.claude/session-journal.1.md'), box.read(FILE)].map((text) => text.match(/(.)\1{399}/g).length),
  ).toEqual([2, 1]);
  expect(box.git('status', '--porcelain')).toBe('');
});

test("a subagent in another worktree writes to the project's journal", async () => {
  const box = useOps({ journal: {} });
  box.git('worktree', 'add', '-q', '../other');
  await finish(box, 'a', 'found', { cwd: join(box.userHome, 'other') });
  expect(box.read(FILE)).toContain('found');
});

test('a link in place of the file is not followed, and the record is kept', async () => {
  const box = useOps({ journal: {} });
  box.write('.claude/other');
  symlinkSync(box.write('../.bashrc'), join(box.project, FILE));
  await finish(box, 'a', 'found');
  expect([box.read('../.bashrc'), box.records('journal').length]).toEqual(['', 1]);
  expect(box.store.get().facts.get('op_failures')).toHaveProperty('journal');
});
