import { basename, dirname } from 'node:path';
import type { World } from '../effects/world.ts';
import type { Event } from '../engine/event.ts';
import type { Situation } from '../engine/op.ts';
import { cached } from './session-state.ts';

/** Identifies a session's lead (`agent` is empty), one of its subagents, or the user (both are empty). */
export interface Holder {
  session: string;
  agent: string;
}

/** A session that acts in a project at some time. An empty `session` is the user. */
export interface ProjectSession {
  project: string;
  session: string;
  now: number;
}

const projects = new WeakMap<World, string>();

function findProject({ roots: [root], repository }: World): string {
  const found = repository(root);
  const shared = found?.root === root ? found.commonDir : undefined;
  if (!shared) return root;
  return basename(shared) === '.git' ? dirname(shared) : shared;
}

/** What tasks, mail and findings belong to. All worktrees of a repository are one project. */
export const projectOf = (world: World): string => cached(projects, world, () => findProject(world));

export const holderOf = ({ session, actor }: Event): Holder => ({ session, agent: actor.id ?? '' });

export const projectSessionOf = ({
  event,
  world,
  now,
}: Pick<Situation, 'event' | 'world' | 'now'>): ProjectSession => ({
  project: projectOf(world),
  session: event.session,
  now,
});
