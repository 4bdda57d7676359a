// Some receivers refuse records that are old or ahead of their clock, and would hold live ones back behind a backlog.
import type { StoredRecord } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import { MINUTE_MS } from '../../schema/time.ts';
import type { NumberedRecord } from '../store/records.ts';

/** By default Loki takes a log up to ten minutes ahead of its clock, and an hour behind the newest that it has. */
const SAFE_TIME_GAP_MS = 10 * MINUTE_MS;

const isFarFrom = (now: number, { ts, received_at }: StoredRecord): boolean =>
  [ts, received_at].some((time) => Math.abs(Date.parse(time) - now) > SAFE_TIME_GAP_MS);

/** Dates each record that is far from the present to the present, and keeps its own times. Undefined if none is. */
export function redated(items: NumberedRecord[], now: number): StoredRecord[] | undefined {
  if (!items.some(({ record }) => isFarFrom(now, record))) return undefined;
  const present = { ts: timestamp(now), received_at: timestamp(now) };
  return items.map(({ record }) =>
    isFarFrom(now, record) ? { ...record, ...present, written_at: record.ts, arrived_at: record.received_at } : record,
  );
}
