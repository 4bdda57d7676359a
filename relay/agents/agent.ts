import type { Event, Outcome } from '../engine/event.ts';
import type { Violation } from '../engine/violation.ts';
import type { CallerEnv } from '../host/caller-env.ts';
import type { Home } from '../host/home.ts';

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
  answer(outcome: Outcome, event: Event, violations?: readonly Violation[]): object;
  projectDir(env: CallerEnv): string | undefined;
  agentHome(env: CallerEnv, userHome: string): string;
}
