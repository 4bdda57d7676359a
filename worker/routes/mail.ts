import { utf8 } from '../../schema/bytes.ts';
import { openLeadMail } from '../../schema/lead-mail.ts';
import { type AdminMail, MailAccepted, openMail } from '../../schema/mail.ts';
import { settledPolicy } from '../../schema/rollout.ts';
import { trustIn } from '../../schema/signers.ts';
import { Envelope } from '../../schema/signing.ts';
import type { Scope } from '../auth.ts';
import { ApiFailure } from '../errors.ts';
import { hasAudience, storeLeadMail, storeMail } from '../store/mail.ts';
import { findRollout } from '../store/rollouts.ts';
import { contentToServe } from '../store/served-content.ts';
import { requireFleet } from './fleet.ts';
import { route } from './route.ts';

/** The longest text fits, and padding cannot make a team's polls too large to read. */
const MAX_LEAD_MAIL_BYTES = 16_000;

async function requireReaders({ db, now }: Scope, mail: Pick<AdminMail, 'audience' | 'expires_at'>): Promise<void> {
  if (Date.parse(mail.expires_at) <= now) {
    throw new ApiFailure('bad_request', `the message expired at ${mail.expires_at}; check the sender's clock`);
  }
  if (!(await hasAudience(db, mail.audience))) {
    const which = mail.audience.kind === 'team' ? 'is in that team' : 'has that id';
    throw new ApiFailure('not_found', `no active device ${which}; see \`holdgate fleet devices\``);
  }
}

export const mailRoutes = [
  route(
    {
      method: 'POST',
      path: '/mail',
      summary: 'Send a signed message to the fleet, a team or a device',
      access: 'admin',
      body: Envelope,
      response: MailAccepted,
    },
    async (call) => {
      const { db, body: envelope, http } = call;
      const fleet = await requireFleet(db);
      const { mail, refusal } = await openMail(envelope, trustIn(fleet));
      if (refusal) throw new ApiFailure(refusal.code, refusal.message);
      await requireReaders(call, mail);
      if (await storeMail(call, mail, envelope)) http.status(201);
      return { id: mail.id };
    },
  ),

  route(
    {
      method: 'POST',
      path: '/device/mail',
      summary: "Send a message to a team, signed by one of that team's leads",
      access: 'device',
      body: Envelope,
      response: MailAccepted,
    },
    async (call) => {
      const { db, now, caller: device, body: envelope, http } = call;
      if (utf8(JSON.stringify(envelope)).length > MAX_LEAD_MAIL_BYTES) {
        throw new ApiFailure('too_large', `the message is larger than ${MAX_LEAD_MAIL_BYTES} bytes`);
      }
      const fleet = await requireFleet(db);
      const release = await contentToServe(db, device);
      const rollout = release?.candidate && (await findRollout(db, now, release.serial));
      const onTrial = rollout?.state === 'running' && release?.candidate;
      const policies = release ? [settledPolicy(release, rollout), ...(onTrial ? [onTrial] : [])] : [];
      const { mail, lead, refusal } = await openLeadMail(envelope, { fleet: fleet.id, policies });
      if (refusal) throw new ApiFailure(refusal.code, refusal.message);
      await requireReaders(call, { ...mail, audience: { kind: 'team', team: mail.team } });
      const caller = { id: device.id, name: `${lead} (team lead)` };
      if (await storeLeadMail({ db, now, caller }, mail, envelope)) http.status(201);
      return { id: mail.id };
    },
  ),
];
