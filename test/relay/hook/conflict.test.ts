import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Conflict } from '../../../relay/base/errors.ts';
import { useOps } from '../../support/ops.ts';

test("a rule's script runs once for a call, however often its commit meets a conflict", async () => {
  let commits = 0;
  const contend = () => {
    if (++commits <= 3) throw new Conflict('another event came first');
  };
  const box = useOps({}, { registry: [{ name: 'journal', record: (context) => context.write(contend) }] });
  const script = box.write('check.sh', '#!/bin/sh\necho run >> runs\nexit 1\n');
  chmodSync(script, 0o755);
  box.use(
    { journal: {} },
    { rules: [{ id: 'r', action: 'deny', reason: 'No.', match: { run: 'touch' }, script: [script] }] },
  );

  expect((await box.shell('touch a')).verdict).toBe('deny');
  expect([commits, box.read('runs')]).toEqual([4, 'run\n']);
  await box.shell('touch a');
  expect(box.read('runs')).toBe('run\nrun\n');
});
