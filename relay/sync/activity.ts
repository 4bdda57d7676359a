// Sends the sealed batches of activity. A batch leaves the queue only on the server's receipt.
import { ACTIVITY_PATH, ActivityReceipt, NO_BUCKET } from '../../schema/activity.ts';
import { HOUR_MS } from '../../schema/time.ts';
import { messageOf } from '../base/errors.ts';
import { sendsActivity } from '../policy/activity.ts';
import type { Enrolment } from '../policy/enrolment.ts';
import { readFleetPolicy } from '../policy/fleet-policy.ts';
import type { SealedBatch } from '../store/activity-queue.ts';
import type { Device } from '../store/device.ts';
import { ApiFailure, callApi } from './api-client.ts';
import { tryWriteFacts, withRejoinAdvice } from './tracking.ts';

/** A server that takes no activity changes only when somebody deploys it again. */
const ASK_AGAIN_MS = 3 * HOUR_MS;

const REASONS: Record<string, string> = {
  [`501 ${NO_BUCKET}`]: 'The server has no bucket, so it takes no activity until its admin adds one.',
  '404 not_found': 'The server is too old to take activity until its admin upgrades it.',
};

/** Something in between may answer 400 for reasons of its own, and those pass. */
const isNeverTaken = ({ status, code }: ApiFailure): boolean => status === 413 || (status === 400 && Boolean(code));

async function deliver(device: Device, enrolment: Enrolment, batch: SealedBatch): Promise<number> {
  try {
    const answer = await callApi(enrolment, 'POST', ACTIVITY_PATH, { body: batch, signal: device.signal });
    if (answer.parse(ActivityReceipt).id !== batch.id) {
      throw new ApiFailure(`${enrolment.url} gave a receipt for another batch. This one will be sent again.`);
    }
  } catch (error) {
    if (!(error instanceof ApiFailure && isNeverTaken(error))) throw error;
    device.store.get().activity.markLost(batch.id);
    return 0;
  }
  device.store.get().activity.markSent(batch.id);
  return batch.entries.length;
}

/** Without this, calls would wait for ever after an admin has tried `activity` and turned it off again. */
async function discardIfUnwanted({ home, store }: Device): Promise<void> {
  const fleet = await readFleetPolicy(home);
  if (fleet && !sendsActivity(fleet.policy)) store.get().activity.discardWaiting();
}

/** Returns how many calls were sent. With `always`, a server that lately took none is asked again. */
export async function sendActivity(
  device: Device,
  enrolment: Enrolment,
  { sealsAll = true, always = false } = {},
): Promise<number> {
  const { store, now } = device;
  if (sealsAll) store.complete().activity.sealAll();
  const before = store.get().facts.get('activity_problem');
  if (before?.is_declined && !always && Math.abs(now() - before.at) < ASK_AGAIN_MS) return 0;
  let sent = 0;
  try {
    for (let batch = store.get().activity.oldestSealed(); batch; batch = store.get().activity.oldestSealed()) {
      sent += await deliver(device, enrolment, batch);
    }
  } catch (error) {
    if (device.signal?.aborted) throw error;
    const reason = error instanceof ApiFailure ? REASONS[`${error.status} ${error.code}`] : undefined;
    const message = reason ?? messageOf(withRejoinAdvice(device, error));
    tryWriteFacts(device, (facts) =>
      facts.set('activity_problem', { at: now(), message, is_declined: Boolean(reason) }),
    );
    if (!reason) throw error;
    await discardIfUnwanted(device);
    return sent;
  }
  if (before) store.get().facts.set('activity_problem', null);
  return sent;
}
