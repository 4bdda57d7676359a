import type { Health } from '../../schema/api.ts';
import { MINUTE_MS } from '../../schema/time.ts';

/** Times and depths change all the time, and each report is a row written, so alone they are sent this often at most. */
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

/** What to remember once this report is sent. Undefined when the last one still does. */
export function reportDue(health: Health, last: Reported | null, now: number): Reported | undefined {
  const digest = digestOf(health);
  return last?.digest === digest && Math.abs(now - last.at) < REFRESH_MS ? undefined : { at: now, digest };
}
