import { statSync } from 'node:fs';
import type { Home } from '../host/home.ts';
import { type Repair, repairStore } from './repair.ts';
import { drainSpool, spool } from './spool.ts';
import { type Entry, Store } from './store.ts';

const MAX_IN_MEMORY = 1000;

/** Opens the store when it is first needed, and again if the file is replaced. Rules decide without it. */
export class StoreHandle {
  readonly #home: Home;
  readonly #busyTimeoutMs: number;
  #open: { store: Store; inode: number | undefined } | undefined;
  /** What not even the spool could take, as on a full disk. */
  readonly #inMemory: Entry[] = [];
  #dropped = 0;

  constructor(home: Home, busyTimeoutMs: number) {
    this.#home = home;
    this.#busyTimeoutMs = busyTimeoutMs;
  }

  get(): Store {
    if (this.#open && this.#open.inode !== this.#inode()) this.close();
    this.#open ??= { store: new Store(this.#home.database, this.#busyTimeoutMs), inode: this.#inode() };
    return this.#open.store;
  }

  /** Keeps an event's records until the store takes them. Returns whether the event is new. */
  keepForLater({ callId, at, agent, answer, records, count }: Entry): boolean {
    const entry = { callId, at, agent, answer, records, count };
    try {
      return spool(this.#home.spool, entry);
    } catch {
      if (this.#inMemory.length < MAX_IN_MEMORY) this.#inMemory.push(entry);
      else this.#dropped += records.filter(({ upload }) => upload).length;
      return true;
    }
  }

  /** With whatever was kept for later taken in. */
  complete(): Store {
    const store = this.get();
    drainSpool(this.#home.spool, store);
    for (; this.#inMemory[0]; this.#inMemory.shift()) store.commit(this.#inMemory[0]);
    if (this.#dropped > 0) store.facts.update('lost', (lost) => lost + this.#dropped);
    this.#dropped = 0;
    return store;
  }

  repair(cause: string): Repair {
    this.close();
    return repairStore(this.#home, cause);
  }

  close(): void {
    const store = this.#open?.store;
    this.#open = undefined;
    store?.close();
  }

  #inode(): number | undefined {
    return statSync(this.#home.database, { throwIfNoEntry: false })?.ino;
  }
}
