import { cached } from '../base/cached.ts';
import type { PathEffect, Step } from '../effects/step.ts';
import type { World } from '../effects/world.ts';
import { isCommittedStep } from '../rules/committed-steps.ts';
import { createPathMatcher, type PathMatcher } from '../rules/path-matcher.ts';
import type { Situation } from './op.ts';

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

const matchers = new WeakMap<readonly string[], PathMatcher>();

/** Globs are compiled once for as long as their list lives, which for a setting is as long as its policy. */
export const isAmong = (globs: readonly string[], path: string, world: World): boolean =>
  cached(matchers, globs, () => createPathMatcher(globs)).matches(path, world);
