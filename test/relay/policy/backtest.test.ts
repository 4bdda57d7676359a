import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { worldOfPast } from '../../../relay/hook/call.ts';
import { replay } from '../../../relay/policy/backtest.ts';
import { useOps } from '../../support/ops.ts';

const draft = { rules: [{ id: 'no-ls', action: 'deny', reason: 'No.', match: { run: 'ls' } }] };

test('hooks are answered in the middle of a replay, which ends where the history did, or when it is told to', async () => {
  const ops = useOps();
  await ops.before('Bash', { command: 'ls -l' });
  const { db, history } = ops.store.get();
  const [past] = history.since(0);
  db.transaction(() => {
    for (let count = 1; count < 1000; count++) history.add(past, ops.clock.now);
  });

  let judged = 0;
  function worldOf(call) {
    judged++;
    return worldOfPast(call, ops.home);
  }
  const replaying = replay(history.walk(0), undefined, draft, worldOf, nextTurn);
  await nextTurn();
  await ops.before('Bash', { command: 'ls' });
  expect(judged).toBeLessThan(1000);
  expect(await replaying).toMatchObject({ calls: 1000, newly_refused: 1000 });

  const stopped = () => nextTurn(undefined, { signal: AbortSignal.abort() });
  await expect(replay(history.walk(0), undefined, draft, worldOf, stopped)).rejects.toThrow('aborted');
});

test('the sample for a rule on a pipe shows what feeds it', async () => {
  const ops = useOps();
  await ops.before('Bash', { command: 'echo ls | sh' });
  const rules = [{ ...draft.rules[0], match: { run: { code_from: 'echo' } } }];
  const replayed = await replay(ops.store.get().history.since(0), undefined, { rules }, (past) =>
    worldOfPast(past, ops.home),
  );
  expect(replayed.rules[0].examples).toEqual([{ change: 'newly_refused', evidence: 'echo ls | sh' }]);
});
