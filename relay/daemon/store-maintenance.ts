import { MINUTE_MS } from '../../schema/time.ts';
import { isDamage, messageOf } from '../base/errors.ts';
import type { Home } from '../host/home.ts';
import type { Log } from '../host/log.ts';
import { OP_TABLES } from '../ops/index.ts';
import { checkTables, repairIfDamaged } from '../store/repair.ts';
import type { StoreHandle } from '../store/store-handle.ts';

/** A disk that keeps damaging the file would otherwise have it rebuilt at every hook. */
const REPAIR_PAUSE_MS = 10 * MINUTE_MS;

/** Prunes and repairs the store between hooks. A failure is logged, and never ends the relay. */
export class StoreMaintenance {
  readonly #home: Home;
  readonly #store: StoreHandle;
  readonly #log: Log;
  #repairedAt = -Infinity;

  constructor(home: Home, store: StoreHandle, log: Log) {
    this.#home = home;
    this.#store = store;
    this.#log = log;
  }

  attempt(what: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#log(`${what} failed: ${messageOf(error)}`);
      if (isDamage(error)) this.noteDamage();
    }
  }

  readonly prune = (): void =>
    this.attempt('Pruning', () => {
      // Some damage stops only the sync, so no hook would ever report it.
      checkTables(this.#store.get().db);
      this.#store.complete().prune(Date.now(), OP_TABLES);
    });

  /** Repairs the store without waiting for `doctor`, since nothing is uploaded while it is damaged. */
  readonly noteDamage = (): void => {
    if (performance.now() - this.#repairedAt < REPAIR_PAUSE_MS) return;
    this.#repairedAt = performance.now();
    setImmediate(() =>
      this.attempt('Repairing the store', () => {
        const repair = repairIfDamaged(this.#home, this.#store, OP_TABLES);
        if (repair) this.#log(repair);
        this.#store.complete();
      }),
    );
  };
}
