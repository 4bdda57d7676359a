// What a team's lead does on their own machine, which needs its enrolment and no admin's token.
import * as v from 'valibot';
import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import type { LeadMail } from '../../schema/lead-mail.ts';
import { MailAccepted } from '../../schema/mail.ts';
import { generateKeyPair, KeyPair, sign } from '../../schema/signing.ts';
import { UserError } from '../base/errors.ts';
import { readJson, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { readEnrolment } from '../policy/enrolment.ts';
import { callApi } from '../sync/api-client.ts';

const LeadKey = v.object({ format: v.literal(1), ...KeyPair.entries });

export const readLeadKey = (home: Home): KeyPair | undefined =>
  readJson(home.leadKey, LeadKey, 'Run `holdgate mail key --new`, and have the policy name the new key.');

export async function makeLeadKey(home: Home): Promise<KeyPair> {
  const keys = await generateKeyPair();
  writeJson(home.leadKey, { format: 1, ...keys });
  return keys;
}

export async function sendLeadMail(
  home: Home,
  keys: KeyPair,
  { text, team, lifeMs }: { text: string; team: string; lifeMs: number },
  now: number,
): Promise<LeadMail> {
  const enrolment = readEnrolment(home);
  if (!enrolment) throw new UserError('A lead sends from a machine that is in the fleet. Run `holdgate join` first.');
  const mail: LeadMail = {
    format: 1,
    fleet: enrolment.fleet,
    id: timePrefixedId(now),
    team,
    lead_key: keys.public_key,
    sent_at: timestamp(now),
    expires_at: timestamp(now + lifeMs),
    text,
  };
  const body = await sign('lead_mail', mail, keys);
  (await callApi(enrolment, 'POST', '/device/mail', { body })).parse(MailAccepted);
  return mail;
}
