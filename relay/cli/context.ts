// The project, device and session in which a command runs.

import { homedir } from 'node:os';
import { claudeCode } from '../agents/claude-code/index.ts';
import { fromEveryAgent } from '../agents/index.ts';
import type { Place } from '../agents/wiring.ts';
import type { World } from '../effects/world.ts';
import { worldOf } from '../hook/call.ts';
import { currentHome } from '../host/home.ts';
import type { Device } from '../store/device.ts';
import { StoreHandle } from '../store/store-handle.ts';

const BUSY_TIMEOUT_MS = 5000;

export const currentWorld = (): World =>
  worldOf({ adapter: claudeCode, env: process.env, cwd: process.cwd() }, currentHome());

export const currentPlace = (): Place => ({ userHome: homedir(), project: currentWorld().roots[0], env: process.env });

export function currentDevice(): Device {
  const home = currentHome();
  return { home, store: new StoreHandle(home, BUSY_TIMEOUT_MS), now: Date.now };
}

export const inheritedSession = (): string | undefined =>
  process.env.HOLDGATE_SESSION || process.env.CLAUDE_CODE_SESSION_ID || undefined;

/** Agents and unattended runs set these for the commands that they start, some of which get a terminal. */
const AGENT_VARIABLES = [
  ...fromEveryAgent(({ variables }) => variables.markers),
  'HOLDGATE_EXECUTOR',
  'PILOT_EXECUTOR',
];

/** The name of a variable which shows that no person typed this command. */
export const agentVariable = (): string | undefined => AGENT_VARIABLES.find((name) => process.env[name]);
