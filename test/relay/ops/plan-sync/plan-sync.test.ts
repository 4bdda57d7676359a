import { rmSync, symlinkSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { stepsOf } from '../../../../relay/ops/plan-sync/steps.ts';
import { Plans } from '../../../../relay/ops/plan-sync/tables.ts';
import { finishTask } from '../../../../relay/ops/task-guard/actions.ts';
import { Tasks } from '../../../../relay/ops/task-guard/tables.ts';
import { actionContextOf } from '../../../support/action-context.ts';
import { useOps } from '../../../support/ops.ts';

const save = (box, text, name = 'tax') => box.write(`../.claude/plans/${name}.md`, text);
const plan = (box, text, name?, fields = {}, options = {}) =>
  box.before('Write', { file_path: save(box, text, name), content: text }, fields, options);
const synced = (box) =>
  box.store
    .get()
    .tables(Plans)
    .synced(box.project)
    .map(({ path }) => basename(path));
const tasks = (box) =>
  box.store
    .get()
    .tables(Tasks)
    .list(box.project, { all: true })
    .map(({ title, status }) => `${title}: ${status}`);

test.for([
  ['# Plan\r\n\r\n1. **Add** a table.\r\n   1. detail\r\n\r\n2) Fill it\r\n', ['Add a table', 'Fill it']],
  ['1. Context\n- [ ] One\n  - [ ] detail\n* [X] Two\n- [ ] one', ['one', 'Two']],
  ['## Step 1: One\n1. detail\n## STEP 2 — Two\n## Verification\n1. Run', ['One', 'Two']],
  ['## Context\n1. Why\n## Steps\n- One\n- Two\n## Verification\n- [ ] Run', ['One', 'Two']],
  ['1. One\n```\n2. code\n```\n2. Two', ['One', 'Two']],
  ['Only prose.\n- and a remark', []],
])('the steps of %j', ([text, titles]) => {
  expect(stepsOf(text).map(({ title }) => title)).toEqual(titles);
});

test('a plan is synced at Stop, and again only when its content changes', async () => {
  const box = useOps({ plan_sync: { copy_to: 'docs/plans' } });
  await plan(box, '1. One\n');
  expect(synced(box)).toEqual([]);
  await box.stop();
  expect([synced(box), box.read('docs/plans/tax.md'), tasks(box)]).toEqual([['tax.md'], '1. One\n', []]);
  rmSync(join(box.project, 'docs'), { recursive: true });
  save(box, '1. One\r\n');
  await box.stop();
  expect(box.has('docs')).toBe(false);
  save(box, '1. Two\n');
  await box.stop({ session_id: 'later' });
  expect(box.read('docs/plans/tax.md')).toBe('1. Two\n');
});

test('steps become tasks once, however the plan is renumbered or repeated', async () => {
  const box = useOps({ plan_sync: { import_tasks: true }, task_guard: {} });
  await plan(box, '- [ ] One\n- [ ] Two\n- [ ] Three\n- [ ] Four\n');
  await Promise.all([box.stop(), box.stop({ session_id: 's2' })]);
  finishTask(await actionContextOf(box), 'completed', '1');
  save(box, '- [ ] New\n- [x] two.\n- [ ] One\n- [ ] Four\n');
  await plan(box, '1. Four', 'other');
  await box.stop();
  await box.after('TodoWrite', { todos: [{ content: 'New', status: 'in_progress' }] });
  expect(tasks(box)).toEqual([
    'One: completed',
    'two: completed',
    'Three: dropped',
    'Four: pending',
    'New: in_progress',
  ]);
});

test("old plans and other projects' are left alone, while one that appears unseen is taken", async () => {
  const box = useOps({ plan_sync: {} });
  utimesSync(save(box, '1. Old', 'old'), 1, 1);
  await box.send('SessionStart.startup');
  const cwd = join(box.write('../elsewhere/a'), '..');
  const elsewhere = [{ session_id: 'far', cwd }, { env: { CLAUDE_PROJECT_DIR: cwd } }];
  await plan(box, '1. Theirs', 'theirs', ...elsewhere);
  box.use({});
  await plan(box, '1. Private', 'out-of-scope', ...elsewhere);
  box.use({ plan_sync: {} });
  save(box, '1. Unseen', 'unseen');
  await box.stop();
  expect(synced(box)).toEqual(['unseen.md']);
});

test('an accepted plan is synced, and one that is too large is named once', async () => {
  const box = useOps({ plan_sync: {} });
  save(box, '1. Greet', 'luminous-juggling-quiche');
  await box.send('PostToolUse.ExitPlanMode');
  await plan(box, 'x'.repeat(300_000));
  expect((await box.stop()).notice).toContain('tax.md is not synced');
  expect([(await box.stop()).answer, synced(box)]).toEqual([{}, ['luminous-juggling-quiche.md']]);
});

test('no copy is written outside the project', async () => {
  expect(() => useOps({ plan_sync: { copy_to: '../plans' } })).toThrow('inside the project');
  const box = useOps({ plan_sync: { copy_to: 'docs' } });
  symlinkSync(box.userHome, join(box.project, 'docs'));
  await plan(box, '1. One');
  await box.stop();
  expect([box.has('../tax.md'), box.logged]).toEqual([false, [expect.stringContaining('leads out of the project')]]);
});
