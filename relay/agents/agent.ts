import type { RunConditions } from '../../schema/match.ts';
import type { ShellVariables } from '../effects/world.ts';
import type { Event, Outcome } from '../engine/event.ts';
import type { Violation } from '../engine/violation.ts';
import type { Home } from '../host/home.ts';
import type { Place, Wiring } from './wiring.ts';

export interface Delivery {
  /** The event that the hook was wired for, which still tells a Stop from a tool call when the payload cannot. */
  wiredFor: string | undefined;
  home: Home;
  /** The variables that travelled with the call. */
  env?: NodeJS.Dict<string>;
}

/** What shows that two hooks were given the same event. */
export interface Identity {
  /** What the event says, in a form that is the same at every hook. */
  content: unknown;
  /** Tells it from a repeat. Without one, an event is new when it comes through the same hook again. */
  id?: string | undefined;
  /** Tells apart hooks that have the same command line. */
  routeIn?(env: NodeJS.Dict<string>): string | undefined;
}

/** Translates between one agent's hooks and the pipeline. */
export interface Adapter {
  name: string;
  /** The events that come before a tool runs. When Holdgate fails on one of them, the call is refused. */
  gates: readonly [string, ...string[]];
  /** With no policy, or on any error, its calls are denied. */
  failsClosed?: boolean;
  /** Throws when the payload is unreadable. Unknown events and fields are not. */
  read(payload: unknown, delivery: Delivery): Event;
  unreadable(problem: string, payload: unknown, delivery: Delivery): Event;
  /** For an agent that may run several of Holdgate's wirings at once. */
  identityOf?(payload: unknown, event: Event): Identity | undefined;
  answer(outcome: Outcome, event: Event, violations?: readonly Violation[]): object;
  projectDir(env: NodeJS.Dict<string>): string | undefined;
  agentHome(env: NodeJS.Dict<string>, userHome: string): string;
}

/** Everything that Holdgate knows about one agent. */
export interface Agent extends Adapter {
  /** Left out when `holdgate install` cannot wire it. */
  wiring?: Wiring;
  /** Set when it runs the hooks that were wired for other agents, so that only the payload shows who is calling. */
  guest?: { of: readonly string[]; sent(payload: unknown): boolean };
  /** Set when its adapter follows its maker's docs and has never met the real client. `doctor` says so. */
  unproven?: { title: string; isFound(place: Place): boolean };
  /** A refusal ends the hook with status 2 as well. With this list, it does so only if one of these variables is set. */
  exitsTwoOnlyWith?: readonly string[];
  variables: {
    /** Those that the adapter reads. They travel with each call, since one relay serves many agents. */
    perCall?: readonly string[];
    /** Those that the relay inherits, so that it can find the agent's settings. */
    inherited?: readonly string[];
    /** Those that the agent sets for its commands, which show that no person typed them. */
    markers?: readonly string[];
    inShell?: ShellVariables;
    /** The first of these that is set names the shell that runs its commands. Without any, that is bash. */
    shell?: readonly string[];
  };
  /** Globs of the files that wire its hooks or can turn them off. The safety pack refuses writes to them. */
  settingsFiles?: readonly string[];
  /** Globs of the files that hold its sign-in. The secrets pack refuses reads of them. */
  tokenFiles?: readonly string[];
  /** The ways to start it without hooks, which the safety pack refuses. */
  startsWithoutHooks?: readonly RunConditions[];
  /** The folders that hold a file for each session, from the agent's home. A star stands for every name. */
  sessionFolders?: string;
}
