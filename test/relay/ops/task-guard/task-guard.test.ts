import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addTask, finishTask, listTasks, noteGotcha, startTask } from '../../../../relay/ops/task-guard/actions.ts';
import { actionContextOf } from '../../../support/action-context.ts';
import { SUBAGENT, useOps } from '../../../support/ops.ts';

const write = (box, path = 'src/a.ts', fields = {}, options = {}) =>
  box.before('Write', { file_path: join(box.project, path), content: '' }, fields, options);
const todos = (box, list, fields = {}) =>
  box.after('TodoWrite', { todos: Object.entries(list).map(([content, status]) => ({ content, status })) }, fields);
const tasks = async (box) => listTasks(await actionContextOf(box), true).data;
const states = async (box) => (await tasks(box)).map(({ title, status }) => `${title}: ${status}`);

test('parallel writes create one task for each session, and reads create none', async () => {
  const box = useOps({ task_guard: {} });
  await box.shell('cat README.md > /tmp/copy');
  await write(box, '.claude/next-steps.md');
  expect(await tasks(box)).toEqual([]);
  await Promise.all([write(box), write(box, 'src/b.ts', SUBAGENT), box.shell('touch c', { session_id: 's2' })]);
  expect(await states(box)).toEqual(['Edit src/a.ts: in_progress', 'Edit c: in_progress']);
});

test('strict refuses a write by any tool until the session starts a task', async () => {
  const box = useOps({ task_guard: { strict: true } });
  expect(await write(box)).toMatchObject({ verdict: 'deny', reason: expect.stringContaining('holdgate task start') });
  expect((await box.shell('sed -i s/a/b/ README.md')).verdict).toBe('deny');
  expect((await box.shell('holdgate task start "What this work is"')).verdict).toBe('none');
  expect(await tasks(box)).toEqual([]);

  startTask(await actionContextOf(box, 's1'), 'Fix tax');
  expect((await write(box)).answer).toEqual({});
  expect((await write(box, 'b', SUBAGENT)).verdict).toBe('none');
  expect((await write(box, 'b', { session_id: 's2' })).verdict).toBe('deny');
  startTask(await actionContextOf(box), "The user's");
  expect((await write(box, 'b', { session_id: 's2' })).verdict).toBe('none');
});

test('a subagent in another worktree works under the same task', async () => {
  const box = useOps({ task_guard: { strict: true } });
  box.git('worktree', 'add', '-q', '../tree');
  const there = () => box.shell('touch a', { ...SUBAGENT, cwd: join(box.userHome, 'tree') });
  expect((await there()).verdict).toBe('deny');
  startTask(await actionContextOf(box, 's1'), 'Fix tax');
  expect((await there()).verdict).toBe('none');
});

test.for([
  [false, 'strict', 'deny'],
  [false, ' STRICT', 'deny'],
  [false, 'off', 'none'],
  [true, 'off', 'deny'],
  [true, 'warn', 'deny'],
])('with strict: %s, the variable %s gives %s', async ([strict, value, verdict]) => {
  const box = useOps({ task_guard: { strict } });
  expect((await write(box, 'a', {}, { env: { HOLDGATE_TASK_GUARD_MODE: value } })).verdict).toBe(verdict);
});

test.for(['review', 'completed'])('an edit takes a task back from %s, and its review is stale', async (status) => {
  const box = useOps({ task_guard: { strict: true } });
  const desk = await actionContextOf(box, 's1');
  startTask(desk, 'Fix tax');
  finishTask(desk, status, undefined);
  expect((await write(box)).context).toContain('its review is stale');
  expect(await tasks(box)).toMatchObject([{ status: 'in_progress', review_stale: true }]);
  expect((await write(box)).answer).toEqual({});
  expect(finishTask(desk, 'review', '1').data).toMatchObject({ status: 'review', review_stale: false });
});

