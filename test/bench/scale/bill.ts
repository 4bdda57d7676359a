// Cloudflare's Workers Paid plan and R2's standard storage in 2026, in dollars a month.
import { WORKING_DAYS_A_MONTH } from './working-day.ts';

const BASE = 5;
const PRICES = {
  requests: { included: 10e6, each: 0.3e-6 },
  CPU: { included: 30e6, each: 0.02e-6 },
  reads: { included: 25e9, each: 0.001e-6 },
  writes: { included: 50e6, each: 1e-6 },
  'D1 space': { included: 5e9, each: 0.75e-9 },
  'R2 class A': { included: 1e6, each: 4.5e-6 },
  'R2 class B': { included: 10e6, each: 0.36e-6 },
  'R2 space': { included: 10e9, each: 0.015e-9 },
};
export const CHARGES = Object.keys(PRICES);

const FREE_PLAN = { requests: 100_000, read: 5e6, written: 100_000 };
const DATABASE_BYTES = 10e9;
/** With a bucket, archived records leave a database that is larger than this, unless they are recent. */
const ARCHIVING_DATABASE_BYTES = 5e9;
const ALWAYS_KEPT_DAYS = 2;
const DAYS_A_MONTH = 30;

/** An assumption: workerd does not say what Cloudflare would meter. */
export const CPU_MS_A_REQUEST = 3;

/**
 * `device` is the use of one device on a working day, and `jobs` that of the scheduled jobs on any day. Of the
 * database's `bytes`, `indexBytes` list activity, and stay for as long as the bucket keeps that.
 */
export function billFor(devices: number, device, jobs, retentionDays: number) {
  const monthly = (key: string) => devices * device[key] * WORKING_DAYS_A_MONTH + jobs[key] * DAYS_A_MONTH;
  const aDay = (bytes: number) => (devices * bytes * WORKING_DAYS_A_MONTH) / DAYS_A_MONTH;
  const [allBytes, indexBytes] = [device.bytes, device.indexBytes].map((bytes) => aDay(bytes) * retentionDays);
  const recordBytes = aDay(device.bytes - device.indexBytes);
  const used = {
    ...{ requests: monthly('requests'), reads: monthly('read'), writes: monthly('written') },
    ...{
      CPU: monthly('requests') * CPU_MS_A_REQUEST,
      'R2 class A': monthly('classA'),
      'R2 class B': monthly('classB'),
    },
    'D1 space': Math.max(indexBytes + recordBytes * ALWAYS_KEPT_DAYS, Math.min(ARCHIVING_DATABASE_BYTES, allBytes)),
    'R2 space': aDay(device.bucketBytes) * retentionDays,
  };
  const charges = Object.entries(PRICES).map(([key, { included, each }]) => Math.max(0, used[key] - included) * each);
  return {
    charges,
    dollars: charges.reduce((sum, charge) => sum + charge, BASE),
    daysUntilFull: DATABASE_BYTES / aDay(device.bytes),
    daysInDatabase: (used['D1 space'] - indexBytes) / recordBytes,
    fitsFreePlan: Object.entries(FREE_PLAN).every(([key, most]) => devices * device[key] + jobs[key] <= most),
  };
}
