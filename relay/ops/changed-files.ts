import { isWithin } from '../base/paths.ts';
import type { PathEffect, Step } from '../effects/step.ts';
import type { World } from '../effects/world.ts';
import type { OpContext, Situation } from '../engine/op.ts';
import { isCommittedStep } from '../rules/committed-steps.ts';
import { createPathMatcher, type PathMatcher } from '../rules/path-matcher.ts';
import { cached } from './session-state.ts';

/** A write or delete that alters what a file holds. A new folder or mode is not one. */
const isChange = ({ access, kind }: PathEffect): boolean =>
  access !== 'read' && (kind === 'content' || kind === 'move');

const changesFiles = ({ paths }: Step): boolean => paths.some(isChange);

// Most ops ask for these, and a script can have hundreds of steps.
const changingSteps = new WeakMap<readonly Step[], readonly Step[]>();
const allChanges = new WeakMap<readonly Step[], readonly PathEffect[]>();
const changesByAgent = new WeakMap<World, WeakMap<readonly Step[], readonly PathEffect[]>>();

/** The steps that can alter a file or what git holds. */
export const stepsThatChange = (steps: readonly Step[]): readonly Step[] =>
  cached(changingSteps, steps, () => steps.filter((step) => step.run?.program === 'git' || changesFiles(step)));

export const fileChanges = (steps: readonly Step[]): readonly PathEffect[] =>
  cached(allChanges, steps, () => steps.flatMap(({ paths }) => paths.filter(isChange)));

/** The changes that the agent makes itself. What the project's committed builds and tests write is not its work. */
export function ownChanges({ steps, world }: Pick<Situation, 'steps' | 'world'>): readonly PathEffect[] {
  return cached(
    cached(changesByAgent, world, () => new WeakMap()),
    steps(),
    () => fileChanges(stepsThatChange(steps()).filter((step) => !isCommittedStep(step, world))),
  );
}

/** What a call that has ended changed. A failed command may have changed files first, and a failed edit has not. */
export function changesMade({
  event,
  steps,
  world,
}: Pick<Situation, 'event' | 'steps' | 'world'>): readonly PathEffect[] {
  if (event.kind !== 'tool_result') return [];
  return event.failed && !event.call.actions.some(({ kind }) => kind === 'shell') ? [] : ownChanges({ steps, world });
}

const matchers = new WeakMap<readonly string[], PathMatcher>();

/** Globs are compiled once for as long as their list lives, which for a setting is as long as its policy. */
export const isAmong = (globs: readonly string[], path: string, world: World): boolean =>
  cached(matchers, globs, () => createPathMatcher(globs)).matches(path, world);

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
