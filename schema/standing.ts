import type { Standing } from './api.ts';

/** In the words that the dashboard and the commands both use. */
export const describeStanding = (standing: Standing): string =>
  standing === 'waiting' ? 'waiting for its first call' : standing;
