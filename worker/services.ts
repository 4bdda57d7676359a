import * as v from 'valibot';
import { describeIssues } from '../schema/common.ts';
import { ApiFailure } from './errors.ts';
import type { Database } from './store/database.ts';

export interface Settings {
  adminToken: string | undefined;
  pollSeconds: number | undefined;
}

/** All that a runtime gives the app. */
export interface Services {
  db: Database;
  /** The process's environment, or the Worker's variables and secrets. */
  variables: object;
  clock: () => number;
  /** The space that the data takes, without pages that deletions have freed. */
  databaseBytes: () => Promise<number>;
}

const POLL_HINT = 'Expected a whole number of seconds from 1 to 86400';

/** Trimmed, since a secret that was piped in ends with a newline. Blank counts as unset. */
const Variable = v.pipe(
  v.optional(v.union([v.string(), v.number()]), ''),
  v.transform((value) => String(value).trim() || undefined),
);

const Variables = v.object({
  HOLDGATE_ADMIN_TOKEN: v.pipe(
    Variable,
    v.optional(v.pipe(v.string(), v.regex(/^[ -~]+$/, 'Expected printable ASCII, which a header can carry'))),
  ),
  HOLDGATE_POLL_SECONDS: v.pipe(
    Variable,
    v.optional(
      v.pipe(v.string(), v.regex(/^[1-9]\d*$/, POLL_HINT), v.transform(Number), v.maxValue(86_400, POLL_HINT)),
    ),
  ),
});

export function readSettings(variables: object): Settings {
  const parsed = v.safeParse(Variables, variables);
  if (!parsed.success) throw new ApiFailure('not_configured', describeIssues(parsed.issues));
  return { adminToken: parsed.output.HOLDGATE_ADMIN_TOKEN, pollSeconds: parsed.output.HOLDGATE_POLL_SECONDS };
}
