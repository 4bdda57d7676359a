import * as v from 'valibot';
import { DAY_MS, HOUR_MS, startOfDay } from '../../schema/time.ts';

/** The spans that pages look back over, and how much of each one bar of a chart covers. */
export const PERIODS = {
  '24h': { label: 'Last 24 hours', ms: DAY_MS, barMs: HOUR_MS },
  '7d': { label: 'Last 7 days', ms: 7 * DAY_MS, barMs: 6 * HOUR_MS },
  '30d': { label: 'Last 30 days', ms: 30 * DAY_MS, barMs: DAY_MS },
} as const;
export type Period = keyof typeof PERIODS;

export const Period = v.picklist(Object.keys(PERIODS) as Period[], `Expected ${Object.keys(PERIODS).join(', ')}`);

/** A period starts where a bar starts, so that a list holds exactly what the chart that links to it counted. */
export function startOf(period: Period, now: number): number {
  const { ms, barMs } = PERIODS[period];
  return (Math.floor(now / barMs) + 1) * barMs - ms;
}

/** A period runs to the end of today, since the totals of a whole day are the cheapest to read. */
export const boundsOf = (period: Period, now: number): { since: number; until: number } => ({
  since: startOf(period, now),
  until: startOfDay(now) + DAY_MS,
});
