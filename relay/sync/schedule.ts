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
  #lastEventAt: number;
  #nextActivePollAt = 0;
  #sealedAt: number;
  #inRollout = false;
  #sessionEnded = false;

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
  }

  start(): void {
    this.#pulls.runWithin(0);
    this.#pushes.runWithin(GATHER_MS);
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
    } else if (queued) this.#pushes.runWithin(GATHER_MS);
  }

  async stop(): Promise<void> {
    await Promise.all([this.#pulls.stop(), this.#pushes.stop(), this.#backtests.stop(), this.#findings.stop()]);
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
}
