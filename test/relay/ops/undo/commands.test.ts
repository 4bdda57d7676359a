// What a worried person reads and types. The commands destroy only files that the test made in its scratch project.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { openActionContext } from '../../../../relay/ops/action-context.ts';
import { listLosses } from '../../../../relay/ops/undo/actions.ts';
import { useMachine } from '../../../support/fixtures.ts';
import { useUndo } from './support.ts';

const listed = async (dev) =>
  (await listLosses({ ...(await openActionContext(dev.device, dev.world())), isAgent: false }, { limit: 20 })).lines;

test('a declined call is not taken for the loss, and a later edit is not overwritten', async () => {
  const dev = useUndo();
  dev.write('notes.md', 'the only copy');
  dev.write('fixture.json', 'first');
  await dev.shell('rm fixture.json');
  dev.write('fixture.json', 'edited by the user');
  await dev.prompt('Leave it.');
  await expect(dev.restore()).rejects.toThrow('may not have run (rm fixture.json)');
  dev.clock.now -= 1000;
  await dev.run('rm notes.md');
  await dev.restore();
  expect(['notes.md', 'fixture.json'].map(dev.read)).toEqual(['the only copy', 'edited by the user']);
  expect((await listed(dev)).join('\n')).toContain('fixture.json (the call may not have run)');
  await dev.restore((await dev.list()).find((save) => save.may_not_have_run).id);
  expect(dev.read('fixture.json')).toBe('first');
});

test('the list and the reply say what is back, what is only partly back, and what was removed', async () => {
  const dev = useUndo();
  for (const name of ['a', 'b']) dev.write(`notes/${name}.md`, name);
  await dev.run('rm -r notes');
  expect((await dev.restore(undefined, ['notes/a.md'])).lines[1]).toBe('That undid part of: rm -r notes');
  expect((await listed(dev)).join('\n')).not.toContain('(restored)');
  const { lines, data } = await dev.restore();
  expect(lines.slice(0, 2)).toEqual(['Restored 1 file: notes/b.md', 'That undid: rm -r notes']);
  expect((await listed(dev)).slice(1, 4).map((row) => row.split(/ {2,}/).at(-1))).toEqual([
    'nothing, since it only put files back',
    'nothing, since it only put files back',
    '2 files: notes/a.md, notes/b.md (restored)',
  ]);
  expect((await dev.restore(data.replaced.slice(0, 5))).lines[0]).toBe('Removed 1 file: notes/b.md');
  await expect(dev.restore('abc')).rejects.toThrow('too short');
});

test('the next program is not blamed for what a restore changed', async () => {
  const frozen = { id: 'frozen', action: 'deny', reason: 'No.', match: { write: 'frozen/**' } };
  const dev = useUndo({ tripwire: {} }, { rules: [frozen] });
  dev.write('frozen/kept', 'kept');
  await dev.shell('tool');
  dev.write('frozen/made', 'by the program');
  await dev.ran('tool');
  await sleep(300);
  await dev.checkpoint();
  await dev.restore();
  await dev.shell('tool');
  dev.sh('touch frozen/brief && rm frozen/brief');
  expect((await dev.ran('tool')).answer).toEqual({});
});

test('what the user rewrote between calls is not blamed on the next program', async () => {
  const dev = useUndo();
  dev.write('draft.md', 'a first attempt');
  await dev.checkpoint();
  dev.write('draft.md', 'something else entirely');
  await sleep(30);
  await dev.shell('tool');
  expect([(await dev.ran('tool')).notice, await dev.list()]).toEqual([undefined, []]);
});

test('a removed worktree comes back as a worktree, and one that cannot be found is not let go', async () => {
  const dev = useUndo();
  dev.sh('git worktree add -q ../side -b side && cd ../side && echo a > a && git add a && echo b > b');
  const state = () => dev.sh('git worktree list; git -C ../side status --short --branch');
  const before = state();
  expect(before).toContain('## side\nA  a\n?? b');
  expect((await dev.shell('git worktree remove --force side')).reason).toContain('no linked worktree at');
  expect((await dev.shell('git worktree remove --force ../gone')).verdict).toBe('none');
  await dev.run('git worktree remove --force ../side');
  expect(dev.has('../side')).toBe(false);
  await dev.restore();
  expect(state()).toBe(before);
});

test('an empty list points to the losses of other projects', async () => {
  const dev = useUndo();
  dev.write('notes.md', 'the only copy');
  await dev.run('rm notes.md');
  const elsewhere = () => ({ ...dev.world(), cwd: dev.userHome, roots: [dev.userHome] });
  expect((await listed({ ...dev, world: elsewhere }))[1]).toContain('undo list --all');
});

test('explain and policy check say what lenient does', async () => {
  const machine = useMachine();
  const draft = machine.write(
    'draft.yaml',
    'version: 1\nmode: enforce\npacks: [safety]\nops: { undo: { lenient: true } }\n',
  );
  const explain = (...args) => machine.must(['explain', '--policy', draft, ...args]);
  expect(await explain('--', 'git reset --hard')).toMatch(/deny unless saved.*Verdict: pass once all .* and deny if/s);
  expect(JSON.parse(await explain('--json', '--', 'git reset --hard'))).toMatchObject({
    verdict: 'undo',
    rules: [{ undoable: true }],
  });
  expect(await explain('--', 'git reset --hard && git push --force')).toContain('Verdict: deny');
  expect(await machine.must(['policy', 'check', draft])).toMatch(
    /Since undo is lenient, \d+ rules will let a call pass/,
  );
});
