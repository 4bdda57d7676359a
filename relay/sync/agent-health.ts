import type { Health } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import { MINUTE_MS } from '../../schema/time.ts';
import { claudeCode } from '../agents/claude-code/index.ts';
import { beganSessionAfter } from '../agents/session-files.ts';
import { wiredAgents } from '../agents/wired.ts';
import { worldOf } from '../hook/call.ts';
import { refreshConfinement } from '../ops/confine/refresh.ts';
import { readFleetPolicy } from '../policy/fleet-policy.ts';
import { isInScope } from '../rules/scope.ts';
import type { Device } from '../store/device.ts';

/** An event is noted to the minute, and a session's file can be made a little after its first hook. */
const EVENT_LAG_MS = 5 * MINUTE_MS;

/** Whether each agent is wired, since when, and whether it has been used without its hooks firing. */
export async function agentHealth({ home, store, now }: Device): Promise<Health['agents']> {
  const { facts } = store.get();
  const fleet = await readFleetPolicy(home).catch(() => undefined);
  // What is turned off in a project outside the fleet's scope is no business of the fleet's.
  const agents = wiredAgents(home, (project) => {
    const world = worldOf({ adapter: claudeCode, env: process.env, cwd: project, projectDir: project }, home);
    return fleet !== undefined && isInScope(fleet.policy, world);
  });
  const [lastEvent, known] = [facts.get('last_event'), facts.get('wired_at')];
  const wiredAt = Object.fromEntries(
    agents.filter(({ wired }) => wired).map(({ name }) => [name, known[name] ?? timestamp(now())]),
  );
  if (JSON.stringify(wiredAt) !== JSON.stringify(known)) facts.set('wired_at', wiredAt);

  const confinement = await refreshConfinement(home);
  const isConfined = (name: string): boolean =>
    confinement.agents.some(({ agent, problem }) => agent === name && !problem);

  return Promise.all(
    agents.map(async (one) => {
      const agent = { ...one, ...(confinement.isOn && { confined: isConfined(one.name) }) };
      const [wired_at, last_event_at = null] = [wiredAt[agent.name], lastEvent[agent.name]];
      if (!wired_at) return { ...agent, last_event_at };
      const heardUntil = Math.max(Date.parse(wired_at), last_event_at ? Date.parse(last_event_at) + EVENT_LAG_MS : 0);
      return { ...agent, last_event_at, wired_at, missed_session: await beganSessionAfter(agent.name, heardUntil) };
    }),
  );
}
