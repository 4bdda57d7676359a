// How large the database may grow before records are deleted to make room.
import { desc, eq, gt, sql } from 'drizzle-orm';
import { DAY_MS } from '../../schema/time.ts';
import type { Scope } from '../auth.ts';
import { rootCause } from '../errors.ts';
import { fullSizes } from './tables.ts';

const PAID_D1_BYTES = 10e9;
/** The free plan's limit of 500 MB lies between these, however Cloudflare counts a megabyte. */
const NEAR_FREE_D1_LIMIT = { from: 450e6, to: 600e6 };
/** After this the database may grow again, in case the plan has changed. */
const FULL_SIZE_KEPT_MS = 30 * DAY_MS;
const MOST_SPARE_BYTES = 1e9;
const TRIAL_BYTES = 1_000_000;

export const mayBeFreePlan = (bytes: number): boolean => bytes <= NEAR_FREE_D1_LIMIT.to;

export const withRoomToSpare = (capacity: number): number =>
  Math.floor(capacity - Math.min(capacity / 10, MOST_SPARE_BYTES));

async function capacityOfD1({ db, now }: Scope): Promise<number> {
  const full = await db
    .select({ bytes: fullSizes.bytes })
    .from(fullSizes)
    .where(gt(fullSizes.at, now - FULL_SIZE_KEPT_MS))
    .orderBy(desc(fullSizes.at))
    .limit(1)
    .get();
  return full?.bytes ?? PAID_D1_BYTES;
}

/** A disk that cannot be measured is taken to hold as much as D1. */
export async function sizeLimit(scope: Scope): Promise<number> {
  return scope.settings.maxBytes ?? withRoomToSpare(scope.disk?.capacityBytes() ?? (await capacityOfD1(scope)));
}

/** A Worker is not told its plan, so around the free plan's limit it tries whether a large upload would still fit. */
export async function isD1Full({ db, settings, disk }: Scope, bytes: number): Promise<boolean> {
  if (disk || settings.maxBytes || bytes < NEAR_FREE_D1_LIMIT.from || bytes > NEAR_FREE_D1_LIMIT.to) return false;
  const padding = sql`hex(zeroblob(${sql.raw(String(TRIAL_BYTES / 2))}))`;
  try {
    await db.batch([
      db.insert(fullSizes).values({ at: 0, bytes, padding }),
      db.delete(fullSizes).where(eq(fullSizes.at, 0)),
    ]);
    return false;
  } catch (error) {
    if (/Exceeded maximum DB size|database or disk is full/i.test(String(rootCause(error)))) return true;
    throw error;
  }
}

export const rememberFullSize = ({ db, now }: Scope, bytes: number) =>
  db.insert(fullSizes).values({ at: now, bytes }).onConflictDoNothing();
