import { expect, test } from 'vitest';
import { projectOf } from '../../../../relay/ops/project.ts';
import { Markers } from '../../../../relay/ops/snapshot/tables.ts';
import { Tasks } from '../../../../relay/ops/task-guard/tables.ts';
import { useMachine } from '../../../support/fixtures.ts';
import { jsonLines } from '../../../support/machine.ts';
import { useOps } from '../../../support/ops.ts';

test('a marker is saved before compaction, and restored after it and on resume', async () => {
  const box = useOps({ snapshot: {}, journal: {} });
  const tasks = box.store.get().tables(Tasks);
  const hand = { project: projectOf(box.world()), session: 's1', now: box.clock.now };
  const task = tasks.add(hand, 'Add paging', 'command');
  tasks.move(hand, task, 'in_progress');
  tasks.addGotcha(task, 'Cursors are opaque');
  box.write('src.ts');
  const todos = [
    { content: 'Done already', status: 'completed' },
    { content: 'Write docs', status: 'pending' },
  ];
  await box.after('TodoWrite', { todos });
  await box.send('PostToolUse.ExitPlanMode', { tool_response: { plan: 'First the index.' } });
  await box.send('PostToolUse.Agent.foreground');
  await box.send('PreCompact');

  const env = { CLAUDE_ENV_FILE: box.write('../env') };
  const { context } = await box.send('SessionStart.compact', {}, { env });
  const kept = [
    'Branch: main',
    '?? src.ts',
    'Add paging',
    'Write docs',
    'Cursors are',
    'First the index.',
    'canary touched',
  ];
  expect(kept.filter((text) => !context.includes(text))).toEqual([]);
  expect(context).not.toContain('Done already');
  expect(context).toMatch(/made 1 report, [\s\S]*The latest report:/);
  const [{ id }] = box.store.get().tables(Markers).list({});
  expect(box.read('../env')).toBe(`export HOLDGATE_SESSION_RESTORED=1\nexport HOLDGATE_SNAPSHOT_ID=${id}\n`);

  await box.send('PostCompact');
  expect((await box.send('SessionStart.resume')).context).toContain('Summary at compaction:\nscripted summary\n');
  expect((await box.send('SessionStart.resume', { session_id: 's2' })).answer).toEqual({});
  expect((await box.send('SessionStart.clear')).answer).toEqual({});
});

test('a restore keeps to its budget, has the newest reports, and points to the rest', async () => {
  const box = useOps({ snapshot: {}, journal: {} });
  await box.send('PostToolUse.ExitPlanMode', { tool_response: { plan: 'step\n'.repeat(9000) } });
  for (let index = 1; index <= 40; index++) {
    await box.send('SubagentStop.foreground', {
      agent_id: `a${index}`,
      last_assistant_message: `F${index} `.repeat(900),
    });
  }
  await box.send('PreCompact');
  const { context } = await box.send('SessionStart.compact');
  expect(context.length).toBeLessThanOrEqual(6000);
  expect(context).toMatch(/marker show[\s\S]*40 reports.*session-journal\.md[\s\S]*Branch: main[\s\S]*F40 /);
});

test('holdgate marker creates, lists and shows markers', async () => {
  const machine = useMachine();
  await machine.must(['marker', 'create', 'before lunch', '--summary', 'Half done.']);
  const [{ id, ...marker }] = jsonLines(await machine.must(['marker', '--json']));
  expect(marker).toMatchObject({ name: 'before lunch', branch: 'main' });
  expect(await machine.must(['marker', 'show', id])).toContain('Summary: Half done.');
  expect(await machine.holdgate(['marker', 'show', 'x'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no marker x'),
  });
});
