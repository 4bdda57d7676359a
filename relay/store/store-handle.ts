import { existsSync, mkdirSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FleetRecord } from '../../schema/record.ts';
import { attempt, Damage, messageOf } from '../base/errors.ts';
import { fileStamp } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import type { Log } from '../host/log.ts';
import type { OpTablesList } from './op-tables.ts';
import { countUnwritten } from './outbox-state.ts';
import { countsRecordOf } from './records.ts';
import { drainSpool, spool } from './spool.ts';
import { type Entry, Store } from './store.ts';

const MAX_IN_MEMORY = 1000;

/** Opens the store when it is first needed, and again if the file is replaced. Rules decide without it. */
export class StoreHandle {
  readonly #home: Home;
  readonly #busyTimeoutMs: number;
  #open: { store: Store; inode: number | undefined } | undefined;
  /** Entries that could not even be spooled, as on a full disk. */
  readonly #inMemory: { entry: Entry; uploads: number }[] = [];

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
  keepForLater({ callId, at, agent, answer, records, count, activity }: Entry): boolean {
    // As a record, the count has an id, and so a spool restored from a backup does not repeat it.
    const counted = count ? [{ record: countsRecordOf(count, at), upload: true }] : [];
    const entry = { callId, at, agent, answer, records: [...records, ...counted], activity };
    try {
      return spool(this.#home.spool, entry);
    } catch {
      // They count as lost until they are stored, since this process may end at any time.
      const uploads = records.filter(({ upload }) => upload).length + (activity ? 1 : 0);
      countUnwritten(this.#home, (count) => count + uploads);
      if (this.#inMemory.length < MAX_IN_MEMORY) this.#inMemory.push({ entry, uploads });
      return true;
    }
  }

  /** Returns the store after committing the entries that wait in the spool and in memory. */
  complete(): Store {
    const store = this.get();
    drainSpool(this.#home.spool, store);
    for (const { entry, uploads } of [...this.#inMemory]) {
      store.commit(entry);
      this.#inMemory.shift();
      countUnwritten(this.#home, (count) => count - uploads);
    }
    return store;
  }

  close(): void {
    const store = this.#open?.store;
    this.#open = undefined;
    store?.close();
  }

  #openStore(): Store {
    const { database, enrolment, unwritten } = this.#home;
    // The folder `unwritten` is made after the database. If only the folder is there, the database has been lost.
    const wasInUse = existsSync(unwritten);
    const stats = this.#stats();
    if (wasInUse && !stats?.size) throw new Damage(`the file is ${stats ? 'empty' : 'missing'}`);
    // Restoring a backup changes the database's inode or birth time, or rewrites the enrolment.
    // Without birth times, Node gives the ctime.
    const born = stats?.birthtimeMs === stats?.ctimeMs ? 0 : stats?.birthtimeMs;
    const store = new Store(database, this.#busyTimeoutMs, `${stats?.ino}:${born}:${fileStamp(enrolment)}`);
    // Even if the disk is full or read-only, the store may be readable.
    if (!wasInUse && attempt(() => mkdirSync(unwritten, { recursive: true, mode: 0o700 })))
      attempt(() => writeFileSync(join(unwritten, '0'), '', { mode: 0o600 }));
    return store;
  }

  #stats(): Stats | undefined {
    return statSync(this.#home.database, { throwIfNoEntry: false });
  }
}

/** Logs a record that no hook made. While the store is locked or damaged, it waits in the spool. */
export function logOutsideHooks(home: Home, store: StoreHandle, record: FleetRecord, upload: boolean): void {
  try {
    store.get().records.add(record, upload);
  } catch {
    const at = Date.parse(record.ts);
    spool(home.spool, { callId: record.id, at, agent: 'holdgate', answer: '', records: [{ record, upload }] });
  }
}

/** Prunes once the store has grown enough, which also works where no relay ever runs. It never throws. */
export function pruneWhenDue(store: StoreHandle, log: Log, opTables: OpTablesList): void {
  try {
    if (store.isOpen && store.get().isDueForPruning()) store.complete().prune(Date.now(), opTables);
  } catch (error) {
    log(`Pruning failed: ${messageOf(error)}`);
  }
}
