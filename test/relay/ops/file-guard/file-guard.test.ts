import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openActionContext } from '../../../../relay/ops/action-context.ts';
import { listReservations, release, reserve } from '../../../../relay/ops/file-guard/actions.ts';
import { Reservations } from '../../../../relay/ops/file-guard/tables.ts';
import { startTask } from '../../../../relay/ops/task-guard/actions.ts';
import { actionContextOf } from '../../../support/action-context.ts';
import { SUBAGENT, useOps } from '../../../support/ops.ts';

const OTHER = { session_id: 's2' };
const SIBLING = { ...SUBAGENT, agent_id: 'a2' };
const STRICT = { file_guard: { strict: true } };
const write = (box, fields = {}, path = 'src/a.ts', options = {}) =>
  box.before('Write', { file_path: join(box.project, path), content: '' }, fields, options);
const verdict = async (...args) => (await write(...args)).verdict;

test('by default it warns, naming holder, purpose and expiry, and the holder keeps the file', async () => {
  const box = useOps({ file_guard: {} });
  box.clock.now = Date.parse('2027-01-05T10:00:00Z');
  startTask(await actionContextOf(box, 's1'), 'Fix tax');
  expect((await write(box)).answer).toEqual({});
  const { verdict, context } = await write(box, OTHER);
  expect(verdict).toBe('none');
  expect(context).toContain('src/a.ts is reserved by session s1 for "Fix tax" until 2027-01-05T10:15:00Z');
  await box.edit('src/a.ts', OTHER);
  expect(listReservations(await actionContextOf(box)).data).toMatchObject([{ session: 's1' }]);
});

test('the variable tightens it, and cannot loosen it', async () => {
  const box = useOps({ file_guard: {} });
  await write(box);
  expect(await verdict(box, OTHER, 'src/a.ts', { env: { HOLDGATE_FILE_GUARD_MODE: 'strict' } })).toBe('deny');
  box.use(STRICT);
  expect(await verdict(box, OTHER, 'src/a.ts', { env: { HOLDGATE_FILE_GUARD_MODE: 'off' } })).toBe('deny');
});

test('any spelling of a change runs into a reservation, and a read does not', async () => {
  const box = useOps(STRICT);
  await box.edit('src/a.ts');
  symlinkSync('src', join(box.project, 'link'));
  for (const command of ['cd src && echo x >> a.ts', 'touch link/a.ts', 'mv src old', 'rm -r src']) {
    expect((await box.shell(command, OTHER)).verdict, command).toBe('deny');
  }
  for (const command of ['cat src/a.ts', 'touch src/a.tsx', 'rm -r src2']) {
    expect((await box.shell(command, OTHER)).verdict, command).toBe('none');
  }
});

test('of twenty that race for a file, one wins', async () => {
  const box = useOps(STRICT);
  await box.shell('true');
  const verdicts = await Promise.all(Array.from({ length: 20 }, (_, i) => verdict(box, { session_id: `r${i}` })));
  expect(verdicts.filter((one) => one === 'none')).toHaveLength(1);
  expect(box.records('reject')).toHaveLength(19);
  expect(box.logged).toEqual([]);
});

test("a lead's reservation lets its own subagents in, and theirs lasts until they end", async () => {
  const box = useOps(STRICT);
  reserve(await actionContextOf(box, 's1'), ['src']);
  expect(await verdict(box, { ...SUBAGENT, ...OTHER })).toBe('deny');
  expect(await verdict(box, SUBAGENT)).toBe('none');
  expect([await verdict(box, SIBLING), await verdict(box)]).toEqual(['deny', 'deny']);
  await box.send('SubagentStop.foreground', SUBAGENT);
  expect([await verdict(box, SIBLING), await verdict(box, OTHER, 'src/b.ts')]).toEqual(['none', 'deny']);
  await box.send('SessionEnd.other');
  expect(await verdict(box, OTHER)).toBe('none');
});

