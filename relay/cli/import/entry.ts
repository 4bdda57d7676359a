import type { Match } from '../../../schema/match.ts';
import type { ExampleCall } from '../../../schema/policy.ts';

export type Example = string | ExampleCall;

/** An entry of another tool's settings, in this policy language. */
export interface Translation {
  match: Match;
  /** Each of these must match, or the entry is not carried over. */
  matching: Example[];
  /** Near misses. Those that pass become examples. */
  passing: Example[];
  /** Those of them that the entry itself says it lets pass. */
  promisedToPass?: string[];
  /** The entry's own examples. One that does not match is noted, and the rule is kept. */
  promisedToMatch?: string[];
  /** How the rule differs from the entry. */
  notes: string[];
}

/** What a reader makes of one entry. `translate` throws `NotCarried` when no rule can say the same. */
export type Entry = { text: string; line?: number | undefined } & (
  | { action: 'deny' | 'ask'; reason?: string | undefined; translate(): Translation }
  | { why: string }
);

export class NotCarried extends Error {}

export const NEVER_APPROVES = 'Holdgate never approves a call, so keep these where they are.';
