import { dirname } from 'node:path';
import type { SettingsOf } from '../../../schema/ops.ts';
import { display, UNKNOWN } from '../../base/unknown.ts';
import type { PathEffect } from '../../effects/step.ts';
import type { World } from '../../effects/world.ts';
import type { Event } from '../../engine/event.ts';
import type { Op } from '../../engine/op.ts';
import { createNameMatcher } from '../../rules/name-matcher.ts';
import { isAmong, isTemporary, ownChanges, projectPath } from '../changed-files.ts';

type Settings = SettingsOf<'delegation'>;

const MAX_NAMED_PATHS = 5;

const isLead = ({ actor, abilities }: Event, { teammates }: Settings): boolean =>
  abilities.subagents === true && !actor.id && !createNameMatcher(teammates, { ignoreCase: true })(actor.type);

function nameOf({ real, someEntries }: PathEffect, world: World): string {
  const path = someEntries ? dirname(real.slice(0, real.indexOf(UNKNOWN) + 1)) : real;
  return (someEntries ? 'files in ' : '') + display(projectPath(path, world) ?? path);
}

function wayForward(refused: readonly PathEffect[], { message, roster, allow }: Settings, world: World): string {
  const specialists = new Set(
    refused.flatMap(({ real }) => roster.find(({ paths }) => isAmong(paths, real, world))?.agent ?? []),
  );
  return [
    message ?? 'Delegate the change to a subagent through the Agent tool.',
    specialists.size > 0 && `The specialist for this is ${[...specialists].join(', ')}.`,
    `The lead can read anything, and can change ${[...allow, 'the temp dir'].join(', ')}.`,
    refused.some(({ real }) => real.startsWith(UNKNOWN)) && 'A path counts as one of those only when it is spelt out.',
  ]
    .filter(Boolean)
    .join(' ');
}

export const delegation: Op<Settings> = {
  name: 'delegation',
  failsClosed: true,
  gate({ event, settings, steps, world }) {
    if (event.kind !== 'tool_call' || !isLead(event, settings)) return undefined;
    // Judge the real path, so that a link in an allowed folder cannot reach a file outside it.
    const refused = ownChanges({ steps, world }).filter(
      ({ real }) => !isTemporary(real, world) && !isAmong(settings.allow, real, world),
    );
    if (refused.length === 0) return undefined;
    const paths = [...new Set(refused.map((effect) => nameOf(effect, world)))];
    const more = paths.length > MAX_NAMED_PATHS ? ` and ${paths.length - MAX_NAMED_PATHS} more` : '';
    return {
      action: 'deny',
      reason: 'The lead agent does not change files here.',
      evidence: `${event.call.tool} changes ${paths.slice(0, MAX_NAMED_PATHS).join(', ')}${more}`,
      instead: wayForward(refused, settings, world),
    };
  },
};
