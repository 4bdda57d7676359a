// Two fleets in one bucket would each take the other's objects for strays, and delete them by their own retention.
import { NO_BUCKET } from '../../schema/activity.ts';
import { ApiFailure } from '../errors.ts';
import type { Database } from '../store/database.ts';
import { archiveState } from '../store/tables.ts';
import type { Bucket } from './bucket.ts';

const OWNER_KEY = 'fleet.txt';
const NOT_OURS = `the bucket belongs to another fleet; give this one its own, or delete ${OWNER_KEY} there if the other is gone`;

/** Writes the fleet's id into a bucket that has none, and refuses a bucket that has another's. */
export async function claimBucket(bucket: Bucket, fleet: string): Promise<void> {
  const bytes = await bucket.get(OWNER_KEY);
  if (!bytes) return bucket.put(OWNER_KEY, new TextEncoder().encode(`${fleet}\n`));
  if (new TextDecoder().decode(bytes).trim() === fleet) return;
  throw new Error(NOT_OURS);
}

/** Goes by what the job last found, which spares each upload a read of the bucket. */
export async function refuseOthersBucket(db: Database): Promise<void> {
  const state = await db.select({ error: archiveState.error }).from(archiveState).get();
  if (state?.error === NOT_OURS) throw new ApiFailure(NO_BUCKET, NOT_OURS);
}
