import type { Device, Standing } from './api.ts';

/** Whether anything that an admin decides can still reach the device. One that expired comes back when it next polls. */
export const canPoll = (state: Device['state']): boolean => state === 'active' || state === 'expired';

/** A device's standing, in the words that the dashboard and the commands both use. */
export const describeStanding = (standing: Standing): string =>
  standing === 'waiting' ? 'waiting for its first call' : standing;
