import { ApiFailure } from './api-client.ts';

const FIRST_RETRY_MS = 2000;
const LAST_RETRY_MS = 60_000;
/** A Worker may slow its devices, and not silence them. */
export const LONGEST_PAUSE_MS = 3_600_000;

/** So that a fleet which woke together does not poll together. */
export const jittered = (ms: number): number => ms * (0.75 + Math.random() / 2);

/** Repeats a step, one run at a time. The step returns the pause before the next. Setting the clock changes nothing. */
export class Loop {
  readonly #step: () => Promise<number>;
  readonly #onError: (error: unknown, inARow: number) => void;
  #timer: NodeJS.Timeout | undefined;
  #dueAt = Infinity;
  #notBefore = 0;
  #failures = 0;
  #running: Promise<void> | undefined;
  #stopped = false;

  constructor(step: () => Promise<number>, onError: (error: unknown, inARow: number) => void) {
    this.#step = step;
    this.#onError = onError;
  }

  /** Brings the next run forward, though never past a Retry-After. */
  runWithin(ms: number): void {
    const dueAt = Math.max(performance.now() + ms, this.#notBefore);
    if (dueAt >= this.#dueAt) return;
    this.#dueAt = dueAt;
    if (!this.#running) this.#arm();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#timer);
    await this.#running;
  }

  #arm(): void {
    clearTimeout(this.#timer);
    if (this.#stopped) return;
    this.#timer = setTimeout(
      () => {
        this.#running = this.#run();
      },
      Math.max(0, Math.max(this.#dueAt, this.#notBefore) - performance.now()),
    );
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
          this.#notBefore = performance.now() + Math.min(error.retryAfterMs, LONGEST_PAUSE_MS);
        return jittered(Math.min(FIRST_RETRY_MS * 2 ** (this.#failures - 1), LAST_RETRY_MS));
      },
    );
    this.#dueAt = Math.min(this.#dueAt, performance.now() + pause);
    this.#running = undefined;
    this.#arm();
  }
}
