import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { type AdminMail, type Audience, MailAccepted } from '../../schema/mail.ts';
import { sign } from '../../schema/signing.ts';
import type { Home } from '../host/home.ts';
import { callApi } from '../sync/api-client.ts';
import { openFleet } from './session.ts';

/** Signs a message with the fleet's key and leaves it with the Worker. */
export async function sendAdminMail(
  home: Home,
  { text, audience, lifeMs }: { text: string; audience: Audience; lifeMs: number },
  now: number,
): Promise<AdminMail> {
  const { endpoint, fleet, keys } = await openFleet(home);
  const times = { sent_at: timestamp(now), expires_at: timestamp(now + lifeMs) };
  const mail: AdminMail = { format: 1, fleet: fleet.id, id: timePrefixedId(now), audience, ...times, text };
  (await callApi(endpoint, 'POST', '/mail', { body: await sign('mail', mail, keys) })).parse(MailAccepted);
  return mail;
}
