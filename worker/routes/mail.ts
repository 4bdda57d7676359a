import { MailAccepted, openMail } from '../../schema/mail.ts';
import { Envelope } from '../../schema/signing.ts';
import { ApiFailure } from '../errors.ts';
import { hasAudience, storeMail } from '../store/mail.ts';
import { requireFleet } from './fleet.ts';
import { route } from './route.ts';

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
      const { db, now, body: envelope, http } = call;
      const fleet = await requireFleet(db);
      const { mail, refusal } = await openMail(envelope, { publicKey: fleet.public_key, fleet: fleet.id });
      if (refusal) throw new ApiFailure(refusal.code, refusal.message);
      if (Date.parse(mail.expires_at) <= now) {
        throw new ApiFailure('bad_request', `the message expired at ${mail.expires_at}; check the sender's clock`);
      }
      if (!(await hasAudience(db, mail.audience))) {
        const which = mail.audience.kind === 'team' ? 'is in that team' : 'has that id';
        throw new ApiFailure('not_found', `no active device ${which}; see \`holdgate fleet devices\``);
      }
      if (await storeMail(call, mail, envelope)) http.status(201);
      return { id: mail.id };
    },
  ),
];
