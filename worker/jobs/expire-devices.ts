import { and, eq, inArray, sql } from 'drizzle-orm';
import { devices, invites, LISTED_DEVICE } from '../store/tables.ts';
import type { Job } from './job.ts';

const MOST_PER_RUN = 1000;

/** CI runners and dev containers never call `leave`, so devices of an ephemeral invite expire once they are silent. */
export const expireDevices: Job = {
  name: 'expire-devices',
  async run({ db, now }) {
    // A cross join fixes the order: this reads the invites and the live runners, and never the fleet's laptops.
    const silent = db
      .select({ id: devices.id })
      .from(invites)
      .crossJoin(devices)
      .where(
        and(
          sql`${invites.ephemeralMs} is not null`,
          eq(devices.invite, invites.id),
          LISTED_DEVICE,
          sql`${devices.lastSeenAt} + ${invites.ephemeralMs} < ${now}`,
        ),
      )
      .limit(MOST_PER_RUN);
    await db
      .update(devices)
      // A device that was only asleep returns with its next request. One that left must not, so its token is voided.
      .set({ state: 'expired', tokenHash: sql`iif(state = 'left', 'left ' || id, token_hash)` })
      .where(inArray(devices.id, silent));
  },
};
