import type { Device, Health, Standing } from './api.ts';

/** Whether anything that an admin decides can still reach the device. One that expired comes back when it next polls. */
export const canPoll = (state: Device['state']): boolean => state === 'active' || state === 'expired';

/** A device's standing, in the words that the dashboard and the commands both use. */
export const describeStanding = (standing: Standing): string =>
  standing === 'waiting' ? 'waiting for its first call' : standing;

export type Loss = Pick<Health['outbox'], 'lost' | 'lost_unknown'>;

/** Says how many records were lost, and says so when some of them could not be counted. */
export function describeLoss({ lost, lost_unknown }: Loss): string {
  const counted = `${lost.toLocaleString('en-US')} lost`;
  if (!lost_unknown) return counted;
  return lost > 0 ? `${counted} and an unknown number more` : 'an unknown number lost';
}
