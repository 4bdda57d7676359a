import type { Scope } from '../auth.ts';

/**
 * Work that is done each minute. All jobs share one invocation, for which D1's free plan allows 50 queries, so a job
 * does a bounded step and leaves the rest to the next run. Two runs can overlap.
 */
export interface Job {
  name: string;
  run: (scope: Scope) => Promise<void>;
}
