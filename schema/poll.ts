import * as v from 'valibot';
import { Assignment } from './api.ts';
import { Envelope } from './signing.ts';

/**
 * Answers GET /device/release, with an ETag: 304 when unchanged, 204 when there is nothing to send. `release` is null
 * before the first. Each further field is optional, and is left out when it has nothing to say.
 */
export const Poll = v.object({
  ...Assignment.entries,
  release: v.nullable(Assignment.entries.release),
  /** Every change of the signing key, oldest first. */
  rotations: v.optional(v.array(Envelope)),
});
export type Poll = v.InferOutput<typeof Poll>;
