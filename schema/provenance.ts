// Where a release came from. A signature proves that a key's holder stated these things, and not that they are true.
import * as v from 'valibot';
import { text } from './common.ts';

export const MAX_MESSAGE_LENGTH = 2000;
export const MAX_PUBLISHER_LENGTH = 255;

/** Every device receives this, so it holds no path, remote or branch. Devices enforce none of it, so it has no level. */
export const Provenance = v.object({
  message: v.optional(text(MAX_MESSAGE_LENGTH)),
  /** The name under which the publisher was signed in to the server. */
  publisher: v.optional(text(MAX_PUBLISHER_LENGTH)),
  /** Absent when the policy came from an earlier release, or from a file outside git. */
  git: v.optional(
    v.object({
      commit: v.pipe(v.string(), v.regex(/^(?:[\da-f]{40}|[\da-f]{64})$/, 'Expected a git commit')),
      /** Whether the policy's file, and all that it includes and carries, were as that commit has them. */
      clean: v.boolean(),
    }),
  ),
});
export type Provenance = v.InferOutput<typeof Provenance>;

const SHORT_COMMIT = 12;

export function describeSource({ commit, clean }: NonNullable<Provenance['git']>, isShort = false): string {
  return `${isShort ? commit.slice(0, SHORT_COMMIT) : commit}, ${clean ? 'clean' : 'with uncommitted changes'}`;
}

export const subjectOf = (message: string): string => message.split('\n', 1)[0] ?? '';
