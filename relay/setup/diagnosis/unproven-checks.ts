import type { Agent } from '../../agents/agent.ts';
import { AGENTS } from '../../agents/index.ts';
import { installCommand, WIRINGS, wiredFiles } from '../../agents/wired.ts';
import type { Place } from '../../agents/wiring.ts';
import { type Check, warning } from './check.ts';

/** A guest reads its hosts' own files, and none of those that an organisation gives them. */
function isWired({ name, guest }: Agent, place: Place): boolean {
  const own = WIRINGS.get(name);
  if (own) return wiredFiles(own, place).length > 0;
  const hosts = (guest?.of ?? []).flatMap((host) => WIRINGS.get(host) ?? []);
  return hosts.some((host) => wiredFiles(host, place).some(({ scope }) => scope !== 'managed'));
}

/** A test call shows only that Holdgate answers. Whether such an agent obeys has never been seen. */
export const unprovenChecks = (place: Place): Check[] =>
  [...AGENTS.values()].flatMap((agent) => {
    const { name, unproven, wiring, guest } = agent;
    if (!unproven) return [];
    const wired = isWired(agent, place);
    if (!unproven.isFound(place) && !(wiring && wired)) return [];
    const detail = `Support for ${unproven.title} is unproven: it follows the maker's docs and has not been run there.`;
    const fix = wired
      ? 'Ask its agent for something harmless that a rule forbids, and look for it in `holdgate rejects`.'
      : `It has no hooks yet. Run \`${installCommand(wiring?.name ?? guest?.of[0] ?? name)}\`.`;
    return [warning(name, detail, fix)];
  });
