// The server's own state, and erasing what it holds of a person.
import * as v from 'valibot';
import { Count, Id, Timestamp } from './common.ts';
import { Owner } from './health.ts';

/** POST /erasures. */
export const ErasureRequest = v.union(
  [v.object({ device: Id, owner: v.optional(v.never()) }), v.object({ owner: Owner, device: v.optional(v.never()) })],
  'Expected either a device or an owner',
);
export type ErasureRequest = v.InferOutput<typeof ErasureRequest>;

/** When `complete` is false, the scheduled job deletes the remaining records and clears them from the files and the archive. */
export const Erased = v.object({ devices: Count, complete: v.boolean() });
export type Erased = v.InferOutput<typeof Erased>;

export const DeliveryStatus = v.object({
  sink: v.string(),
  /** When the oldest item that it has not taken reached the server. Null when it has taken all. */
  waiting_since: v.nullable(Timestamp),
  delivered_at: v.nullable(Timestamp),
  /** Attempts that failed in a row. */
  failures: Count,
  dropped: Count,
  error: v.nullable(v.string()),
});
export type DeliveryStatus = v.InferOutput<typeof DeliveryStatus>;

export const ArchiveStatus = v.object({
  retention_days: Count,
  /** When the oldest thing in it reached the server. Null while it is empty. */
  oldest_at: v.nullable(Timestamp),
  /** Why the last attempt to use the bucket failed. */
  error: v.nullable(v.string()),
});
export type ArchiveStatus = v.InferOutput<typeof ArchiveStatus>;

/** Answers GET /status. */
export const ServerStatus = v.object({
  storage: v.object({
    bytes: Count,
    max_bytes: Count,
    /** Records that the size limit took in the last week. A server of 0.1.0 does not say. */
    deleted_early: v.optional(Count),
    retention_days: Count,
    oldest_record_at: v.nullable(Timestamp),
    /** Erased devices whose records are still being deleted. */
    erasing: Count,
  }),
  /** Absent when the fleet has no archive. */
  archive: v.optional(ArchiveStatus),
  deliveries: v.array(DeliveryStatus),
  /** How many active devices have each problem, and how many have `any`. */
  problems: v.record(v.string(), Count),
});
export type ServerStatus = v.InferOutput<typeof ServerStatus>;
