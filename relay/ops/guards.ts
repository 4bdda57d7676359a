// What task_guard, file_guard and the others ask of a call.
import type { OpContext, Situation } from '../engine/op.ts';
import { fileChanges, isAmong } from './changed-files.ts';

/** The variable can make a guard strict. Any other value leaves it as the policy has it. */
export const isStrict = ({ strict }: { strict: boolean }, variable: string | undefined): boolean =>
  strict || variable?.trim().toLowerCase() === 'strict';

export const goesAhead = ({ event, outcome }: OpContext<unknown>): boolean =>
  event.kind === 'tool_call' && outcome.verdict?.action !== 'deny';

/** The real paths that a call changes, among those that the globs name. */
export const changedAmong = (globs: readonly string[], { steps, world }: Situation): string[] =>
  fileChanges(steps())
    .map(({ real }) => real)
    .filter((path) => isAmong(globs, path, world));
