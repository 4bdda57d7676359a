import { listed } from '../../schema/match.ts';
import { isCommittedFile } from './committed-steps.ts';
import type { KeyTest, Patterns } from './key-tests.ts';
import { createPathMatcher } from './path-matcher.ts';

/** A script vouches for a step only while it and all that it runs are committed, and not for a command handed to it. */
export function viaTest(globs: Patterns): KeyTest {
  const matcher = createPathMatcher(listed(globs));
  return ({ step, subject: { world } }) =>
    step.via.some(
      (file) =>
        !file.onlyPassesOn &&
        matcher.matches(file.path, world) &&
        [file, ...file.runs].every((each) => isCommittedFile(each, world)),
    );
}
