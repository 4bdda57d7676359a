import { homedir } from 'node:os';
import { basename, isAbsolute, resolve } from 'node:path';
import * as v from 'valibot';
import type { Agent, Delivery, Identity } from '../agents/agent.ts';
import { claudeCode } from '../agents/claude-code/index.ts';
import { AGENTS, senderOf } from '../agents/index.ts';
import { messageOf } from '../base/errors.ts';
import { sha256 } from '../base/hash.ts';
import { LONGEST_PATH } from '../effects/limits.ts';
import type { World } from '../effects/world.ts';
import { type Event, isGated } from '../engine/event.ts';
import type { CallerEnv } from '../host/caller-env.ts';
import type { Home } from '../host/home.ts';
import { createWorld } from '../host/world.ts';
import type { PastCall } from '../store/history.ts';
import { excessOf } from './event-limits.ts';

export interface HookCall {
  adapter: Agent;
  wiredFor: string | undefined;
  /** The same for the relay and the fallback, when both see one event. */
  callId: string;
  /** The caller's own folder, for events that name none. */
  cwd: string;
  env: CallerEnv;
  payload: Uint8Array;
  /** Is given the answer before the event is stored, if storing cannot change it. */
  answerEarly?(answer: string): void;
}

/** A relative folder starts from the caller's, not from wherever the relay was started. */
function located(event: Event, base: string): Event {
  for (const key of ['cwd', 'projectDir'] as const) {
    const folder = event[key];
    if (folder === undefined) continue;
    if (folder.length > LONGEST_PATH || folder.includes('\0')) {
      const unreadable = { kind: 'unreadable', problem: 'its folder is not a path', gated: isGated(event) } as const;
      return { ...event, ...unreadable, cwd: undefined, projectDir: undefined };
    }
    if (!isAbsolute(folder)) event[key] = resolve(base, folder);
  }
  return event;
}

/** The event, and the call with the adapter of the agent that really sent it. */
export function readCall(call: HookCall, delivery: Delivery): { call: HookCall; event: Event; identity?: Identity } {
  const { event: parsed, json } = parseEvent(call, delivery);
  const event = located(parsed, call.cwd);
  const guest = event.agent === call.adapter.name ? undefined : AGENTS.get(event.agent);
  const identity = event.kind === 'other' ? undefined : (guest ?? call.adapter).identityOf?.(json, event);
  return { call: guest ? { ...call, adapter: guest } : call, event, identity };
}

function parseEvent({ adapter: wired, payload }: HookCall, delivery: Delivery): { event: Event; json?: unknown } {
  let adapter = wired;
  const excess = excessOf(payload);
  if (excess) return { event: adapter.unreadable(excess, undefined, delivery) };
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(payload));
    adapter = senderOf(wired, json);
    return { event: adapter.read(json, delivery), json };
  } catch (error) {
    // The parser's own message quotes the input, which may be a prompt or a file.
    if (json === undefined) return { event: adapter.unreadable('it is not JSON', json, delivery) };
    const problem = v.isValiError(error)
      ? `${v.getDotPath(error.issues[0]) ?? 'it'} is missing or of the wrong type`
      : messageOf(error);
    return { event: adapter.unreadable(problem, json, delivery), json };
  }
}

type Caller = Pick<HookCall, 'adapter' | 'env' | 'cwd'> & Pick<Event, 'projectDir'>;

/** The plugin and the launcher cannot agree on an id, so an event that the plugin has announced is known by what it is. */
export function callIdOf({ callId, env }: HookCall, event: Event): string {
  if (!('call' in event && event.toolUseId && env.HOLDGATE_MOD_EVENTS?.split(' ').includes(event.name))) return callId;
  // Some gateways give every call the same id, so the id alone could hand one call another's verdict.
  const { name, session, cwd, actor, toolUseId, call } = event;
  return sha256(JSON.stringify([name, session, cwd, actor.id, toolUseId, call.tool, call.input]), 'base64url');
}

export function worldOf({ adapter, env, cwd, projectDir }: Caller, home: Home): World {
  const userHome = env.HOME || homedir();
  const shell = adapter.variables.shell?.map((name) => env[name as keyof typeof env]).find(Boolean);
  return createWorld({
    cwd,
    projectDir: projectDir ?? adapter.projectDir(env),
    home: userHome,
    tempDir: env.TMPDIR,
    holdgateHome: home.root,
    agentHome: adapter.agentHome(env, userHome),
    shellVariables: adapter.variables.inShell,
    shell: shell && basename(shell).includes('zsh') ? 'zsh' : undefined,
  });
}

/** Where a past call was made, on the disk as it is now. */
export function worldOfPast({ agent, cwd, projectDir }: PastCall, home: Home): World {
  const adapter = { ...(AGENTS.get(agent) ?? claudeCode), projectDir: () => projectDir };
  return worldOf({ adapter, env: process.env, cwd }, home);
}
