import { isAddressedTo, openMail } from '../../schema/mail.ts';
import { UserError } from '../base/errors.ts';
import { Mail } from '../ops/mail/tables.ts';
import { trustOf } from '../policy/enrolment.ts';
import type { Receiver } from './receivers.ts';

/** The only way for a message to get the admin's rank. One that is refused does not hold up the others. */
export const receiveMail: Receiver = async ({ mail: envelopes = [], team }, { store, now }, enrolment) => {
  let problem: string | undefined;
  for (const envelope of envelopes) {
    const { mail, refusal } = await openMail(envelope, trustOf(enrolment));
    if (refusal) problem = refusal.message;
    else if (!isAddressedTo(mail.audience, { device: enrolment.device, team })) problem = 'it is for someone else';
    else if (Date.parse(mail.expires_at) > now()) {
      const times = { sent_at: Date.parse(mail.sent_at), expires_at: Date.parse(mail.expires_at) };
      const { id, text } = mail;
      const inbox = store.get().tables(Mail);
      inbox.add({ id, text, ...times, rank: 'admin', sender: '', recipient: null, project: null });
    }
  }
  if (problem) throw new UserError(`Refused mail from ${enrolment.url}: ${problem}. Tell the fleet's admin.`);
};
