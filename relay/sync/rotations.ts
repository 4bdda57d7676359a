import type { Poll } from '../../schema/poll.ts';
import { followRotations, rotationIn } from '../../schema/rotation.ts';
import { followSigners } from '../../schema/signers.ts';
import type { Envelope } from '../../schema/signing.ts';
import type { Home } from '../host/home.ts';
import { type Enrolment, readEnrolment, trustOf, withSigners, writeEnrolment } from '../policy/enrolment.ts';

export const trustsTheSame = (one: Enrolment, other: Enrolment): boolean =>
  one.public_key === other.public_key && one.signers?.sha256 === other.signers?.sha256;

/** Pins the last key that the chain leads to from the pinned one, and gives the enrolment as it then is. */
async function catchUpOnRotations(home: Home, enrolment: Enrolment, chain: Envelope[] = []): Promise<Enrolment> {
  const { public_key: publicKey, fleet, former_keys: formerKeys } = enrolment;
  const rotations = (await followRotations(chain, { publicKey, fleet, formerKeys })).map(rotationIn);
  const last = rotations.at(-1);
  if (!last) return enrolment;

  // Another process may have left the fleet, or followed the chain, while this one waited.
  const latest = readEnrolment(home);
  if (latest?.device !== enrolment.device) return enrolment;
  if (!trustsTheSame(latest, enrolment)) return latest;
  const rotated: Enrolment = {
    ...latest,
    public_key: last.public_key,
    former_keys: [...rotations.map(({ previous_key }) => previous_key).reverse(), ...formerKeys],
    // A thief's release with a huge serial must not shut out the key that replaces the stolen one.
    serial: Math.min(latest.serial, last.serial),
    signed_at: undefined,
  };
  writeEnrolment(home, rotated);
  return rotated;
}

async function catchUpOnSigners(home: Home, enrolment: Enrolment, chain: Envelope[] = []): Promise<Enrolment> {
  const sets = await followSigners(chain, trustOf(enrolment));
  if (sets.length === 0) return enrolment;
  const latest = readEnrolment(home);
  if (latest?.device !== enrolment.device) return enrolment;
  if (!trustsTheSame(latest, enrolment)) return latest;
  const moved = withSigners(latest, sets);
  writeEnrolment(home, moved);
  return moved;
}

/** A device with signers follows no rotation, since one key could use it to lower the serial and replay a release. */
export async function catchUpOnKeys(home: Home, known: Enrolment, poll: Poll | undefined): Promise<Enrolment> {
  const enrolment = known.signers ? known : await catchUpOnRotations(home, known, poll?.rotations);
  return catchUpOnSigners(home, enrolment, poll?.signers);
}
