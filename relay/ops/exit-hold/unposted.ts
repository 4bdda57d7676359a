import * as v from 'valibot';
import { sessionState } from '../session-state.ts';

/** What a session has done since its last note. */
export const unposted = sessionState(
  'exit_hold',
  v.object({
    agent: v.optional(v.string()),
    project: v.optional(v.string()),
    changes: v.number(),
    holds: v.number(),
    /** Counted apart, so that observing spends none of the real ones. */
    suppressedHolds: v.number(),
    notedAt: v.optional(v.number()),
    /** Its leaving is on record, and it has done nothing since. */
    left: v.optional(v.boolean()),
    /** The note that the session is about to post, seen in its tool call. No digest means text that is not known. */
    expected: v.optional(v.object({ at: v.number(), digest: v.optional(v.string()) })),
  }),
  { changes: 0, holds: 0, suppressedHolds: 0 },
);
export type Unposted = ReturnType<typeof unposted.parse>;

export const afterNote = ({ agent, project }: Unposted, now: number): Unposted => ({
  ...unposted.parse(undefined),
  agent,
  project,
  notedAt: now,
});
