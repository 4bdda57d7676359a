import { timestamp } from '../../schema/common.ts';
import { MINUTE_MS } from '../../schema/time.ts';

export const moment = (ms: number): string => `${timestamp(ms).slice(0, 19)}Z`;

export const flattened = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** Every line is marked, so that what somebody wrote cannot pass for a heading of Holdgate's. */
export const quotedLines = (text: string): string =>
  text
    .split(/\r\n|[\n\r\v\f\u0085\u2028\u2029]/)
    .map((line) => `> ${line}`)
    .join('\n');

/** The context that one op fills at one event. Within this share, the pipeline cuts nothing that is marked as delivered. */
const contextShare = (budget: number): number => Math.floor(budget / 4);

/** The leading items whose texts fit, and at least one. The rest wait for a later event. */
export function fitting<Item extends { text: string }>(items: readonly Item[], budget: number): Item[] {
  let left = contextShare(budget);
  const overflow = items.findIndex(({ text }) => {
    left -= text.length + 2;
    return left < 0;
  });
  return items.slice(0, overflow < 0 ? undefined : Math.max(1, overflow));
}

export function localTime(time: number): string {
  const shifted = new Date(time - new Date(time).getTimezoneOffset() * MINUTE_MS);
  return shifted.toISOString().slice(0, 19).replace('T', ' ');
}
