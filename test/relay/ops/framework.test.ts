import * as v from 'valibot';
import { expect, test } from 'vitest';
import { runProgram } from '../../../relay/host/run-program.ts';
import { postNote } from '../../../relay/ops/exit-hold/actions.ts';
import { sessionState } from '../../../relay/ops/session-state.ts';
import { useOps } from '../../support/ops.ts';

test('a program that outlives its time limit is ended, and one that cannot start says why', async () => {
  const options = { cwd: '/', env: { PATH: '/usr/bin:/bin' }, timeoutMs: 20_000 };
  expect(await runProgram(['cat'], { ...options, input: 'é' })).toEqual({ code: 0, stdout: 'é', stderr: '' });
  expect(await runProgram(['sleep', '60'], { ...options, timeoutMs: 20 })).toMatchObject({
    code: null,
    problem: 'it did not finish in 20 ms',
  });
  expect((await runProgram(['/nowhere'], options)).problem).toContain('ENOENT');
});

test('state of another shape counts as none', () => {
  const count = sessionState('count', v.number(), 0);
  expect([count.parse(3), count.parse('x'), count.parse(undefined)]).toEqual([3, 0, 0]);
});

test('a note is redacted and kept, and an empty one is refused', async () => {
  const box = useOps();
  await postNote(box.device, box.world(), { text: 'Use password=hunter2 there', session: 's1' });
  expect(box.records('note')).toMatchObject([{ session: 's1', text: 'Use password=[redacted] there' }]);
  await expect(postNote(box.device, box.world(), { text: ' \n' })).rejects.toThrow('empty');
});
