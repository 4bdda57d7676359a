import { messageOf } from '../base/errors.ts';
import type { Log } from '../host/log.ts';
import type { OpTablesList } from './op-tables.ts';
import type { StoreHandle } from './store-handle.ts';

/** Prunes once the store has grown enough, which also works where no relay ever runs. It never throws. */
export function pruneWhenDue(store: StoreHandle, log: Log, opTables: OpTablesList): void {
  try {
    if (store.isOpen && store.get().isDueForPruning()) store.complete().prune(Date.now(), opTables);
  } catch (error) {
    log(`Pruning failed: ${messageOf(error)}`);
  }
}
