import { messageOf } from '../base/errors.ts';
import type { Log } from '../host/log.ts';
import type { StoreHandle } from './store-handle.ts';

/** By growth and not by the clock: for a busy relay, and for a machine on which none may ever run. It never throws. */
export function pruneWhenDue(store: StoreHandle, log: Log): void {
  try {
    if (store.isOpen && store.get().isDueForPruning()) store.complete().prune(Date.now());
  } catch (error) {
    log(`Pruning failed: ${messageOf(error)}`);
  }
}
