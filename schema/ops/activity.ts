import * as v from 'valibot';
import { optional, sinceLevel } from '../match.ts';

/** It has no `mode`, since it blocks nothing. */
export const Activity = sinceLevel(
  2,
  optional(
    v.strictObject({ enabled: optional(v.boolean(), 'false turns the op off.') }),
    "Uploads each tool call's programs, paths and hosts, redacted. It counts only in the fleet's policy.",
  ),
);
