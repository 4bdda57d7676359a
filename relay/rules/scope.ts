import type { CompiledPolicy } from '../../schema/policy.ts';
import { UNKNOWN_PATTERN } from '../base/glob.ts';
import { isWithin } from '../base/paths.ts';
import type { Step } from '../effects/step.ts';
import type { World } from '../effects/world.ts';
import { createNameMatcher, type NameMatcher } from './name-matcher.ts';
import { namedPlaces } from './named-places.ts';

type Scope = NonNullable<CompiledPolicy['scope']>;

const matchers = new WeakMap<Scope, NameMatcher>();

function matcherOf(scope: Scope): NameMatcher {
  const matches = matchers.get(scope) ?? createNameMatcher(scope.repos, { ignoreCase: true });
  matchers.set(scope, matches);
  return matches;
}

/** Undefined for a policy that applies everywhere, so that no repository needs to be looked up. */
export function limitedScope({ scope }: CompiledPolicy): Scope | undefined {
  const isEverywhere =
    scope?.repos.includes('*') &&
    scope.repos.includes(UNKNOWN_PATTERN) &&
    !scope.repos.some((glob) => glob.startsWith('!'));
  return isEverywhere ? undefined : scope;
}

export function admitsRepository(policy: CompiledPolicy, name: string): boolean {
  const scope = limitedScope(policy);
  return !scope || matcherOf(scope)(name);
}

/** Whether a policy's ops and uploads apply here. An agent that has moved into another repository is judged by both. */
export function isInScope(policy: CompiledPolicy, world: World): boolean {
  const scope = limitedScope(policy);
  if (!scope) return true;
  const matches = matcherOf(scope);
  const project = world.repository(world.roots[0]);
  const here = world.repository(world.cwd) ?? project;
  return matches((project ?? here)?.name) && matches(here?.name);
}

/** Finding a place's repository reads the disk, so a call that names more is taken to leave the scope. */
const MAX_PLACES = 2000;

/** A bare repository has no worktree, so its name is never found and no scope admits it. */
const isBareRepository = (path: string, { disk }: World): boolean =>
  disk.kind(`${path}/HEAD`) === 'file' && disk.kind(`${path}/objects`) === 'directory';

/**
 * Whether a call, or the evidence against it, names a place in another repository.
 * A dotfiles repository that holds the whole home folder does not count.
 */
export function leavesScope(
  policy: CompiledPolicy,
  world: World,
  steps: readonly Step[],
  evidence: readonly string[],
): boolean {
  const scope = limitedScope(policy);
  if (!scope) return false;
  const places = namedPlaces(world, steps, evidence, MAX_PLACES);
  if (!places) return true;
  return places.some((place) => {
    const repository = world.repository(place);
    if (!repository || isWithin(world.home, repository.root)) return isBareRepository(place, world);
    return !matcherOf(scope)(repository.name);
  });
}
