import { OWN_VARIABLES } from '../host/caller-env.ts';
import type { Agent } from './agent.ts';
import { claudeCode } from './claude-code/index.ts';
import { cline } from './cline/index.ts';
import { codex } from './codex/index.ts';
import { copilot } from './copilot/index.ts';
import { cursor } from './cursor/index.ts';
import { gemini } from './gemini/index.ts';
import { generic } from './generic/index.ts';
import { opencode } from './opencode/index.ts';
import { pi } from './pi/index.ts';
import { qwen } from './qwen/index.ts';
import { vscode } from './vscode/index.ts';

/** The one list of agents. Every other list of their names, events, variables or files is made from it. */
const ALL: readonly Agent[] = [claudeCode, codex, copilot, vscode, cursor, gemini, qwen, opencode, pi, cline, generic];

export const AGENTS: ReadonlyMap<string, Agent> = new Map(ALL.map((agent) => [agent.name, agent]));

export const DEFAULT_AGENT: string = claudeCode.name;

/** Joins one list from each agent, without repeats. */
export function fromEveryAgent<Item>(listOf: (agent: Agent) => readonly Item[] | undefined): Item[] {
  return [...new Set(ALL.flatMap((agent) => listOf(agent) ?? []))];
}

/** The variables of the agent's process that travel with each call. */
export const CALLER_VARIABLES = [
  ...OWN_VARIABLES,
  ...fromEveryAgent(({ variables }) => variables.perCall),
  ...new Set(fromEveryAgent(({ variables }) => variables.shell)),
];

/** The agent that sent a payload to the hook that was wired for `wired`. */
export const senderOf = (wired: Agent, payload: unknown): Agent =>
  ALL.find(({ guest }) => guest?.of.includes(wired.name) && guest.sent(payload)) ?? wired;