test('a write that a rule refuses changes no task', async () => {
  const rules = [{ id: 'no', action: 'deny', reason: 'No.', match: { write: ['src/**'] } }];
  const box = useOps({ task_guard: {} }, { policy: { rules } });
  expect((await write(box)).verdict).toBe('deny');
  expect(await tasks(box)).toEqual([]);
});

test("the agent's task events feed the list, each once", async () => {
  const box = useOps({ task_guard: { strict: true } });
  addTask(await actionContextOf(box), 'write  tests.');
  await box.send('TaskCreated');
  await box.send('PostToolUse.TaskCreate');
  expect(await states(box)).toEqual(['Write tests: pending']);
  await box.after('TaskUpdate', { taskId: '1', status: 'in_progress' });
  expect((await write(box)).verdict).toBe('none');
  await box.send('TaskCompleted');
  expect(await states(box)).toEqual(['Write tests: completed']);
});

test("a todo list is mirrored, and one agent's list leaves another's alone", async () => {
  const box = useOps({ task_guard: {} });
  await todos(box, { One: 'in_progress', Two: 'pending', Three: 'pending' });
  await todos(box, { Four: 'pending' }, SUBAGENT);
  await todos(box, { One: 'completed', Two: 'in_progress' });
  expect(await states(box)).toEqual(['One: completed', 'Two: in_progress', 'Three: dropped', 'Four: pending']);
});

test('gotchas reach subagents and whoever starts the task next', async () => {
  const box = useOps({ task_guard: {} });
  startTask(await actionContextOf(box, 's1'), 'Fix tax');
  noteGotcha(await actionContextOf(box, 's1'), 'Rates are in basis points', undefined);
  expect((await box.send('SubagentStart.foreground')).context).toContain('> Rates are in basis points');
  expect(startTask(await actionContextOf(box, 's2'), '1').lines.join('\n')).toContain('basis points');
});

test('bad input is refused with its cause', async () => {
  const desk = await actionContextOf(useOps({ task_guard: {} }));
  expect(() => addTask(desk, ' ')).toThrow('empty');
  expect(() => addTask(desk, 'x'.repeat(201))).toThrow('the most is 200');
  expect(() => startTask(desk, '9')).toThrow('no task 9');
  expect(() => finishTask(desk, 'completed', undefined)).toThrow('No task is active');
});

test.for(['s1', undefined])('todos do not take the place of the task that %s started', async (starter) => {
  const box = useOps({ task_guard: { strict: true } });
  startTask(await actionContextOf(box, starter), 'Fix tax');
  noteGotcha(await actionContextOf(box, starter), 'Rates are in basis points', undefined);
  await todos(box, { One: 'in_progress' });
  expect((await box.send('SubagentStart.foreground')).context).toContain('basis points');
  await todos(box, { One: 'completed' });
  expect((await write(box)).answer).toEqual({});
  finishTask(await actionContextOf(box, 's1'), 'completed', undefined);
  expect(await states(box)).toEqual(['Fix tax: completed', 'One: completed']);
});

test("a subagent's finished todo is not reopened while the lead's is in progress", async () => {
  const box = useOps({ task_guard: {} });
  await todos(box, { Lead: 'in_progress' });
  await todos(box, { Part: 'in_progress' }, SUBAGENT);
  await todos(box, { Part: 'completed' }, SUBAGENT);
  expect((await write(box)).answer).toEqual({});
  expect(await states(box)).toEqual(['Lead: in_progress', 'Part: completed']);
});

test('a lead that delegates is told to start a task, and so is a subagent that has none', async () => {
  const box = useOps({ task_guard: { strict: true }, delegation: {}, session_context: {} });
  expect((await box.send('SessionStart.startup')).context).toContain('holdgate task start');
  expect((await write(box, 'a', SUBAGENT)).reason).toContain('A task that the lead starts');
  expect((await box.shell('holdgate task start "Fix tax"')).answer).toEqual({});
});
