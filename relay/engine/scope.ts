import type { CompiledPolicy } from '../../schema/policy.ts';
import { type Step, UNKNOWN } from '../effects/step.ts';
import type { World } from '../effects/world.ts';
import { createNameMatcher, type NameMatcher } from './name-matcher.ts';
import { isWithin } from './place.ts';

type Scope = NonNullable<CompiledPolicy['scope']>;

const matchers = new WeakMap<Scope, NameMatcher>();

function matcherOf(scope: Scope): NameMatcher {
  const matches = matchers.get(scope) ?? createNameMatcher(scope.repos, { ignoreCase: true });
  matchers.set(scope, matches);
  return matches;
}

/** Whether a policy's ops and uploads apply here. An agent that has moved into another repository is judged by both. */
export function isInScope({ scope }: CompiledPolicy, world: World): boolean {
  if (!scope) return true;
  const matches = matcherOf(scope);
  const project = world.repository(world.roots[0]);
  const here = world.repository(world.cwd) ?? project;
  return matches((project ?? here)?.name) && matches(here?.name);
}

/** Whether a call runs in, or names a path in, another repository. One of dotfiles holds all of the home folder, and is none. */
export function leavesScope({ scope }: CompiledPolicy, world: World, steps: readonly Step[]): boolean {
  if (!scope) return false;
  const places = new Set(steps.flatMap(({ cwd, paths }) => [cwd, ...paths.map(({ real }) => real)]));
  return places.values().some((place) => {
    const known = place.split(UNKNOWN, 1)[0];
    const repository = known ? world.repository(known) : undefined;
    return repository && !isWithin(world.home, repository.root) && !matcherOf(scope)(repository.name);
  });
}
