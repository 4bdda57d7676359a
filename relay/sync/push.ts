import { BatchReceipt, MAX_BATCH_BYTES, MAX_BATCH_RECORDS } from '../../schema/api.ts';
import type { Enrolment } from '../policy/enrolment.ts';
import type { Device } from '../store/device.ts';
import type { PendingRecord } from '../store/records.ts';
import { ApiFailure, callApi } from './api-client.ts';
import { recordAttempt, tryWriteFacts } from './tracking.ts';

export interface Pushed {
  sent: number;
  refused: number;
}

const SHRINK_AFTER_DEATH = 4;
const GROWTH_PER_FULL_BATCH = 1.125;

const bodyOf = (batch: readonly PendingRecord[]): string => `{"records":[${batch.map(({ json }) => json).join(',')}]}`;

/** As many of the oldest as fit in a request, and always one. */
function batchOf(pending: PendingRecord[]): PendingRecord[] {
  let bytes = bodyOf([]).length;
  const overflow = pending.findIndex(({ json }) => {
    bytes += Buffer.byteLength(json) + 1;
    return bytes > MAX_BATCH_BYTES;
  });
  return overflow < 0 ? pending : pending.slice(0, Math.max(overflow, 1));
}

/** Returns the records that the Worker refused. All the others are stored. */
async function deliver(device: Device, enrolment: Enrolment, batch: PendingRecord[]): Promise<PendingRecord[]> {
  const answer = await callApi(enrolment, 'POST', '/device/records', { body: bodyOf(batch), signal: device.signal });
  const { stored, duplicates, refused } = answer.parse(BatchReceipt);
  if (stored + duplicates + refused.length !== batch.length) {
    throw new ApiFailure(`${enrolment.url} did not account for every record. They will be sent again.`);
  }
  return refused.flatMap(({ index }) => batch[index] ?? []);
}

/** A request that was killed for its CPU time, or was too large for a slow link, fails like any outage. */
const mayHaveDiedOfSize = ({ status, code }: ApiFailure): boolean =>
  code === undefined
    ? status === undefined || status === 408 || status >= 500
    : ['internal', 'incomplete'].includes(code);

/** Sends the whole outbox, oldest first. A record leaves it only on the Worker's receipt. */
export function push(device: Device, enrolment: Enrolment): Promise<Pushed> {
  return recordAttempt(device, 'push', async () => {
    const total = { sent: 0, refused: 0 };
    device.store.complete();
    // The size is kept between pushes, or a batch that kills its request would be sent again for ever.
    let size = device.store.get().facts.get('batch_size');
    function resize(records: number): void {
      size = Math.min(MAX_BATCH_RECORDS, Math.ceil(records));
      tryWriteFacts(device, (facts) => facts.set('batch_size', size));
    }
    for (let limit = MAX_BATCH_RECORDS; ; ) {
      const batch = batchOf(device.store.get().records.pending(Math.min(limit, size)));
      if (batch.length === 0) return total;

      let refused: PendingRecord[];
      try {
        refused = await deliver(device, enrolment, batch);
      } catch (error) {
        if (!(error instanceof ApiFailure) || device.signal?.aborted) throw error;
        if (batch.length > 1 && mayHaveDiedOfSize(error)) resize(batch.length / SHRINK_AFTER_DEATH);
        if (error.status !== 400 && error.status !== 413) throw error;
        // Halving finds the record at fault, or the size that a proxy lets through.
        limit = Math.ceil(batch.length / 2);
        if (batch.length > 1) continue;
        if (!error.code && error.status !== 413) throw error;
        refused = batch;
        limit = MAX_BATCH_RECORDS;
      }
      const sent = batch.filter((record) => !refused.includes(record));
      device.store.get().records.settle(sent, refused);
      if (batch.length === size && size < MAX_BATCH_RECORDS) resize(size * GROWTH_PER_FULL_BATCH);
      total.sent += sent.length;
      total.refused += refused.length;
    }
  });
}
