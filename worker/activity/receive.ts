// Stores a batch in three steps: the index lists it, the bucket takes it, and the index marks it as stored. The device
// sends it again until it is answered, and every attempt writes the key that the first one listed. So a kill repeats
// nothing, and leaves no object that retention and erasure cannot find.
import { and, eq, exists, sql } from 'drizzle-orm';
import type { ActivityBatch, ActivityReceipt } from '../../schema/activity.ts';
import { sha256Hex, utf8 } from '../../schema/bytes.ts';
import { DAY_MS, startOfDay } from '../../schema/time.ts';
import type { Bucket } from '../archive/bucket.ts';
import { ApiFailure } from '../errors.ts';
import type { Database } from '../store/database.ts';
import { activityIndex, type DeviceRow, devices } from '../store/tables.ts';
import { addListing, isUnstored, markStored, type NewBatch } from './indexing.ts';
import { DATABASE_NOW, type Listing, listingPath, lists } from './listing.ts';
import { keyOf, packCalls, rowsOf } from './rows.ts';

/** What one device may add in a UTC day. A working day takes about 32 batches, 300 kB, and one row of 5 kB. */
export const DAILY_SHARE = { batches: 1000, bytes: 50_000_000, indexRows: 200, indexBytes: 500_000 };

const NAME_LENGTH = 16;
const DIGEST_LENGTH = 8;

interface Upload {
  db: Database;
  bucket: Bucket;
  device: DeviceRow;
  now: number;
}

const erased = (): ApiFailure => new ApiFailure('unauthorized', 'the token is not that of a device in this fleet');

const theDevice = ({ db, device }: Upload) =>
  db.select({ id: devices.id }).from(devices).where(eq(devices.id, device.id));

/** Lists the batch if it is new and the device has room left today, and gives what the index then says of it. */
async function claim(upload: Upload, batch: NewBatch) {
  const { db, device, now } = upload;
  const { name } = batch;
  const day = startOfDay(now);
  const isListed = and(eq(activityIndex.device, device.id), lists(name));
  const hasRoom = sql`(select total(listed) < ${DAILY_SHARE.batches} and total(bytes) < ${DAILY_SHARE.bytes}
    and count(*) < ${DAILY_SHARE.indexRows} and total(length(batches)) < ${DAILY_SHARE.indexBytes}
    from ${activityIndex} where device = ${device.id} and day = ${day})`;
  const isNew = sql`not exists (select 1 from ${activityIndex} where ${isListed})`;
  const [, , [listed], [known]] = await db.batch([
    db
      .update(activityIndex)
      .set({ claimedAt: DATABASE_NOW })
      .where(and(isListed, isUnstored(name), exists(theDevice(upload)))),
    addListing(db, batch, sql`${exists(theDevice(upload))} and ${hasRoom} and ${isNew}`),
    db
      .select({
        id: activityIndex.id,
        day: activityIndex.day,
        team: activityIndex.team,
        listing: sql<string>`batches -> ${listingPath(name)}`,
      })
      .from(activityIndex)
      .where(isListed),
    theDevice(upload),
  ]);
  if (!known) throw erased();
  if (listed) return { ...listed, listing: JSON.parse(listed.listing) as Listing };
  const message = 'this device has sent all the activity that one day allows; it can send the rest after midnight UTC';
  throw new ApiFailure('too_many', message, Math.ceil((day + DAY_MS - now) / 1000));
}

/** DuckDB refuses a whole file for half of a surrogate pair. */
const wellFormed = (_: string, value: unknown): unknown => (typeof value === 'string' ? value.toWellFormed() : value);

export async function receiveBatch(upload: Upload, sent: ActivityBatch): Promise<ActivityReceipt> {
  const { db, bucket, device, now } = upload;
  const json = JSON.stringify(sent, wellFormed);
  const batch: ActivityBatch = JSON.parse(json);
  const content = utf8(json);
  // A hash is short, and is the same on a disk that ignores letter case. The letter keeps JavaScript from sorting it.
  const name = `b${await sha256Hex(utf8(batch.id))}`.slice(0, NAME_LENGTH);
  const digest = (await sha256Hex(content)).slice(0, DIGEST_LENGTH);

  const calls = rowsOf(batch, device, now);
  const { id, day, team, listing } = await claim(upload, { name, calls, digest, bytes: content.length });
  const [storedAt, firstDigest, arrivalInDay] = listing;
  if (storedAt > 0) return { id: batch.id, duplicate: true };
  if (digest !== firstDigest) throw new ApiFailure('bad_request', `other calls came as the batch ${batch.id} before`);

  const key = keyOf({ device: device.id, day }, name);
  // A retry writes what the first attempt would have, since the index describes that.
  await bucket.put(key, await packCalls(rowsOf(batch, { ...device, team }, day + arrivalInDay)));
  const [marked, [known]] = await db.batch([
    markStored(db, name, calls.length, sql`id = ${id} and device = ${device.id}`),
    theDevice(upload),
  ]);
  if (known) return { id: batch.id, duplicate: marked.length === 0 };
  await bucket.delete([key]);
  throw erased();
}
