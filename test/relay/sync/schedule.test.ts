import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Store } from '../../../relay/store/store.ts';
import { SyncSchedule } from '../../../relay/sync/schedule.ts';
import { VirtualTime } from '../../support/virtual-time.ts';
import { scratchDir } from '../../worker/client.ts';

const MINUTE = 60_000;

/** A relay that starts at five past the hour. */
function startRelay({ inRollout = false, pollAfterMs = 0, leftOver = 0 } = {}) {
  const time = new VirtualTime(Date.parse('2026-01-05T09:05:00Z'));
  const store = new Store(join(scratchDir(), 'relay.db'), 100);
  onTestFinished(() => store.close());
  const polls = [];
  const unsealed = Array(leftOver).fill(time.elapsed() - 600 * MINUTE);
  const batches = [];
  const steps = {
    oldestUnsealedCall: () => unsealed[0],
    sendActivity: async (sealsAll) => sealsAll && batches.push(unsealed.splice(0).length),
    async pull() {
      polls.push(time.elapsed());
      return { pollAfterMs, inRollout };
    },
    seal: (until) => store.records.sealCounts(until),
    ...{ push: async () => {}, answerBacktests: async () => {}, now: time.elapsed },
    onFailure: (_what, error) => expect.unreachable(error),
  };
  const schedule = new SyncSchedule(steps, time);
  schedule.start();
  async function work(minutes) {
    for (let minute = 0; minute < minutes; minute++) {
      store.records.count({ result: 'allowed' }, time.elapsed());
      unsealed.push(time.elapsed());
      schedule.noteEvent({ endsSession: false, queued: false });
      await time.pass(MINUTE);
    }
  }
  const sealed = () => store.records.pending(100).map(({ json }) => JSON.parse(json).allowed);
  return { time, schedule, polls, work, sealed, batches };
}

test('a device at work polls within 75 seconds, an idle one rarely, and a woken one at once', async () => {
  const { time, polls, work } = startRelay();
  await work(120);
  expect(Math.max(...polls.slice(1).map((at, index) => at - polls[index]))).toBeLessThanOrEqual(75_000);

  await time.pass(7 * MINUTE);
  polls.length = 0;
  await time.pass(20 * MINUTE);
  expect(polls.length).toBeLessThanOrEqual(3);

  polls.length = 0;
  await work(2);
  expect(polls[0]).toBeLessThanOrEqual(time.elapsed() - 2 * MINUTE + 75_000);
});

test('a server can slow a device to about a poll an hour, and cannot silence it', async () => {
  const { polls, work } = startRelay({ pollAfterMs: 1e12 });
  await work(80);
  expect(polls).toHaveLength(2);
});

test("an hour's counts make one record, and the rest go when the session ends", async () => {
  const { time, schedule, work, sealed } = startRelay();
  await work(135);
  expect(sealed()).toEqual([55, 60]);
  schedule.noteEvent({ endsSession: true, queued: false });
  await time.pass(0);
  expect(sealed()).toEqual([55, 60, 20]);
});

test('during a rollout, which waits for them, counts go every quarter of an hour', async () => {
  const { work, sealed } = startRelay({ inRollout: true });
  await work(50);
  expect(sealed()).toHaveLength(3);
});

test('activity goes every half hour, soon after work stops, and at once when an earlier relay left some', async () => {
  const { time, work, batches } = startRelay({ leftOver: 7 });
  await time.pass(MINUTE);
  expect(batches).toEqual([7]);
  await work(75);
  expect(batches).toEqual([7, 31, 31]);
  await time.pass(11 * MINUTE);
  expect(batches).toEqual([7, 31, 31, 13]);
});

test('a session that ends sends its activity, but many short ones share batches', async () => {
  const { time, schedule, work, batches } = startRelay();
  for (let session = 0; session < 25; session++) {
    await work(1);
    schedule.noteEvent({ endsSession: true, queued: false });
    await time.pass(0);
    expect(batches[0]).toBe(1);
  }
  await time.pass(10 * MINUTE);
  expect(batches).toHaveLength(4);
  expect(batches.reduce((sum, calls) => sum + calls)).toBe(25);
});
