import { statSync } from 'node:fs';
import type { Home } from '../host/home.ts';
import { drainSpool } from './spool.ts';
import { Store } from './store.ts';

/** Opens the store when it is first needed, and again if the file is replaced. Rules decide without it. */
export class StoreHandle {
  readonly #home: Home;
  readonly #busyTimeoutMs: number;
  #open: { store: Store; inode: number | undefined } | undefined;

  constructor(home: Home, busyTimeoutMs: number) {
    this.#home = home;
    this.#busyTimeoutMs = busyTimeoutMs;
  }

  get(): Store {
    if (this.#open && this.#open.inode !== this.#inode()) this.close();
    this.#open ??= { store: new Store(this.#home.database, this.#busyTimeoutMs), inode: this.#inode() };
    return this.#open.store;
  }

  /** With whatever was spooled taken in. */
  complete(): Store {
    const store = this.get();
    drainSpool(this.#home.spool, store);
    return store;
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
