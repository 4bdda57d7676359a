// Signers with keys of their own, and what they sign.
import { approve, hashOfPayload } from '../../schema/signers.ts';
import { generateKeyPair, signText } from '../../schema/signing.ts';

export const people = (...names: string[]) =>
  Promise.all(names.map(async (name) => ({ name, ...(await generateKeyPair()) })));

export const asSigner = ({ name, public_key }) => ({ name, key: public_key });

/** An envelope that the fleet's key has signed, and that these people have approved under that set. */
export async function approved(type, content, fleetKey, under, by) {
  const envelope = await signText(type, JSON.stringify(content), fleetKey);
  return { ...envelope, signatures: await Promise.all(by.map((person) => approve(envelope, under, person))) };
}

/** The set after `under`, as an envelope and as a device would know it. */
export async function nextSigners({ fleet, fleetKey, under = undefined, of, by = of, ...fields }) {
  const set = {
    format: 1,
    fleet,
    version: (under?.version ?? 0) + 1,
    previous: under?.sha256 ?? null,
    signers: of.map(asSigner),
    threshold: 2,
    fleet_key: fleetKey.public_key,
    release: null,
    created_at: new Date().toISOString(),
    ...fields,
  };
  const envelope = await approved('signers', set, fleetKey, under, by);
  return { envelope, set: { ...set, sha256: await hashOfPayload(envelope.payload) } };
}
