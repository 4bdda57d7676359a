import type { Message, Sink } from './sink.ts';

const TIMEOUT_MS = 10_000;
/** Three sinks stay under the free plan's 50 subrequests. */
const REQUESTS_PER_RUN = 14;
const BAD_CONTENT = [400, 422];
/** The receiver will never take this content. Any other status may be an outage, or a setting that will be mended. */
const REFUSALS = [...BAD_CONTENT, 413];
/** With two tries at each size, quartering gets from 1,000 items to one within a run's requests. */
const PARTS_OF_REFUSED = 4;

export interface Progress {
  /** How many items, from the first, the sink is done with. */
  done: number;
  dropped: number;
  /** Set when the run ended on a failure that is worth another try. */
  failure?: { message: string; retryAfterMs: number };
  /** Why items were dropped. */
  refusal?: string;
}

/** Leaves out the network's error message, which can hold the address. A chat webhook's address is a secret. */
function post(sink: Sink, { headers, body }: Message): Promise<Response | undefined> {
  return fetch(sink.url, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json' },
    body,
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => undefined);
}

/** Sends the items in order. A message that is refused is split, so that only the item at fault is dropped. */
export async function send(sink: Sink, items: { seq: number }[], now: number): Promise<Progress> {
  const progress: Progress = { done: 0, dropped: 0 };
  let size = sink.batchSize;
  let secondTry: Message | undefined;
  for (let request = 0; request < REQUESTS_PER_RUN && progress.done < items.length; request++) {
    const batch = items.slice(progress.done, progress.done + size);
    const answer = await post(sink, secondTry ?? (await sink.encode(batch, now)));
    if (!answer) return { ...progress, failure: { message: 'it could not be reached in time', retryAfterMs: 0 } };
    const discarded = answer.ok ? Math.min(batch.length, (await sink.discarded?.(answer)) ?? 0) : 0;
    if (!answer.bodyUsed) await answer.body?.cancel().catch(() => {});
    secondTry = BAD_CONTENT.includes(answer.status) && !secondTry ? await sink.encodeAgain?.(batch, now) : undefined;
    if (secondTry) continue;

    if (answer.ok) {
      progress.done += batch.length;
      progress.dropped += discarded;
      if (discarded > 0) progress.refusal = 'it discarded part of a message';
    } else if (!REFUSALS.includes(answer.status)) {
      const retryAfterMs = 1000 * (Number(answer.headers.get('retry-after')) || 0);
      return { ...progress, failure: { message: `it answered ${answer.status}`, retryAfterMs } };
    } else if (batch.length > 1) size = Math.ceil(batch.length / PARTS_OF_REFUSED);
    else {
      // Only one item is dropped in a run, so that a receiver which refuses everything loses little.
      return {
        done: progress.done + 1,
        dropped: progress.dropped + 1,
        refusal: `it refused an item with ${answer.status}`,
      };
    }
  }
  return progress;
}
