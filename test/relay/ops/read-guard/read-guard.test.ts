import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SUBAGENT, useOps } from '../../../support/ops.ts';

const outcomeOf = ({ verdict, context }) => (verdict === 'deny' ? 'deny' : context ? 'warn' : 'pass');
const read = async (box, path = 'README.md', range = {}, fields = {}) =>
  outcomeOf(await box.before('Read', { file_path: join(box.project, path), ...range }, fields));

async function times(count, step) {
  const outcomes = [];
  for (let index = 0; index < count; index++) outcomes.push(await step(index));
  return outcomes.join(' ');
}

test('it warns of the same range, and only strict then denies', async () => {
  const box = useOps({ read_guard: {} });
  expect(await times(4, () => read(box))).toBe('pass pass warn warn');
  box.use({ read_guard: { strict: true } });
  expect(await times(4, async () => outcomeOf(await box.shell('head -5 README.md')))).toBe('pass pass warn deny');
  expect(await times(4, (offset) => read(box, 'README.md', { offset }))).toBe('pass pass pass pass');
  expect(await times(4, async () => outcomeOf(await box.shell('cat README.md; date')))).toBe('pass pass pass pass');
  expect(await times(4, () => read(box, 'not-yet.md'))).toBe('pass pass pass pass');
  expect(await read(box)).toBe('deny');
  expect([await read(box, 'README.md', {}, SUBAGENT), await read(box, 'README.md', {}, { session_id: 's2' })]).toEqual([
    'pass',
    'pass',
  ]);
});

test.for([
  ['an edit', (box) => box.edit('other.ts')],
  ['a change from outside', (box) => box.write('README.md', 'new text')],
  ['compaction', (box) => box.send('PreCompact')],
])('%s resets it', async ([, reset]) => {
  const box = useOps({ read_guard: { strict: true, max_repeats: 1 } });
  expect(await times(3, () => read(box))).toBe('pass warn deny');
  await reset(box);
  expect(await read(box)).toBe('pass');
});

test('reads under given paths are limited for each turn', async () => {
  const box = useOps({ read_guard: { strict: true, paths: ['docs/**'], max_reads: 2 } });
  const next = (index) => box.write(`docs/${index}.md`) && read(box, `docs/${index}.md`);
  expect(await times(4, next)).toBe('pass pass warn deny');
  expect(await read(box)).toBe('pass');
  await box.send('UserPromptSubmit.task-notification');
  expect(await next(5)).toBe('deny');
  await box.prompt('go on');
  expect(await next(5)).toBe('pass');
});