test('it outlasts the turn, is renewed by writing, and expires', async () => {
  const box = useOps({ file_guard: { strict: true, ttl: '10m' } });
  await write(box);
  await box.edit('src/a.ts');
  await box.stop();
  box.clock.now += 9 * 60_000;
  await box.edit('src/a.ts');
  box.clock.now += 9 * 60_000;
  expect(await verdict(box, OTHER)).toBe('deny');
  box.clock.now += 60_000;
  expect(await verdict(box, OTHER)).toBe('none');
});

test('a write that is refused, fails or is declined holds nothing', async () => {
  const rules = [{ id: 'no', action: 'deny', reason: 'No.', match: { write: ['refused'] } }];
  const box = useOps(STRICT, { policy: { rules } });
  const held = async () => listReservations(await actionContextOf(box)).data;
  await write(box, {}, 'refused');
  await write(box, {}, 'failed');
  const tool_input = { file_path: join(box.project, 'failed') };
  await box.send('PostToolUseFailure.Bash', { tool_name: 'Write', tool_input });
  expect(await held()).toEqual([]);
  await write(box, {}, 'declined');
  await box.stop();
  expect(await held()).toEqual([]);
});

test('reserving takes all or nothing, and only the holder or the user frees it', async () => {
  const box = useOps(STRICT);
  const [one, two, user] = [
    await actionContextOf(box, 's1'),
    await actionContextOf(box, 's2'),
    await actionContextOf(box),
  ];
  reserve(one, ['src/a.ts'], 'Rename');
  expect(() => reserve(two, ['docs', 'src'])).toThrow('reserved by session s1 for "Rename"');
  expect(listReservations(user).data).toHaveLength(1);
  expect(release(two, ['src']).data).toEqual({ released: 0 });
  expect(() => release(two, ['src'], true)).toThrow('Only the user');
  expect(release(user, ['src'], true).data).toEqual({ released: 1 });
  expect(() => reserve(one, ['src/*.ts'])).toThrow('is a pattern');
});

test('the command belongs to the subagent whose hook saw it coming', async () => {
  const box = useOps(STRICT);
  const caller = async (...given) => {
    const { session, agent } = await openActionContext(box.device, box.world(), { name: 'reserve', given }, 's1');
    return `${session}/${agent}`;
  };
  await box.shell('holdgate reserve "a b"', SUBAGENT);
  await box.shell('cd . && holdgate reserve c', SIBLING);
  expect([await caller('a b'), await caller('c'), await caller('c')]).toEqual(['s1/a1', 's1/a2', 's1/']);
  await box.shell('holdgate reserve $(git diff --name-only)', SIBLING);
  expect(await caller('d')).toBe('s1/a2');
  await box.ran('holdgate reserve $(git diff --name-only)', SIBLING);
  expect(await caller('d')).toBe('s1/');
});

test('a subagent that was interrupted does not lock its session out', async () => {
  const box = useOps(STRICT);
  await box.edit('src/a.ts', SUBAGENT);
  await box.edit('src/b.ts');
  await box.send('Stop.background-running');
  await box.stop(OTHER);
  await box.stop({ background_tasks: undefined });
  expect((await write(box, SIBLING)).reason).toContain('the lead can free it: `holdgate reserve --release');
  await box.stop();
  expect([await verdict(box, SIBLING), await verdict(box, OTHER, 'src/b.ts')]).toEqual(['none', 'deny']);
});

test('a reservation covers all beneath it, whatever else is reserved beside it', () => {
  const reservations = useOps().store.get().tables(Reservations);
  const held = { session: 'other', agent: '', purpose: '', expires_at: 10, basis: 'command' };
  for (const path of ['/p/é', '/p/é-x', '/p/é/a', '/p/a', '/q/a/b/c']) reservations.put({ ...held, path }, 0);
  const obstacle = (path) => reservations.obstacle(path, false, { session: 'mine', agent: '' }, 0)?.path;
  const asked = ['/p/é/b/c/d', '/p/é/0', '/p/a', '/p/ab', '/p/b/c', '/q/a/b/c/d', '/a'];
  expect(asked.map(obstacle)).toEqual(['/p/é', '/p/é', '/p/a', undefined, undefined, '/q/a/b/c', undefined]);
});
