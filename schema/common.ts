import * as v from 'valibot';
import { DAY_MS, HOUR_MS, MINUTE_MS } from './time.ts';

export const text = (maxLength: number) => v.pipe(v.string(), v.maxLength(maxLength));

export const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

/** UTC with milliseconds, as `Date.toISOString` writes it, so that text order is time order. */
export const Timestamp = v.pipe(
  v.string(),
  v.regex(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/, 'Expected a time such as 2026-01-31T09:30:00.000Z'),
  v.check((value) => !Number.isNaN(Date.parse(value)), 'Expected a real date'),
);

export const Id = v.pipe(v.string(), v.regex(/^[\w-]{1,64}$/, 'Expected an id'));

export const TeamName = v.pipe(
  v.string(),
  v.regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,63}$/u, 'A team name is up to 64 letters, digits, ".", "_" or "-"'),
);

const UNIT_MS = { s: 1000, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS } as const;

export const Duration = v.pipe(
  v.string('Expected a duration such as 30s, 15m, 4h or 7d'),
  v.regex(/^[1-9]\d{0,4}[smhd]$/, 'Expected a duration such as 30s, 15m, 4h or 7d'),
);

export function durationMs(duration: string): number {
  return Number.parseInt(duration, 10) * UNIT_MS[duration.at(-1) as keyof typeof UNIT_MS];
}

export const timestamp = (ms: number): string => new Date(ms).toISOString();

/** The first problem in a value, with the path to it. */
export function describeIssues([issue]: readonly [v.BaseIssue<unknown>, ...v.BaseIssue<unknown>[]]): string {
  const path = v.getDotPath(issue);
  // Valibot's own words for an absent field read as if it had been given.
  const isMissing = path && issue.input === undefined && issue.message.startsWith('Invalid ');
  return (isMissing ? `${path} is missing` : `${path ? `${path}: ` : ''}${issue.message}`).slice(0, 300);
}

/** In the largest unit that gives a whole number. */
export function durationText(ms: number): string {
  const [unit, size] = Object.entries(UNIT_MS).findLast(([, size]) => ms % size === 0) ?? ['s', UNIT_MS.s];
  return `${Math.ceil(ms / size)}${unit}`;
}
