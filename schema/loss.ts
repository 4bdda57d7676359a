import type { Health } from './api.ts';

export type Loss = Pick<Health['outbox'], 'lost' | 'lost_unknown'>;

/** Says how many records were lost, and says so when some of them could not be counted. */
export function describeLoss({ lost, lost_unknown }: Loss): string {
  const counted = `${lost.toLocaleString('en-US')} lost`;
  if (!lost_unknown) return counted;
  return lost > 0 ? `${counted} and an unknown number more` : 'an unknown number lost';
}
