import type { Ops } from '../../schema/ops.ts';
import type { CompiledPolicy, Mode } from '../../schema/policy.ts';
import type { RecordBody, RejectBody } from '../../schema/record.ts';
import type { Step } from '../effects/step.ts';
import type { World } from '../effects/world.ts';
import type { OpTablesList } from '../store/op-tables.ts';
import type { OpStore } from '../store/store.ts';
import type { Event, Outcome } from './event.ts';
import type { Exemption } from './exemptions.ts';
import type { ActiveLayer, Layer } from './layer.ts';
import type { Past } from './rule-memory.ts';
import type { Services } from './services.ts';
import type { Violation } from './violation.ts';

type Awaitable<T> = T | Promise<T>;

export interface Objection {
  action: 'deny' | 'ask' | 'hold' | 'warn';
  reason: string;
  /** The offending part. */
  evidence: string;
  /** More about it, which is shown and never logged. */
  detail?: string | undefined;
  /** What the agent can do instead. */
  instead?: string | undefined;
  /** The rule that was broken. */
  rule?: string | undefined;
  /** The call has run already. */
  isAfterTheFact?: true;
  /** What the model gets in place of the tool's result. */
  replacement?: unknown;
}

/** Either all that a call would destroy is saved, and `line` tells the agent, or `problem` says why not. */
export type Saved = { id: string; line: string; problem?: undefined } | { problem: string };

/** An event, with the policies and services that are needed to judge it. */
export interface Situation {
  event: Event;
  world: World;
  /** Highest first. */
  layers: readonly Layer[];
  now: number;
  /** No person is watching this run. */
  unattended: boolean;
  /** With no policy, or on any error, a call is denied, whatever `on_error` says. */
  failsClosed?: boolean | undefined;
  /** The machine's exceptions and overrides. Read only when a rule that allows them is hit. */
  exemptions?(): readonly Exemption[];
  /** The effects of the event's tool call, worked out once. Empty for other events. */
  steps(): readonly Step[];
  /** What this session last committed under a key. Throws when the store cannot be read. */
  recall(key: string): unknown;
  /** What the session has done, for a layer's rules. Without it, the session has only just begun. */
  pastOf?(layer: ActiveLayer): Past;
  /** The store has just refused this event's commit. */
  cannotRemember?: boolean;
  services: Services;
}

export interface RecordOptions {
  upload: boolean;
  /** The session that the record belongs to, if it is not the event's. */
  of?: { session: string; agent: string | undefined };
}

/** Ops change nothing themselves. They ask here, and all is committed at once, and once for each event. */
export interface Requests {
  /** `update` gets the value stored at the moment of the commit, so parallel events lose nothing. */
  remember(key: string, update: (stored: unknown) => unknown): void;
  /** Rejects are left out: only the pipeline logs those. */
  record(body: Exclude<RecordBody, RejectBody>, options?: RecordOptions): void;
  /** For state that sessions share. It runs inside the commit, and is undone alone if it throws. See `Conflict`. */
  write(change: (store: OpStore) => void): void;
  /** For what lies outside the store, such as a file. It runs before the answer is sent, so it must be quick. */
  afterCommit(effect: () => void): void;
  /** A line for the person, which the model does not see. */
  notify(text: string): void;
}

export interface OpContext<Settings> extends Situation, Requests {
  settings: Settings;
  /** The layer that the settings come from. */
  layer: ActiveLayer;
  /** Whether this op's objections take effect. It objects either way: this is only for keeping its counts true. */
  enforced: boolean;
  /** The settings of every op that is on. */
  ops: Ops;
  /** What the earlier phases have decided. */
  outcome: Readonly<Outcome>;
  /** The objections behind the outcome. Empty while gates run. */
  violations: readonly Violation[];
}

export interface CommonSettings {
  enabled?: boolean | undefined;
  mode?: Mode | undefined;
}

/** One behaviour. Observe mode, unattended runs, failures and the reject log are the pipeline's business. */
export interface Op<Settings = unknown> {
  /** Its key under `ops`. */
  name: string;
  /** The tables that it owns. Listing them here has them pruned, and carried over when the database is repaired. */
  tables?: OpTablesList;
  /** When its gate fails on a tool call, `on_error` decides. Otherwise a failing op is skipped. */
  failsClosed?: boolean;
  /** Turns the op on, in every repository, for a policy that does not name it. `enabled: false` still turns it off. */
  impliedBy?(policy: CompiledPolicy): boolean;
  /** Set this to skip the op before tool calls, where latency matters most. */
  skipsToolCalls?: boolean;
  gate?(context: OpContext<Settings>): Awaitable<Objection | undefined>;
  /** Runs before a call that may go ahead. `excusing` are the steps that rules let pass only if all they destroy is saved. */
  save?(context: OpContext<Settings>, excusing: readonly Step[]): Awaitable<Saved | undefined>;
  /** Answers a prompt without the model. */
  respond?(context: OpContext<Settings>): Awaitable<string | undefined>;
  inject?(context: OpContext<Settings>): Awaitable<string | undefined>;
  /** Observes. It runs whatever the verdict. */
  record?(context: OpContext<Settings>): Awaitable<void>;
}
