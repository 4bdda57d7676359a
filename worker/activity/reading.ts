// Opens objects within one request's share of subrequests, connections and memory.
import { type CallFilters, isCallFound, type StoredCall } from '../../schema/activity-search.ts';
import type { Bucket } from '../archive/bucket.ts';
import { getCalls } from './rows.ts';

/** With the queries around them, these stay under the 50 subrequests of Cloudflare's free plan. */
export const MOST_OBJECTS_OPENED = 30;
export const MOST_ROWS_LOADED = 30;
/** A Worker has six connections. */
const OBJECTS_AT_ONCE = 6;
const FULL_PAGE_CHARACTERS = 500_000;

/** Gives the calls that match in each object, in the order of the objects, and opens no more than are asked for. */
export async function* matchesIn(
  bucket: Bucket,
  objects: readonly { key: string }[],
  filters: CallFilters,
): AsyncGenerator<StoredCall[]> {
  const allowed = objects.slice(0, MOST_OBJECTS_OPENED);
  for (let opened = 0; opened < allowed.length; opened += OBJECTS_AT_ONCE) {
    const some = allowed.slice(opened, opened + OBJECTS_AT_ONCE);
    for (const calls of await Promise.all(some.map(({ key }) => getCalls(bucket, key)))) {
      yield calls.filter((call) => isCallFound(call, filters));
    }
  }
}

/** A page ends with the object that fills it. `after` is the cursor that follows that one, if any is left unread. */
export async function readPage(
  bucket: Bucket,
  objects: readonly { key: string; after: string }[],
  filters: CallFilters,
): Promise<{ found: StoredCall[][]; after: string | undefined }> {
  const found: StoredCall[][] = [];
  let room = FULL_PAGE_CHARACTERS;
  for await (const calls of matchesIn(bucket, objects, filters)) {
    found.push(calls);
    room -= JSON.stringify(calls).length;
    if (room <= 0) break;
  }
  return { found, after: found.length < objects.length ? objects[found.length - 1]?.after : undefined };
}
