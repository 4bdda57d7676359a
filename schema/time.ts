// Units of time, and the UTC periods by which the relay counts and the server adds up.
export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export const startOfDay = (time: number): number => Math.floor(time / DAY_MS) * DAY_MS;
export const startOfHour = (time: number): number => Math.floor(time / HOUR_MS) * HOUR_MS;
export const startOfMinute = (time: number): number => Math.floor(time / MINUTE_MS) * MINUTE_MS;
