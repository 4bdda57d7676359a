import type { InviteCode } from '../../schema/invite-code.ts';
import { InviteRelease } from '../../schema/package.ts';
import { openRelease } from '../../schema/release.ts';
import { fingerprint } from '../../schema/signing.ts';
import { UserError } from '../errors.ts';
import { callApi } from '../sync/api-client.ts';
import type { ManagedEnrolment } from './enrolment-file.ts';

export interface Offer {
  enrolment: ManagedEnrolment;
  usesLeft: number;
  expiresAt: string;
}

/** Checks the invite and the release now, since a fault found after packaging is on every machine. */
export async function fetchOffer(invite: InviteCode): Promise<Offer> {
  const offer = (await callApi(invite, 'GET', '/invite/release')).parse(InviteRelease);
  const { public_key, team, release: envelope } = offer;
  const refuse = (cause: string): UserError => new UserError(`Nothing was installed: ${cause}.`);
  if ((await fingerprint(public_key)) !== invite.fingerprint) {
    throw refuse(`${invite.url} has another signing key than the invite names. Make a new invite`);
  }
  if (offer.uses_left === 0) throw refuse('the invite has been used up. Make a new one');
  if (!envelope && invite.serial > 0) throw refuse(`${invite.url} is withholding release ${invite.serial}`);

  const trust = { publicKey: public_key, fleet: invite.fleet, minSerial: invite.serial };
  const opened = envelope && (await openRelease(envelope, trust));
  if (opened?.refusal) throw refuse(opened.refusal.message);
  // No user may then be handed a release older than the packaged one.
  const serial = opened?.release.serial ?? 0;
  return {
    enrolment: { format: 1, invite: { ...invite, serial }, public_key, team, release: envelope },
    usesLeft: offer.uses_left,
    expiresAt: offer.expires_at,
  };
}
