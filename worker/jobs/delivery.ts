import { HOUR_MS, MINUTE_MS } from '../../schema/time.ts';
import type { Scope } from '../auth.ts';
import { eventFeed } from '../delivery/feeds.ts';
import { send } from '../delivery/send.ts';
import type { Sink } from '../delivery/sink.ts';
import { configuredSinks } from '../delivery/sinks.ts';
import { leaseDelivery, releaseDelivery } from '../store/deliveries.ts';
import type { Job } from './job.ts';

/** Under a minute, so that the first retry is the next run. */
const FIRST_RETRY_MS = 50_000;
const LAST_RETRY_MS = 15 * MINUTE_MS;
const LONGEST_PAUSE_MS = HOUR_MS;
/** Batches grow slowly, since each run that is killed blocks its receiver until the lease ends. */
const GROWTH_PER_FULL_RUN = 1.02;

const pauseAfter = (failures: number, askedMs: number): number =>
  Math.max(Math.min(FIRST_RETRY_MS * 2 ** failures, LAST_RETRY_MS), Math.min(askedMs, LONGEST_PAUSE_MS));

async function deliver({ db, now }: Scope, sink: Sink): Promise<void> {
  const leased = await leaseDelivery(db, sink, now);
  if (!leased) return;
  const size = leased.runSize ?? sink.feed.runSize;
  const items = await sink.feed.read(db, leased.cursor, size);
  const { done, dropped, failure, refusal } = await send(sink, items, now);
  await releaseDelivery(db, leased, {
    cursor: items[done - 1]?.seq ?? leased.cursor,
    runSize: done === size ? Math.min(sink.feed.runSize, Math.ceil(size * GROWTH_PER_FULL_RUN)) : size,
    notBefore: failure ? now + pauseAfter(leased.failures, failure.retryAfterMs) : 0,
    failures: failure ? leased.failures + 1 : 0,
    dropped: leased.dropped + dropped,
    deliveredAt: done > dropped ? now : leased.deliveredAt,
    error: failure?.message ?? refusal ?? null,
  });
}

export const delivery: Job = {
  name: 'delivery',
  async run(scope) {
    const sinks = configuredSinks(scope.settings);
    const deliverTo = (some: Sink[]) => Promise.allSettled(some.map((sink) => deliver(scope, sink)));
    // Events go first, so that the news of a halt is out before records can stall the run or get it killed.
    const results = [
      ...(await deliverTo(sinks.filter(({ feed }) => feed === eventFeed))),
      ...(await deliverTo(sinks.filter(({ feed }) => feed !== eventFeed))),
    ];
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  },
};
