// Tags are three quarters of the index. Old rows lose them, so that a long archive cannot fill the database. A search
// of their days then opens every batch.
import { sql } from 'drizzle-orm';
import type { Database } from '../store/database.ts';
import { activityIndex } from '../store/tables.ts';
import { EVERY_TAG } from './tags.ts';

/** About 3.4 GB, which is more than 10,000 devices add in the working days of three months. */
export const ROWS_WITH_TAGS = 700_000;
const ROWS_IN_STEP = 500;

const IS_OLD = sql`id <= (select max(id) from ${activityIndex}) - ${ROWS_WITH_TAGS}`;

/** `bytes` only counts towards the share of its own day, so 0 marks a row as done. Rows are done in order. */
export const NEEDS_THINNING = sql`ifnull((select bytes > 0 from ${activityIndex} where ${IS_OLD} order by id desc limit 1), 0)`;

/** True when there were any. */
export async function thinSome(db: Database): Promise<boolean> {
  const lastDone = sql`ifnull((select id from ${activityIndex} where ${IS_OLD} and bytes = 0 order by id desc limit 1), 0)`;
  const thinned = await db
    .update(activityIndex)
    .set({
      bytes: 0,
      batches: sql`(select json_group_object(key, json_set(value, '$[#-1]', ${EVERY_TAG})) from json_each(batches))`,
    })
    .where(
      sql`id in (select id from ${activityIndex} where id > ${lastDone} and ${IS_OLD} order by id limit ${ROWS_IN_STEP})`,
    )
    .returning({ id: activityIndex.id });
  return thinned.length > 0;
}
