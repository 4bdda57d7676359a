import type { FleetRecord } from '../../schema/record.ts';
import type { Home } from '../host/home.ts';
import { spool } from './spool.ts';
import type { StoreHandle } from './store-handle.ts';

/** Logs a record that no hook made. While the store is locked or damaged, it waits in the spool. */
export function logOutsideHooks(home: Home, store: StoreHandle, record: FleetRecord, upload: boolean): void {
  try {
    store.get().records.add(record, upload);
  } catch {
    const at = Date.parse(record.ts);
    spool(home.spool, { callId: record.id, at, agent: 'holdgate', answer: '', records: [{ record, upload }] });
  }
}
