import { openLeadMail } from '../../schema/lead-mail.ts';
import { isAddressedTo } from '../../schema/mail.ts';
import type { Poll } from '../../schema/poll.ts';
import { UserError } from '../base/errors.ts';
import { Mail, type Message } from '../ops/mail/tables.ts';
import type { Enrolment } from '../policy/enrolment.ts';
import { readFleetPolicy } from '../policy/fleet-policy.ts';
import type { Device } from '../store/device.ts';

/**
 * Runs once the poll's release is in force, since that says who the leads are. A changed poll has all of their
 * unexpired mail, so a message that it no longer vouches for is withdrawn, even if it arrived earlier.
 */
export async function receiveLeadMail(poll: Poll, { home, store, now }: Device, enrolment: Enrolment): Promise<void> {
  const inForce = poll.lead_mail && (await readFleetPolicy(home));
  const trust = { fleet: enrolment.fleet, policies: inForce ? [inForce.signed] : [] };
  const reader = { device: enrolment.device, team: poll.team, teams: poll.teams };
  const accepted: Message[] = [];
  let problem: string | undefined;
  for (const envelope of poll.lead_mail ?? []) {
    const { mail, lead, refusal } = await openLeadMail(envelope, trust);
    if (refusal) problem = refusal.message;
    else if (!isAddressedTo({ kind: 'team', team: mail.team }, reader)) problem = 'it is for someone else';
    else if (Date.parse(mail.expires_at) > now()) {
      accepted.push({
        // A lead chooses the id, and must not be able to take that of another sender's message.
        id: `${mail.lead_key}/${mail.id}`,
        rank: 'lead',
        sender: `${lead}, a lead of team ${mail.team}`,
        recipient: null,
        project: null,
        text: mail.text,
        sent_at: Date.parse(mail.sent_at),
        expires_at: Date.parse(mail.expires_at),
      });
    }
  }
  store.get().tables(Mail).replaceFromLeads(accepted);
  if (problem) throw new UserError(`Refused a lead's mail from ${enrolment.url}: ${problem}. Tell the fleet's admin.`);
}
