// Two fleets in one bucket would each take the other's objects for strays, and delete them by their own retention.
import type { Bucket } from './bucket.ts';

const OWNER_KEY = 'fleet.txt';

/** Writes the fleet's id into a bucket that has none, and refuses a bucket that has another's. */
export async function claimBucket(bucket: Bucket, fleet: string): Promise<void> {
  const bytes = await bucket.get(OWNER_KEY);
  if (!bytes) return bucket.put(OWNER_KEY, new TextEncoder().encode(`${fleet}\n`));
  if (new TextDecoder().decode(bytes).trim() === fleet) return;
  throw new Error(
    `the bucket belongs to another fleet; give this one its own, or delete ${OWNER_KEY} there if the other is gone`,
  );
}
