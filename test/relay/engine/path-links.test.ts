import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { useOps } from '../../support/ops.ts';

test('a symlink that appears in a folder already looked at counts from the next call', async () => {
  const rules = [{ id: 'frozen', action: 'deny', reason: 'No.', match: { write: ['a/**', 'b/**', 'c/**'] } }];
  const { before, write, project } = useOps({}, { policy: { rules } });
  const writing = async () => (await before('Write', { file_path: write('../elsewhere/x'), content: '' })).verdict;
  // So that the folder counts as settled, and what is seen in it is kept.
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect([await writing(), await writing()]).toEqual(['none', 'none']);
  symlinkSync('../elsewhere', join(project, 'b'));
  expect(await writing()).toBe('deny');
});
