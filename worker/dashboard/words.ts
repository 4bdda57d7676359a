// Numbers and times as people read them. Times are UTC, which is what the API and the logs use.
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../schema/time.ts';

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const share = new Intl.NumberFormat('en', { style: 'percent', maximumSignificantDigits: 2 });

export const number = (value: number): string => whole.format(value);
export const shortNumber = (value: number): string => compact.format(value);
export const percent = (part: number, all: number): string => (all > 0 ? share.format(part / all) : '–');
export const plural = (count: number, one: string, many = `${one}s`): string =>
  `${number(count)} ${count === 1 ? one : many}`;

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** The API's messages are written to follow a colon. */
export const sentence = (message: string): string => capitalised(message).replace(/(?<![.?])$/, '.');

function span(ms: number): string {
  if (ms < HOUR_MS) return `${Math.round(ms / MINUTE_MS)} min`;
  return ms < 2 * DAY_MS ? `${Math.round(ms / HOUR_MS)} h` : `${number(ms / DAY_MS)} days`;
}

export function relativeTime(time: number, now: number): string {
  if (Math.abs(now - time) < MINUTE_MS) return 'just now';
  return time < now ? `${span(now - time)} ago` : `in ${span(time - now)}`;
}

/** "25 Dec". */
export const dayOf = (time: number): string => new Date(time).toUTCString().slice(5, 11).replace(/^0/, '');
/** "14:05:09". */
export const clockOf = (time: number): string => new Date(time).toUTCString().slice(-12, -4);
export const fullTime = (time: number): string =>
  `${dayOf(time)} ${new Date(time).getUTCFullYear()}, ${clockOf(time)} UTC`;

export const withReadableTimes = (text: string): string =>
  text.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g, (time) => fullTime(Date.parse(time)));
