import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ApiFailure } from '../../../relay/sync/api-client.ts';
import { Loop } from '../../../relay/sync/loop.ts';

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

function started(step) {
  const runs = [];
  const loop = new Loop(async () => step(runs.push(Date.now())), vi.fn());
  loop.runWithin(0);
  return { loop, runs };
}

test('pauses as long as the step says, can be woken, and stops', async () => {
  const { loop, runs } = started(() => 1000);
  await vi.advanceTimersByTimeAsync(1200);
  loop.runWithin(100);
  loop.runWithin(500);
  await vi.advanceTimersByTimeAsync(200);
  await loop.stop();
  await vi.advanceTimersByTimeAsync(9000);
  expect(runs).toEqual([0, 1000, 1300]);
});

test('backs off up to about a minute', async () => {
  const { runs } = started(() => Promise.reject(new Error('down')));
  await vi.advanceTimersByTimeAsync(600_000);
  const gaps = runs.slice(1).map((at, index) => at - runs[index]);
  expect(gaps[0]).toBeLessThanOrEqual(2500);
  expect(Math.min(...gaps.slice(5))).toBeGreaterThanOrEqual(45_000);
  expect(Math.max(...gaps)).toBeLessThanOrEqual(75_000);
});

test('honours Retry-After even when woken', async () => {
  const busy = new ApiFailure('busy', new Response(null, { status: 429, headers: { 'retry-after': '120' } }));
  const { loop, runs } = started((count) => (count === 1 ? Promise.reject(busy) : 1e6));
  await vi.advanceTimersByTimeAsync(10);
  loop.runWithin(0);
  await vi.advanceTimersByTimeAsync(200_000);
  expect(runs).toEqual([0, 120_000]);
});
