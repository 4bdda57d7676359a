import { execFileSync } from 'node:child_process';
import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { searchJournal } from '../../../../relay/ops/journal/actions.ts';
import { useOps } from '../../../support/ops.ts';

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

/** All that the project's folder holds apart from git's own, as a package tool that ignores nothing else takes it. */
const archiveOf = (box) =>
  execFileSync('tar', ['-cf', '-', '--exclude=./.git', '.'], { cwd: box.project, encoding: 'latin1' });

test.for([
  ['a repository', () => {}],
  ['a plain folder', (box) => rmSync(join(box.project, '.git'), { recursive: true })],
])('no package or archive of %s holds the journal', async ([, prepare]) => {
  const box = useOps({ journal: { max_file_kb: 1 } });
  prepare(box);
  box.write('package.json', '{"name":"shop","version":"1.0.0"}');
  for (const name of 'abc') await finish(box, name, `Private finding ${name.repeat(400)}`);
  expect(box.read(FILE)).toContain('Private finding');
  const env = { ...box.env, npm_config_update_notifier: 'false' };
  const packed = execFileSync('npm', ['pack', '--dry-run', '--json', '--offline'], { cwd: box.project, env });
  expect(JSON.parse(packed)[0].files.map(({ path }) => path)).toEqual(['README.md', 'package.json']);
  expect(archiveOf(box)).not.toContain('Private finding');
});

test('a journal that lies in the project moves out when a session starts, and loses nothing', async () => {
  const box = useOps({ journal: {} });
  box.write(FILE, 'Private and recent\n');
  box.write('.claude/session-journal.1.md', 'Private and old\n');
  await box.send('SessionStart.startup.interactive');
  expect(archiveOf(box)).not.toContain('Private');
  await finish(box, 'a', 'found');
  expect(box.read(FILE)).toMatch(/^Private and recent\n.*found/s);
  expect(box.read('.claude/session-journal.1.md')).toBe('Private and old\n');
});

test('a committed journal stays a file', async () => {
  const box = useOps({ journal: {} });
  box.write(FILE, 'Shared\n');
  box.git('add', FILE);
  box.git('commit', '-qm', 'Share');
  await finish(box, 'a', 'found');
  expect(box.git('diff')).toMatch(/ Shared\n.*\+found/s);
});

test('the journal follows a project that moves, and starts afresh once it is deleted', async () => {
  const box = useOps({ journal: {} });
  await finish(box, 'a', 'first');
  const moved = join(box.userHome, 'moved');
  renameSync(box.project, moved);
  const report = (id) =>
    box.send(
      'SubagentStop.foreground',
      { agent_id: id, last_assistant_message: id, cwd: moved },
      { env: { CLAUDE_PROJECT_DIR: moved } },
    );
  await report('second');
  expect(box.read(join(moved, FILE))).toMatch(/first.*second/s);
  rmSync(join(moved, FILE));
  await report('third');
  expect(box.read(join(moved, FILE)).match(/first|second|third/g)).toEqual(['third']);
});

test('the safety pack lets an agent read the journal', async () => {
  const box = useOps({ journal: {} }, { policy: { packs: ['safety'] } });
  await finish(box, 'a', 'found');
  expect((await box.before('Read', { file_path: join(box.project, FILE) })).verdict).toBe('none');
});
