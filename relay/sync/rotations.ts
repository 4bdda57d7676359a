import { followRotations, rotationIn } from '../../schema/rotation.ts';
import type { Envelope } from '../../schema/signing.ts';
import type { Home } from '../host/home.ts';
import { type Enrolment, readEnrolment, writeEnrolment } from '../policy/enrolment.ts';

/** Pins the last key that the chain leads to from the pinned one, and gives the enrolment as it then is. */
export async function catchUpOnKeys(home: Home, enrolment: Enrolment, chain: Envelope[] = []): Promise<Enrolment> {
  const { public_key: publicKey, fleet, former_keys: formerKeys } = enrolment;
  const rotations = (await followRotations(chain, { publicKey, fleet, formerKeys })).map(rotationIn);
  const last = rotations.at(-1);
  if (!last) return enrolment;

  // Another process may have left the fleet, or followed the chain, while this one waited.
  const latest = readEnrolment(home);
  if (latest?.device !== enrolment.device) return enrolment;
  if (latest.public_key !== publicKey) return latest;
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
