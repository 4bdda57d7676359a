import { isWithin } from '../base/paths.ts';
import type { PathEffect } from '../effects/step.ts';
import type { World } from '../effects/world.ts';
import { isAmong, ownChanges } from '../engine/file-changes.ts';
import type { OpContext, Situation } from '../engine/op.ts';

export { fileChanges, isAmong, ownChanges, stepsThatChange } from '../engine/file-changes.ts';

/** What a call that has ended changed. A failed command may have changed files first, and a failed edit has not. */
export function changesMade({
  event,
  steps,
  world,
}: Pick<Situation, 'event' | 'steps' | 'world'>): readonly PathEffect[] {
  if (event.kind !== 'tool_result') return [];
  return event.failed && !event.call.actions.some(({ kind }) => kind === 'shell') ? [] : ownChanges({ steps, world });
}

/** From the project's root. Undefined for a path outside the project. */
export function projectPath(path: string, { roots }: World): string | undefined {
  const root = roots.find((folder) => isWithin(path, folder));
  return root && (path.slice(root.length).replace(/^\//, '') || '.');
}

const TEMP_DIR = ['$TMPDIR/**'];

export const isTemporary = (path: string, world: World): boolean => isAmong(TEMP_DIR, path, world);

/** The variable can make a guard strict. Any other value leaves it as the policy has it. */
export const isStrict = ({ strict }: { strict: boolean }, variable: string | undefined): boolean =>
  strict || variable?.trim().toLowerCase() === 'strict';

export const goesAhead = ({ event, outcome }: OpContext<unknown>): boolean =>
  event.kind === 'tool_call' && outcome.verdict?.action !== 'deny';

/** The real paths that a call changes, among those that the globs name. */
export const changedAmong = (globs: readonly string[], { steps, world }: Situation): string[] =>
  ownChanges({ steps, world })
    .map(({ real }) => real)
    .filter((path) => isAmong(globs, path, world));
