import { existsSync, type Stats, statSync } from 'node:fs';
import { Damage } from '../base/errors.ts';
import { fileStamp } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { countsRecordOf } from './records.ts';
import { drainSpool, spool } from './spool.ts';
import { type Entry, Store } from './store.ts';
import { addToTally, startTally } from './tally.ts';

const MAX_IN_MEMORY = 1000;

/** Opens the store when it is first needed, and again if the file is replaced. Rules decide without it. */
export class StoreHandle {
  readonly #home: Home;
  readonly #busyTimeoutMs: number;
  #open: { store: Store; inode: number | undefined } | undefined;
  /** What not even the spool could take, as on a full disk. */
  readonly #inMemory: { entry: Entry; tallied: number }[] = [];

  constructor(home: Home, busyTimeoutMs: number) {
    this.#home = home;
    this.#busyTimeoutMs = busyTimeoutMs;
  }

  get isOpen(): boolean {
    return this.#open !== undefined;
  }

  get(): Store {
    if (this.#open && this.#open.inode !== this.#stats()?.ino) this.close();
    this.#open ??= { store: this.#openStore(), inode: this.#stats()?.ino };
    return this.#open.store;
  }

  /** Keeps an event's records until the store takes them. Returns whether the event is new. */
  keepForLater({ callId, at, agent, answer, records, count }: Entry): boolean {
    // As a record, the count has an id, and so a spool restored from a backup does not repeat it.
    const counted = count ? [{ record: countsRecordOf(count, at), upload: true }] : [];
    const entry = { callId, at, agent, answer, records: [...records, ...counted] };
    try {
      return spool(this.#home.spool, entry);
    } catch {
      // They count as lost until they are stored, since this process may end at any time.
      const tallied = records.filter(({ upload }) => upload).length;
      addToTally(this.#home.tally, tallied);
      if (this.#inMemory.length < MAX_IN_MEMORY) this.#inMemory.push({ entry, tallied });
      return true;
    }
  }

  /** With whatever was kept for later taken in. */
  complete(): Store {
    const store = this.get();
    drainSpool(this.#home.spool, store);
    for (; this.#inMemory[0]; this.#inMemory.shift()) {
      store.commit(this.#inMemory[0].entry);
      addToTally(this.#home.tally, -this.#inMemory[0].tallied);
    }
    return store;
  }

  close(): void {
    const store = this.#open?.store;
    this.#open = undefined;
    store?.close();
  }

  #openStore(): Store {
    const { database, enrolment, tally } = this.#home;
    // The tally is made after the database, so it tells a first use from a file that has lost everything.
    const wasInUse = existsSync(tally);
    const stats = this.#stats();
    if (wasInUse && !stats?.size) throw new Damage(`the file is ${stats ? 'empty' : 'missing'}`);
    // A restore makes the database anew or writes the enrolment again. Without birth times, Node gives the ctime.
    const born = stats?.birthtimeMs === stats?.ctimeMs ? 0 : stats?.birthtimeMs;
    const store = new Store(database, this.#busyTimeoutMs, `${stats?.ino}:${born}:${fileStamp(enrolment)}`);
    if (!wasInUse) startTally(tally);
    return store;
  }

  #stats(): Stats | undefined {
    return statSync(this.#home.database, { throwIfNoEntry: false });
  }
}
