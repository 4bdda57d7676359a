import type { Health } from './api.ts';

export type Loss = Pick<Health['outbox'], 'lost' | 'lost_unknown'>;

/** Never an exact number where there is none. */
export function describeLoss({ lost, lost_unknown }: Loss): string {
  const counted = `${lost.toLocaleString('en-US')} lost`;
  if (!lost_unknown) return counted;
  return lost > 0 ? `${counted} and an unknown number more` : 'an unknown number lost';
}
