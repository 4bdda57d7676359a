// The two writes to the index that each batch takes.
import { type SQL, sql } from 'drizzle-orm';
import type { StoredCall } from '../../schema/activity-search.ts';
import { startOfDay } from '../../schema/time.ts';
import type { Database, Statement } from '../store/database.ts';
import { activityIndex } from '../store/tables.ts';
import { storedTeams } from '../store/team-sets.ts';
import { DATABASE_NOW, type Listing, storedAtPath } from './listing.ts';
import { tagsOf } from './tags.ts';

export interface NewBatch {
  name: string;
  /** At least one, and all of one device and one arrival. */
  calls: StoredCall[];
  digest: string;
  bytes: number;
}

/** Lists a batch as not yet stored, if `when` holds. */
export function addListing(db: Database, { name, calls, digest, bytes }: NewBatch, when: SQL): Statement {
  const { device, teams, received_at } = calls[0] as StoredCall;
  const arrival = Date.parse(received_at);
  const times = calls.map(({ ts }) => Date.parse(ts));
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const [day, firstDay] = [startOfDay(arrival), startOfDay(first)];
  const seconds = (time: number): number => (time - firstDay) / 1000;
  const listing: Listing = [
    0,
    digest,
    arrival - day,
    Math.floor(seconds(first)),
    Math.ceil(seconds(last)),
    tagsOf(calls),
  ];
  return db
    .insert(activityIndex)
    .select(
      sql`select null, ${device}, ${day}, ${storedTeams(teams) ?? ''}, ${firstDay}, ${startOfDay(last)}, ${DATABASE_NOW},
                 1, ${bytes}, 0, 0, ${JSON.stringify({ [name]: listing })} where ${when}`,
    )
    .onConflictDoUpdate({
      target: [
        activityIndex.device,
        activityIndex.day,
        activityIndex.team,
        activityIndex.firstDay,
        activityIndex.lastDay,
      ],
      set: {
        claimedAt: DATABASE_NOW,
        listed: sql`listed + 1`,
        bytes: sql`bytes + excluded.bytes`,
        batches: sql`json_patch(batches, excluded.batches)`,
      },
    });
}

export const isUnstored = (name: string): SQL => sql`batches ->> ${storedAtPath(name)} = 0`;

/** Marks the batch as stored in the row that `where` selects. It gives no row if that was done already. */
export const markStored = (db: Database, name: string, calls: number, where: SQL) =>
  db
    .update(activityIndex)
    .set({
      claimedAt: DATABASE_NOW,
      stored: sql`stored + 1`,
      calls: sql`calls + ${calls}`,
      batches: sql`json_set(batches, ${storedAtPath(name)}, ${DATABASE_NOW})`,
    })
    .where(sql`${where} and ${isUnstored(name)}`)
    .returning({ id: activityIndex.id });
