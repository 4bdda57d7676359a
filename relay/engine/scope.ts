import type { CompiledPolicy } from '../../schema/policy.ts';
import type { World } from '../effects/world.ts';
import { createNameMatcher, type NameMatcher } from './name-matcher.ts';

const matchers = new WeakMap<object, NameMatcher>();

/** Whether a policy's ops and uploads apply here. An agent that has moved into another repository is judged by both. */
export function isInScope({ scope }: CompiledPolicy, world: World): boolean {
  if (!scope) return true;
  const matches = matchers.get(scope) ?? createNameMatcher(scope.repos, { ignoreCase: true });
  matchers.set(scope, matches);
  const project = world.repository(world.roots[0]);
  const here = world.repository(world.cwd) ?? project;
  return matches((project ?? here)?.name) && matches(here?.name);
}
