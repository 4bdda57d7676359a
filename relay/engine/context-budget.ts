import { truncate } from '../base/text.ts';

const SEPARATOR = '\n\n';

/** Joins texts within a budget. Short ones stay whole, and the long ones share what is left. */
export function joinWithin(texts: readonly string[], budget: number): string {
  let left = budget - SEPARATOR.length * (texts.length - 1);
  const fitted = new Map<number, string>();
  const shortestFirst = [...texts.entries()].sort(([, a], [, b]) => a.length - b.length);
  for (const [index, text] of shortestFirst) {
    const kept = truncate(text, Math.floor(left / (texts.length - fitted.size)));
    fitted.set(index, kept);
    left -= kept.length;
  }
  return texts
    .map((_, index) => fitted.get(index))
    .filter(Boolean)
    .join(SEPARATOR);
}
