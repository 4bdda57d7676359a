import type { Poll } from '../../schema/poll.ts';
import type { Enrolment } from '../policy/enrolment.ts';
import type { Device } from '../store/device.ts';
import { noteBacktests } from './backtests.ts';
import { receiveExceptions } from './exceptions.ts';
import { receiveMail } from './receive-mail.ts';

/** Takes in one part of a changed poll. The same part can come any number of times. */
export type Receiver = (poll: Poll, device: Device, enrolment: Enrolment) => void | Promise<void>;

/** Stores the fleet's replies to this device's reports. */
const receiveReplies: Receiver = ({ replies }, { store }) => {
  if (replies) store.get().replies.add(replies);
};

const RECEIVERS: Receiver[] = [receiveExceptions, noteBacktests, receiveMail, receiveReplies];

/** Runs every receiver, even if others fail, and returns their errors. */
export async function receive(poll: Poll, device: Device, enrolment: Enrolment): Promise<unknown[]> {
  const results = await Promise.allSettled(RECEIVERS.map(async (receiver) => receiver(poll, device, enrolment)));
  return results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : []));
}
