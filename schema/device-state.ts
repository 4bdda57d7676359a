import type { Device } from './api.ts';

/** Whether anything that an admin decides can still reach the device. One that expired comes back when it next polls. */
export const canPoll = (state: Device['state']): boolean => state === 'active' || state === 'expired';
