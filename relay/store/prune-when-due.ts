import { messageOf } from '../errors.ts';
import type { Log } from '../host/log.ts';
import type { StoreHandle } from './store-handle.ts';

/** For a process that answers events with no relay, which may never run here. It never throws. */
export function pruneWhenDue(store: StoreHandle, log: Log): void {
  try {
    if (store.isOpen && store.get().isDueForPruning()) store.complete().prune(Date.now());
  } catch (error) {
    log(`Pruning failed: ${messageOf(error)}`);
  }
}
