// Admin mail: signed on the admin's machine, carried by the Worker, verified on each device.

import * as v from 'valibot';
import { describeIssues, Id, TeamName, Timestamp, text } from './common.ts';
import { isSignedByOne, type Trust } from './signers.ts';
import type { Envelope } from './signing.ts';
import { isSameTeam, type Membership, teamsOf } from './team.ts';
import { DAY_MS } from './time.ts';

export const MAX_MAIL_LENGTH = 2000;
export const MAX_MAIL_LIFE_MS = 30 * DAY_MS;
export const MAX_MAIL_IN_POLL = 100;

export const Audience = v.variant('kind', [
  v.object({ kind: v.literal('fleet') }),
  v.object({ kind: v.literal('team'), team: TeamName }),
  v.object({ kind: v.literal('device'), device: Id }),
]);
export type Audience = v.InferOutput<typeof Audience>;

export const MAIL_ENTRIES = {
  format: v.literal(1),
  fleet: Id,
  id: Id,
  sent_at: Timestamp,
  expires_at: Timestamp,
  text: v.pipe(text(MAX_MAIL_LENGTH), v.nonEmpty()),
};

export const expiresInTime = <Mail extends { sent_at: string; expires_at: string }>() =>
  v.check<Mail, string>(
    ({ sent_at, expires_at }) => Date.parse(expires_at) - Date.parse(sent_at) <= MAX_MAIL_LIFE_MS,
    'It expires more than 30 days after it was sent',
  );

/** What is signed. */
export const AdminMail = v.pipe(v.object({ ...MAIL_ENTRIES, audience: Audience }), expiresInTime());
export type AdminMail = v.InferOutput<typeof AdminMail>;

/** Answers POST /mail, whose body is an envelope. */
export const MailAccepted = v.object({ id: Id });

export type OpenedMail =
  | { mail: AdminMail; refusal?: undefined }
  | { mail?: undefined; refusal: { code: 'bad_signature' | 'malformed' | 'wrong_fleet'; message: string } };

/** For the Worker and the relay alike. Nothing is parsed before it is verified. */
export async function openMail(envelope: Envelope, trust: Trust): Promise<OpenedMail> {
  if (!(await isSignedByOne('mail', envelope, trust))) {
    return { refusal: { code: 'bad_signature', message: "the message's signature does not match the fleet's key" } };
  }
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), AdminMail), envelope.payload);
  if (!parsed.success) {
    return { refusal: { code: 'malformed', message: `the message is malformed: ${describeIssues(parsed.issues)}` } };
  }
  if (parsed.output.fleet === trust.fleet) return { mail: parsed.output };
  return { refusal: { code: 'wrong_fleet', message: `the message belongs to another fleet (${parsed.output.fleet})` } };
}

export function isAddressedTo(audience: Audience, reader: Membership & { device: string }): boolean {
  if (audience.kind === 'team') return teamsOf(reader).some((team) => isSameTeam(audience.team, team));
  return audience.kind === 'fleet' || audience.device === reader.device;
}
