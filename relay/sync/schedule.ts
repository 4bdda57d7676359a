// When a relay talks to its server. This sets the server's bill, so the benchmarks drive it too: see docs/scale.md.
import { MINUTE_MS } from '../../schema/time.ts';
import { jittered, LONGEST_PAUSE_MS, Loop, type Timers } from './loop.ts';

/** After this long without an event the relay exits, and so stops polling. */
export const IDLE_SECONDS = 30 * 60;

export const ACTIVE_POLL_MS = MINUTE_MS;
const IDLE_POLL_MS = 10 * MINUTE_MS;
const ACTIVE_FOR_MS = 5 * MINUTE_MS;
/** How often to look for records that the fallback or a command has queued. An empty outbox costs no request. */
const PUSH_CHECK_MS = 30_000;
/** Rejects come in bursts, which can share a request. */
const GATHER_MS = 1000;
export const SEAL_EVERY_MS = 15 * MINUTE_MS;
/** A batch of activity costs the server an object and its index, so calls gather for this long. */
export const BATCH_EVERY_MS = 30 * MINUTE_MS;
/** A batch goes early after this long without an event, or when a session ends, but never more often. */
const EARLY_BATCH_MS = 10 * MINUTE_MS;

export interface SyncSteps {
  /** Undefined on a device that is in no fleet. */
  pull(): Promise<{ pollAfterMs: number; inRollout: boolean } | undefined>;
  /** Turns the running counts into records: those of the hours that had ended by `until`. */
  seal(until: number): void;
  /** Sends the outbox and the device's health. */
  push(): Promise<void>;
  answerBacktests(): Promise<void>;
  /** It makes a request only when one is due. */
  shareFindings?(): Promise<void>;
  /** When the oldest call that is in no batch of activity was made. */
  oldestUnsealedCall?(): number | undefined;
  /** Seals full batches, or with `sealsAll` every call, and sends those that are sealed: a request for each. */
  sendActivity?(sealsAll: boolean): Promise<void>;
  /** Called for the first of consecutive failures. */
  onFailure(what: string, error: unknown): void;
  now(): number;
}

/** Pull and push are independent, so that a jammed upload never keeps a policy away. */
export class SyncSchedule {
  readonly #steps: SyncSteps;
  readonly #pulls: Loop;
  readonly #pushes: Loop;
  readonly #backtests: Loop;
  readonly #findings: Loop;
  readonly #activity: Loop;
  #lastEventAt: number;
  #nextActivePollAt = 0;
  #sealedAt: number;
  #inRollout = false;
  #sessionEnded = false;
  #batchedAt = -Infinity;
  #hasEndedSinceBatch = false;

  constructor(steps: SyncSteps, timers?: Timers) {
    this.#steps = steps;
    this.#lastEventAt = steps.now();
    this.#sealedAt = steps.now();
    const loop = (what: string, step: () => Promise<number>): Loop =>
      new Loop(step, (error, inARow) => inARow === 1 && steps.onFailure(what, error), timers);
    this.#pulls = loop('The pull', () => this.#pull());
    this.#pushes = loop('The push', () => this.#push());
    this.#backtests = loop('A backtest', () => steps.answerBacktests().then(() => LONGEST_PAUSE_MS));
    this.#findings = loop('Sharing findings', async () => {
      await steps.shareFindings?.();
      return PUSH_CHECK_MS;
    });
    this.#activity = loop('Sending activity', () => this.#sendActivity());
  }

  start(): void {
    this.#pulls.runWithin(0);
    this.#pushes.runWithin(GATHER_MS);
    this.#activity.runWithin(GATHER_MS);
  }

  noteEvent({
    startsSession,
    endsSession,
    queued,
  }: {
    startsSession?: boolean;
    endsSession: boolean;
    queued: boolean;
  }): void {
    const now = this.#steps.now();
    if (now - this.#lastEventAt > ACTIVE_FOR_MS) this.#pulls.runWithin(Math.max(0, this.#nextActivePollAt - now));
    this.#lastEventAt = now;
    if (startsSession || endsSession) this.#findings.runWithin(0);
    if (endsSession) {
      this.#sessionEnded = true;
      this.#pushes.runWithin(0);
      this.#hasEndedSinceBatch = true;
      this.#activity.runWithin(0);
    } else if (queued) this.#pushes.runWithin(GATHER_MS);
  }

  async stop(): Promise<void> {
    const loops = [this.#pulls, this.#pushes, this.#backtests, this.#findings, this.#activity];
    await Promise.all(loops.map((loop) => loop.stop()));
  }

  async #pull(): Promise<number> {
    const pulled = await this.#steps.pull().finally(() => {
      this.#pushes.runWithin(0);
      this.#findings.runWithin(0);
    });
    if (!pulled) return ACTIVE_POLL_MS;
    this.#inRollout = pulled.inRollout;
    this.#backtests.runWithin(0);
    const asked = Math.min(pulled.pollAfterMs, LONGEST_PAUSE_MS);
    const activePause = jittered(Math.max(asked, ACTIVE_POLL_MS));
    const now = this.#steps.now();
    this.#nextActivePollAt = now + activePause;
    return now - this.#lastEventAt > ACTIVE_FOR_MS ? Math.max(activePause, jittered(IDLE_POLL_MS)) : activePause;
  }

  async #push(): Promise<number> {
    const now = this.#steps.now();
    if (this.#sessionEnded || Math.abs(now - this.#sealedAt) >= SEAL_EVERY_MS) {
      // Each record costs the server writes, so an unfinished hour is sent only after a session or during a rollout.
      this.#steps.seal(this.#sessionEnded || this.#inRollout ? Infinity : now);
      this.#sealedAt = now;
      this.#sessionEnded = false;
    }
    await this.#steps.push();
    return PUSH_CHECK_MS;
  }

  async #sendActivity(): Promise<number> {
    const now = this.#steps.now();
    const hasPassed = (ms: number, since: number): boolean => Math.abs(now - since) >= ms;
    const oldest = this.#steps.oldestUnsealedCall?.();
    const isQuiet = this.#hasEndedSinceBatch || hasPassed(EARLY_BATCH_MS, this.#lastEventAt);
    const sealsAll =
      oldest !== undefined &&
      (hasPassed(BATCH_EVERY_MS, oldest) || (isQuiet && hasPassed(EARLY_BATCH_MS, this.#batchedAt)));
    if (sealsAll) this.#batchedAt = now;
    if (sealsAll || oldest === undefined) this.#hasEndedSinceBatch = false;
    await this.#steps.sendActivity?.(sealsAll);
    return PUSH_CHECK_MS;
  }
}
