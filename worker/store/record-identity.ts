// Finds a device's records by their ids. Most ids start with their record's time, so the index by device and time finds
// them, and only the others pay for an entry in `records_identity`.
import { type SQL, sql } from 'drizzle-orm';
import { timeOfId } from '../../schema/bytes.ts';
import { ID_HIDES_TIME, records } from './tables.ts';

const anyOf = (values: readonly unknown[]): SQL =>
  sql`(select value from json_each(${JSON.stringify([...new Set(values)])}))`;

/** A subquery that gives the column of each stored record with one of these ids, and of others of the same instants. */
export function storedAmong(column: 'id' | 'seq', device: string, ids: readonly string[]): SQL {
  const times = ids.flatMap((id) => timeOfId(id) ?? []);
  return sql`(
    select ${sql.raw(column)} from ${records} indexed by records_by_device where device = ${device} and at in ${anyOf(times)}
    union all
    select ${sql.raw(column)} from ${records} indexed by records_identity
    where device = ${device} and id in ${anyOf(ids)} and ${ID_HIDES_TIME})`;
}

/** Whether the record with this id, which is one of `incoming`, has yet to be stored. */
export function isUnseen(id: SQL, device: string, incoming: readonly { id: string }[]): SQL {
  const ids = incoming.map((record) => record.id);
  return sql`${id} not in ${storedAmong('id', device, ids)}`;
}
