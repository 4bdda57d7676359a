import { isAddressedTo, openMail } from '../../schema/mail.ts';
import type { Poll } from '../../schema/poll.ts';
import { UserError } from '../base/errors.ts';
import { Mail } from '../ops/mail/tables.ts';
import type { Enrolment } from '../policy/enrolment.ts';
import { trustOf } from '../policy/enrolment.ts';
import type { Device } from '../store/device.ts';
import { noteBacktests } from './backtests.ts';
import { receiveExceptions } from './exceptions.ts';

/** The only way for a message to get the admin's rank. One that is refused does not hold up the others. */
export const receiveMail: Receiver = async ({ mail: envelopes = [], team, teams }, { store, now }, enrolment) => {
  let problem: string | undefined;
  for (const envelope of envelopes) {
    const { mail, refusal } = await openMail(envelope, trustOf(enrolment));
    if (refusal) problem = refusal.message;
    else if (!isAddressedTo(mail.audience, { device: enrolment.device, team, teams }))
      problem = 'it is for someone else';
    else if (Date.parse(mail.expires_at) > now()) {
      const times = { sent_at: Date.parse(mail.sent_at), expires_at: Date.parse(mail.expires_at) };
      const { id, text } = mail;
      const inbox = store.get().tables(Mail);
      inbox.add({ id, text, ...times, rank: 'admin', sender: '', recipient: null, project: null });
    }
  }
  if (problem) throw new UserError(`Refused mail from ${enrolment.url}: ${problem}. Tell the fleet's admin.`);
};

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
