// A file that is committed and unchanged is the project's own, so only its definite effects count.
// One that is untracked or changed is judged as if the agent had typed it.

import { isKnown } from '../base/unknown.ts';
import type { Step, Via } from '../effects/step.ts';
import type { World } from '../effects/world.ts';
import type { Hit } from './rule-set.ts';

function isScriptIn(manifest: string | undefined, { name, code }: NonNullable<Via['script']>): boolean {
  try {
    return JSON.parse(manifest ?? '{}').scripts?.[name] === code;
  } catch {
    return false;
  }
}

/** A new dependency changes a package.json, but its scripts are still the project's own. */
export function isCommittedFile({ path, isChangedByCall, script }: Via['runs'][number], world: World): boolean {
  const repository = isChangedByCall ? undefined : world.repository(path.slice(0, path.lastIndexOf('/')) || '/');
  if (!repository) return false;
  return repository.isCommitted(path) || (script !== undefined && isScriptIn(repository.committedText?.(path), script));
}

export function isCommittedStep({ via }: Step, world: World): boolean {
  const file = via.findLast(({ onlyPassesOn }) => !onlyPassesOn);
  return file !== undefined && isCommittedFile(file, world);
}

/** `migrations/$NAME` is still a file in that folder, but it no longer counts as an unknown path. */
export const definitePart = (step: Step): Step => ({
  ...step,
  paths: step.paths
    .filter(({ real }) => real[0] === '/')
    .map((effect) => ({ ...effect, someEntries: !isKnown(effect.real) })),
  ...(step.remotePaths && { remotePaths: step.remotePaths.filter(({ real }) => isKnown(real)) }),
  hosts: step.hosts.filter(isKnown),
  opaque: undefined,
});

/** Such as `npm run ship`, `package.json:7`, `scripts/push.sh:12`. Empty for a step that the agent typed. */
export function chainOf({ via }: Step, { roots: [root] }: World): string[] {
  const places = via.map(({ path, line }) => {
    const name = path.startsWith(`${root}/`) ? path.slice(root.length + 1) : path;
    return line === undefined ? name : `${name}:${line}`;
  });
  return via[0] ? [via[0].caller, ...places] : [];
}

/** A pack cannot know a project's own scripts, so there it leaves the decision to a person. */
export const actionOf = ({ rule, isCommitted }: Pick<Hit, 'rule' | 'isCommitted'>): Hit['rule']['action'] =>
  isCommitted && rule.action === 'deny' && rule.id.includes('/') ? 'ask' : rule.action;
