import type { Health } from '../../schema/api.ts';
import { MINUTE_MS } from '../../schema/time.ts';

/** Each report costs the server a write, so one that differs only in timestamps and counts is sent at most this often. */
const REFRESH_MS = 30 * MINUTE_MS;

export interface Reported {
  at: number;
  digest: string;
}

function digestOf({ agents, outbox, latency, op_failures, ...rest }: Health): string {
  const wiring = agents.map(({ last_event_at, ...agent }) => [agent, last_event_at !== null]);
  return JSON.stringify([
    rest,
    wiring,
    outbox.lost,
    outbox.lost_unknown,
    outbox.pending > 0,
    Boolean(latency),
    op_failures?.map(({ op }) => op),
  ]);
}

/** Returns what to store once this report is sent, or undefined if the last report is still good enough. */
export function reportDue(health: Health, last: Reported | null, now: number): Reported | undefined {
  const digest = digestOf(health);
  return last?.digest === digest && Math.abs(now - last.at) < REFRESH_MS ? undefined : { at: now, digest };
}
