import { HOUR_MS, MINUTE_MS } from '../../schema/time.ts';
import type { Scope } from '../auth.ts';
import { send } from '../delivery/send.ts';
import type { Sink } from '../delivery/sink.ts';
import { sinksOf } from '../delivery/sinks.ts';
import { leaseDelivery, releaseDelivery } from '../store/deliveries.ts';
import type { Job } from './job.ts';

/** Under a minute, so that the first retry is the next run. */
const FIRST_RETRY_MS = 50_000;
const LAST_RETRY_MS = 15 * MINUTE_MS;
const LONGEST_PAUSE_MS = HOUR_MS;

const pauseAfter = (failures: number, askedMs: number): number =>
  Math.max(Math.min(FIRST_RETRY_MS * 2 ** failures, LAST_RETRY_MS), Math.min(askedMs, LONGEST_PAUSE_MS));

async function deliver({ db, now }: Scope, sink: Sink): Promise<void> {
  const leased = await leaseDelivery(db, sink, now);
  if (!leased) return;
  const items = await sink.feed.read(db, leased.cursor);
  const { done, dropped, failure, refusal } = await send(sink, items, now);
  await releaseDelivery(db, leased, {
    cursor: items[done - 1]?.seq ?? leased.cursor,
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
    // Side by side, so that a slow collector does not hold up the news of a halt.
    const results = await Promise.allSettled(sinksOf(scope.settings).map((sink) => deliver(scope, sink)));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  },
};
