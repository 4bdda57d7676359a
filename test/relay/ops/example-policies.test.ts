// Each example under docs/ does what it is there to show.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { postNote } from '../../../relay/ops/exit-hold/actions.ts';
import { startTask } from '../../../relay/ops/task-guard/actions.ts';
import { writeUserPolicy } from '../../../relay/policy/user-policy.ts';
import { actionContextOf } from '../../support/action-context.ts';
import { SUBAGENT, useOps } from '../../support/ops.ts';

function useExample(name) {
  const box = useOps();
  const text = readFileSync(join(import.meta.dirname, '../../../docs/examples', name), 'utf8');
  writeUserPolicy(box.home, name, compilePolicy(text, name).policy);
  return box;
}

test('a lead that delegates', async () => {
  const box = useExample('delegating-lead.yaml');
  expect(await box.shell('touch web/a.ts')).toMatchObject({
    verdict: 'deny',
    reason: expect.stringContaining('frontend'),
  });
  expect((await box.shell('touch web/a.ts', SUBAGENT)).verdict).toBe('none');
  expect((await box.shell('touch web/a.ts', { ...SUBAGENT, agent_id: 'a2' })).verdict).toBe('deny');
  await box.send('SubagentStop.foreground', { ...SUBAGENT, last_assistant_message: 'The cart renders twice.' });
  await box.send('PreCompact');
  expect((await box.send('SessionStart.compact')).context).toContain('The cart renders twice.');
});

test('a team that posts notes', async () => {
  const box = useExample('team-notes.yaml');
  box.git('remote', 'add', 'origin', 'git@github.com:example/shop.git');
  await box.edit('src/cart.ts');
  expect((await box.stop()).verdict).toBe('block');
  await postNote(box.device, box.world(), { text: 'The cart renders twice unless cart.ts memoises totals.' });
  expect((await box.stop()).verdict).toBe('none');
  expect((await box.shell('touch src/cart.ts', { session_id: 's2' })).context).toContain('memoises totals');
});

test('several agents in one repository', async () => {
  const box = useExample('shared-repository.yaml');
  const edit = (session_id) => box.shell('touch src/billing/tax.ts', { session_id });
  expect((await edit('s1')).reason).toContain('task_guard');
  for (const session of ['s1', 's2']) startTask(await actionContextOf(box, session), `Work of ${session}`);
  expect(await edit('s1')).toMatchObject({ verdict: 'none', context: expect.stringContaining('whole cents') });
  expect((await edit('s2')).reason).toMatch(/"Work of s1".*holdgate mail send --to s1/s);
  for (const advised of ['holdgate mail send --to s1 "TEXT"', 'holdgate task list', 'holdgate reserve src/api']) {
    expect((await box.shell(advised, { session_id: 's2' })).verdict).toBe('none');
  }
});
