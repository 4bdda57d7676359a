import type { Event, Outcome } from '../engine/event.ts';
import type { Finding } from '../engine/finding.ts';
import type { Home } from '../host/home.ts';

/** The variables of the agent's process that travel with each call, since one relay serves many. */
export const CALLER_VARIABLES = [
  'HOME',
  'PATH',
  'TMPDIR',
  'PWD',
  'CLAUDE_PROJECT_DIR',
  'CLAUDE_CONFIG_DIR',
  'CLAUDE_ENV_FILE',
  'CODEX_HOME',
  'GEMINI_PROJECT_DIR',
  'GEMINI_CLI_HOME',
  'HOLDGATE_MOD_EVENTS',
  'HOLDGATE_EXECUTOR',
  'PILOT_EXECUTOR',
  'HOLDGATE_INSIDE',
  'HOLDGATE_TASK_GUARD_MODE',
  'HOLDGATE_FILE_GUARD_MODE',
] as const;

export type CallerEnv = { [Name in (typeof CALLER_VARIABLES)[number]]?: string | undefined };

export interface Delivery {
  /** The event that the hook was wired for, which still tells a Stop from a tool call when the payload cannot. */
  wiredFor: string | undefined;
  home: Home;
}

/** Translates between one agent's hooks and the pipeline. */
export interface Adapter {
  name: string;
  /** With no policy, or on any error, its calls are denied. */
  failsClosed?: boolean;
  /** The adapter of another agent that runs this one's hooks, if the payload came from it. */
  guestOf?(payload: unknown): Adapter | undefined;
  /** Throws when the payload is unreadable. Unknown events and fields are not. */
  read(payload: unknown, delivery: Delivery): Event;
  unreadable(problem: string, payload: unknown, delivery: Delivery): Event;
  answer(outcome: Outcome, event: Event, findings?: readonly Finding[]): object;
  projectDir(env: CallerEnv): string | undefined;
  agentHome(env: CallerEnv, userHome: string): string;
}
