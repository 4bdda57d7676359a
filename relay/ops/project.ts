import { basename, dirname } from 'node:path';
import type { World } from '../effects/world.ts';
import type { Event } from '../engine/event.ts';
import type { Situation } from '../engine/op.ts';
import type { Holder } from '../store/reservations.ts';
import type { Hand, Task } from '../store/tasks.ts';

const projects = new WeakMap<World, string>();

function findProject({ roots: [root], repository }: World): string {
  const found = repository(root);
  const shared = found?.root === root ? found.commonDir : undefined;
  if (!shared) return root;
  return basename(shared) === '.git' ? dirname(shared) : shared;
}

/** What tasks, mail and findings belong to. All worktrees of a repository are one project. */
export function projectOf(world: World): string {
  const project = projects.get(world) ?? findProject(world);
  projects.set(world, project);
  return project;
}

export const holderOf = ({ session, actor }: Event): Holder => ({ session, agent: actor.id ?? '' });

export const handOf = ({ event, world, now }: Pick<Situation, 'event' | 'world' | 'now'>): Hand => ({
  project: projectOf(world),
  session: event.session,
  now,
});

/** The task that the event's session works under. It may be in review or completed. */
export const activeTask = (situation: Situation): Task | undefined =>
  situation.services.store().tasks.active(handOf(situation));
