import { HOUR_MS, MINUTE_MS } from '../../schema/time.ts';
import { ApiFailure } from './api-client.ts';

const FIRST_RETRY_MS = 2000;
const LAST_RETRY_MS = MINUTE_MS;
/** The longest pause that a server can ask for, so that it cannot stop a device from syncing. */
export const LONGEST_PAUSE_MS = HOUR_MS;

/** Varies a pause, so that devices that start together do not poll together. */
export const jittered = (ms: number): number => ms * (0.75 + Math.random() / 2);

/** A monotonic clock and its timers. Simulations supply their own. */
export interface Timers {
  elapsed(): number;
  /** Returns a function that cancels the timer. */
  after(ms: number, run: () => Promise<void>): () => void;
}

const REAL_TIMERS: Timers = {
  elapsed: () => performance.now(),
  after(ms, run) {
    const timer = setTimeout(run, ms);
    return () => clearTimeout(timer);
  },
};

/** Repeats a step, one run at a time. The step returns the pause before the next. Setting the clock changes nothing. */
export class Loop {
  readonly #step: () => Promise<number>;
  readonly #onError: (error: unknown, inARow: number) => void;
  readonly #timers: Timers;
  #cancel: (() => void) | undefined;
  #dueAt = Infinity;
  #notBefore = 0;
  #failures = 0;
  #running: Promise<void> | undefined;
  #stopped = false;

  constructor(step: () => Promise<number>, onError: (error: unknown, inARow: number) => void, timers = REAL_TIMERS) {
    this.#step = step;
    this.#onError = onError;
    this.#timers = timers;
  }

  /** Brings the next run forward, though never past a Retry-After. */
  runWithin(ms: number): void {
    const dueAt = Math.max(this.#timers.elapsed() + ms, this.#notBefore);
    if (dueAt >= this.#dueAt) return;
    this.#dueAt = dueAt;
    if (!this.#running) this.#arm();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#cancel?.();
    await this.#running;
  }

  #arm(): void {
    this.#cancel?.();
    if (this.#stopped) return;
    const wait = Math.max(0, Math.max(this.#dueAt, this.#notBefore) - this.#timers.elapsed());
    this.#cancel = this.#timers.after(wait, () => {
      this.#running = this.#run();
      return this.#running;
    });
  }

  async #run(): Promise<void> {
    this.#dueAt = Infinity;
    const pause = await this.#step().then(
      (ms) => {
        this.#failures = 0;
        return ms;
      },
      (error) => {
        this.#onError(error, ++this.#failures);
        if (error instanceof ApiFailure)
          this.#notBefore = this.#timers.elapsed() + Math.min(error.retryAfterMs, LONGEST_PAUSE_MS);
        return jittered(Math.min(FIRST_RETRY_MS * 2 ** (this.#failures - 1), LAST_RETRY_MS));
      },
    );
    this.#dueAt = Math.min(this.#dueAt, this.#timers.elapsed() + pause);
    this.#running = undefined;
    this.#arm();
  }
}
