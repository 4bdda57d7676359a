import { isDamage, messageOf } from '../errors.ts';
import type { Log } from '../host/log.ts';
import type { StoreHandle } from '../store/store-handle.ts';

/** A disk that keeps damaging the file would otherwise have it rebuilt at every hook. */
const REPAIR_PAUSE_MS = 10 * 60_000;

/** What the resident relay does for its store between hooks. None of it may end the relay. */
export class Upkeep {
  readonly #store: StoreHandle;
  readonly #log: Log;
  #repairedAt = -Infinity;

  constructor(store: StoreHandle, log: Log) {
    this.#store = store;
    this.#log = log;
  }

  attempt(what: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#log(`${what} failed: ${messageOf(error)}`);
      if (isDamage(error)) this.noteDamage(messageOf(error));
    }
  }

  readonly prune = (): void => this.attempt('Pruning', () => this.#store.complete().prune(Date.now()));

  /** Until the file is rebuilt nothing goes up, and nobody may think of running `doctor`. */
  readonly noteDamage = (cause: string): void => {
    if (performance.now() - this.#repairedAt < REPAIR_PAUSE_MS) return;
    this.#repairedAt = performance.now();
    setImmediate(() =>
      this.attempt('Repairing the store', () => {
        const { saved, lost, keptAt } = this.#store.repair(cause);
        this.#log(`The store was rebuilt: ${saved} waiting records saved, ${lost} lost. The old file is ${keptAt}.`);
        this.#store.complete();
      }),
    );
  };
}
