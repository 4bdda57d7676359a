// AUTOINCREMENT writes its counter with every batch, and D1 bills that as a row. So records are given their `seq`, and
// the counter, which only a copy of the whole table could remove, is parked far above them, where nothing moves it.
import { sql } from 'drizzle-orm';
import { recordNumbers, records } from './tables.ts';

/** The highest `seq` that a record has ever had. */
export const LAST_RECORD_NUMBER = sql`max(
  ifnull((select max(seq) from ${records}), 0), (select last_deleted from ${recordNumbers}))`;
