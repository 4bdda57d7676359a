import * as v from 'valibot';
import type { InviteCode } from '../../../schema/invite-code.ts';
import { InviteRelease } from '../../../schema/package.ts';
import { openRelease } from '../../../schema/release.ts';
import { followRotations, Rotation, rotationIn } from '../../../schema/rotation.ts';
import { findPinnedSigners, followSigners } from '../../../schema/signers.ts';
import { fingerprint } from '../../../schema/signing.ts';
import { UserError } from '../../base/errors.ts';
import type { ManagedEnrolment } from '../../policy/managed-enrolment.ts';
import { callApi } from '../../sync/api-client.ts';

/** The invite as if it had been made under the server's key. Undefined unless its own key is that, or led to it. */
async function underCurrentKey(invite: InviteCode, offer: InviteRelease): Promise<InviteCode | undefined> {
  const current = await fingerprint(offer.public_key);
  if (current === invite.fingerprint) return invite;
  for (const { payload } of offer.rotations) {
    const link = v.safeParse(v.pipe(v.string(), v.parseJson(), Rotation), payload);
    if (!link.success || (await fingerprint(link.output.previous_key)) !== invite.fingerprint) continue;
    const trust = { publicKey: link.output.previous_key, fleet: invite.fleet, formerKeys: [] };
    const last = (await followRotations(offer.rotations, trust)).map(rotationIn).at(-1);
    return last?.public_key === offer.public_key ? { ...invite, fingerprint: current } : undefined;
  }
  return undefined;
}

/** Checks the invite and the release now, since a fault found after packaging is on every machine. */
export async function fetchOffer(given: InviteCode) {
  const offer = (await callApi(given, 'GET', '/invite/release')).parse(InviteRelease);
  const { public_key, team, teams, release: envelope } = offer;
  const refuse = (cause: string): UserError => new UserError(`Nothing was installed: ${cause}.`);
  const invite = await underCurrentKey(given, offer);
  if (!invite) throw refuse(`${given.url} has another signing key than the invite names. Make a new invite`);
  if (offer.uses_left === 0) throw refuse('the invite has been used up. Make a new one');
  if (!envelope && invite.serial > 0) throw refuse(`${invite.url} is withholding release ${invite.serial}`);

  const pinned = await findPinnedSigners(offer.signers, invite.signers);
  if (invite.signers && !pinned) throw refuse(`${invite.url} withholds the signers that the invite names`);
  const trust = { publicKey: public_key, fleet: invite.fleet, signers: pinned, minSerial: invite.serial };
  const signers = (await followSigners(offer.signers, trust)).at(-1) ?? pinned;
  const opened = envelope && (await openRelease(envelope, { ...trust, signers }));
  if (opened?.refusal) throw refuse(opened.refusal.message);
  // This keeps the server from handing any user a release older than the packaged one.
  const serial = opened?.release.serial ?? 0;
  const enrolment: ManagedEnrolment = {
    format: 1,
    invite: { ...invite, serial, signers: signers?.sha256 },
    public_key,
    signers,
    team,
    teams,
    release: envelope,
  };
  return { enrolment, usesLeft: offer.uses_left, expiresAt: offer.expires_at };
}
