// Cloudflare's Workers Paid plan in 2026, in dollars a month.
import { WORKING_DAYS_A_MONTH } from './working-day.ts';

const BASE = 5;
const PRICES = {
  requests: { included: 10e6, each: 0.3e-6 },
  cpuMs: { included: 30e6, each: 0.02e-6 },
  read: { included: 25e9, each: 0.001e-6 },
  written: { included: 50e6, each: 1e-6 },
  bytes: { included: 5e9, each: 0.75e-9 },
};
const FREE_PLAN = { requests: 100_000, read: 5e6, written: 100_000 };
const DATABASE_BYTES = 10e9;
const DAYS_A_MONTH = 30;

/** An assumption: workerd does not say what Cloudflare would meter. */
export const CPU_MS_A_REQUEST = 3;

/** `device` is the use of one device on a working day, and `jobs` that of the scheduled jobs on any day. */
export function billFor(devices: number, device, jobs, retentionDays: number) {
  const monthly = (key: string) => devices * device[key] * WORKING_DAYS_A_MONTH + jobs[key] * DAYS_A_MONTH;
  const bytesADay = (devices * device.bytes * WORKING_DAYS_A_MONTH) / DAYS_A_MONTH;
  const used = {
    ...{ requests: monthly('requests'), read: monthly('read'), written: monthly('written') },
    cpuMs: monthly('requests') * CPU_MS_A_REQUEST,
    bytes: Math.min(DATABASE_BYTES, bytesADay * retentionDays),
  };
  const charges = Object.fromEntries(
    Object.entries(PRICES).map(([key, { included, each }]) => [key, Math.max(0, used[key] - included) * each]),
  );
  return {
    charges,
    dollars: Object.values(charges).reduce((sum, charge) => sum + charge, BASE),
    daysUntilFull: DATABASE_BYTES / bytesADay,
    fitsFreePlan: Object.entries(FREE_PLAN).every(([key, most]) => devices * device[key] + jobs[key] <= most),
  };
}
