// A session's count of refused calls, kept so that the band need not search the log.
import * as v from 'valibot';
import type { PipelineResult } from '../engine/pipeline.ts';

export const REFUSALS = 'refusals';

const Refusals = v.fallback(v.object({ refused: v.number(), observed: v.number() }), { refused: 0, observed: 0 });

export const refusalsIn = (stored: unknown): v.InferOutput<typeof Refusals> => v.parse(Refusals, stored);

/** Counts an event once, however many rules object to it. */
export function countRefusal({ violations, changes }: PipelineResult): void {
  const denials = violations.filter(({ action }) => action === 'deny');
  if (denials.length === 0) return;
  const counter = denials.every(({ suppressed }) => suppressed) ? 'observed' : 'refused';
  changes.remember(REFUSALS, (stored) => {
    const counts = refusalsIn(stored);
    return { ...counts, [counter]: counts[counter] + 1 };
  });
}
