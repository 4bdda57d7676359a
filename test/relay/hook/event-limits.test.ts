import { expect, test } from 'vitest';
import { excessOf } from '../../../relay/hook/event-limits.ts';

const DEEP = '['.repeat(201);

test.for(['', '"', '\\', '\\"', '\\\\', '"\\"\\'])('brackets count only outside a string that ends in %j', (end) => {
  expect(excessOf(Buffer.from(JSON.stringify([end + DEEP, DEEP + end, DEEP])))).toBeUndefined();
  expect(excessOf(Buffer.from(`[${JSON.stringify(end)},${DEEP}`))).toMatch(/nested more than 200/);
});

test('a string that is never closed runs to the end', () => {
  expect(excessOf(Buffer.from(`{"a\\"${DEEP}`))).toBeUndefined();
});
