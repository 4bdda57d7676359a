// Changing the fleet's key, and getting a fleet back after a restore or a lost key.

import { Fleet, StoredRelease } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import type { CompiledPolicy } from '../../schema/policy.ts';
import type { Proposal } from '../../schema/proposal.ts';
import type { Provenance } from '../../schema/provenance.ts';
import { openRelease, Release } from '../../schema/release.ts';
import { type Rotation, rotationIn } from '../../schema/rotation.ts';
import { trustIn } from '../../schema/signers.ts';
import { generateKeyPair, type KeyPair, sign, signText } from '../../schema/signing.ts';
import { UserError } from '../base/errors.ts';
import type { Home } from '../host/home.ts';
import { forOlderDevices } from '../policy/older-devices.ts';
import { callApi, type Endpoint } from '../sync/api-client.ts';
import { forgetSigners, knownChain } from './known-signers.ts';
import { proposeRelease, proposeSigners } from './propose.ts';
import { type SourcedPolicy, withPublisher } from './provenance.ts';
import {
  lastPublished,
  notePublished,
  type Reached,
  reachFleet,
  reachUnverified,
  refuseIfRestored,
  requireFleetKey,
  requireKey,
} from './session.ts';
import { firstKey, keyFromEnv, readNextKey, type SigningKey, saveNextKey, settleKey, succeeds } from './signing-key.ts';

/** A rotation that got no answer may still have succeeded, so a retry offers the same new key. */
async function nextPair(home: Home): Promise<KeyPair> {
  if (keyFromEnv()) {
    throw new UserError(
      'A new key would be lost behind HOLDGATE_SIGNING_KEY. Run `holdgate fleet login URL`, unset it, and try again.',
    );
  }
  const { public_key, private_key } = readNextKey(home) ?? (await generateKeyPair());
  return { public_key, private_key };
}

async function successorOf(
  home: Home,
  old: SigningKey,
  fleet: Fleet,
  serial: number,
  now: number,
): Promise<SigningKey> {
  const pair = await nextPair(home);
  const keys = { previous_key: old.public_key, public_key: pair.public_key };
  const rotation: Rotation = { format: 1, fleet: fleet.id, ...keys, serial, created_at: timestamp(now) };
  const next = { ...old, ...pair, rotations: [...old.rotations, await sign('rotation', rotation, old)] };
  saveNextKey(home, next);
  return next;
}

/** Signs the current release's exact bytes, so its level and any rollout stay. The old signature is checked first. */
async function signAgain(
  endpoint: Endpoint,
  fleet: Fleet,
  key: KeyPair,
): Promise<{ serial: number; signature: string } | null> {
  const { serial } = fleet;
  if (serial === 0) return null;
  const { release } = (await callApi(endpoint, 'GET', `/releases/${serial}`)).parse(StoredRelease);
  const { refusal } = await openRelease(release, { ...trustIn(fleet), minSerial: serial });
  if (refusal) throw new UserError(`The key stays as it is, since ${refusal.message}. Try --policy FILE.`);
  return { serial, signature: (await signText('release', release.payload, key)).signature };
}

/** Carries nothing on from the server's release, which may be stale or a thief's. */
async function freshRelease(
  endpoint: Endpoint,
  fleet: Fleet,
  serial: number,
  { policy, provenance }: SourcedPolicy,
  now: number,
): Promise<Release> {
  const header = { format: 1, fleet: fleet.id, serial, created_at: timestamp(now) } as const;
  const content = { stable: policy, provenance: await withPublisher(endpoint, provenance) };
  return { ...header, ...forOlderDevices(Release, content) };
}

async function submit(home: Home, endpoint: Endpoint, path: string, body: object): Promise<Outcome> {
  const fleet = (await callApi(endpoint, 'POST', path, { body })).parse(Fleet);
  settleKey(home, fleet.public_key);
  notePublished(home, fleet);
  return { fleet };
}

/** In a fleet with signers, a change of key or a recovery is a proposal first. */
type Outcome = { fleet: Fleet; proposal?: undefined } | { fleet?: undefined; proposal: Proposal };

/** A device that has yet to learn of the signers follows the rotation first, and then believes only the new key. */
async function signFirstSigners(home: Home, fleet: Fleet, key: KeyPair): Promise<string | undefined> {
  const [first] = knownChain(home, fleet);
  return first && (await signText('signers', first.payload, key)).signature;
}

/** Gives the server a key that follows from its own, with that key's signatures of what the old one had signed. */
async function handOver({ home, endpoint, fleet }: Reached, key: SigningKey): Promise<Outcome> {
  const missing = key.rotations.slice(
    key.rotations.findIndex((link) => rotationIn(link).previous_key === fleet.public_key),
  );
  return submit(home, endpoint, '/rotations', {
    rotation: missing.at(-1),
    earlier: missing.slice(0, -1),
    release: await signAgain(endpoint, fleet, key),
    signers_signature: await signFirstSigners(home, fleet, key),
  });
}

/** With signers, a recovery leaves a restored server on its old key. True once it has this machine's approved one. */
export async function restoreKey(home: Home): Promise<boolean> {
  const reached = await reachFleet(home);
  const { endpoint, fleet, keys } = reached;
  if (!keys || fleet.signers?.fleet_key !== keys.public_key || !succeeds(keys, fleet.public_key)) return false;
  refuseIfRestored(home, endpoint, fleet);
  await handOver(reached, keys);
  return true;
}

/** With a policy, that is published under the new key, and the current release is not signed again. */
export async function rotateKey(
  home: Home,
  policy: CompiledPolicy | undefined,
  now: number,
  provenance?: Provenance,
): Promise<Outcome> {
  const reached = await reachFleet(home);
  const { endpoint, fleet } = reached;
  const keys = requireFleetKey(reached);
  if (policy && fleet.signers) {
    throw new UserError(
      'This fleet has signers, so its key cannot publish. Leave out --policy, and use `holdgate policy publish`.',
    );
  }
  if (!policy) refuseIfRestored(home, endpoint, fleet);
  const serial = policy ? Math.max(fleet.serial, lastPublished(home, fleet)) + 1 : fleet.serial;
  const next = await successorOf(home, keys, fleet, serial, now);
  const { public_key, rotations } = next;
  if (fleet.signers && fleet.signers.fleet_key !== public_key) {
    const proposal = await proposeSigners(reached, { fleet_key: public_key }, now);
    return proposal.state === 'published' ? rotateKey(home, undefined, now) : { proposal };
  }
  if (policy) {
    const release = await sign(
      'release',
      await freshRelease(endpoint, fleet, serial, { policy, provenance }, now),
      next,
    );
    return submit(home, endpoint, '/recovery', { public_key, rotations, release });
  }
  return handOver(reached, next);
}

export interface Recovery extends SourcedPolicy {
  /** How far past the server's serial the release goes. */
  skip: number;
  /** Gives up the old key without its signature, so no device will follow. */
  newKey: boolean;
}

export async function recoverFleet(home: Home, { skip, newKey, ...source }: Recovery, now: number): Promise<Outcome> {
  const { endpoint, fleet, keys } = await reachUnverified(home);
  const serial = Math.max(fleet.serial + skip, lastPublished(home, fleet) + 1);
  const fresh = await freshRelease(endpoint, fleet, serial, source, now);
  const chain = knownChain(home, fleet);
  if (!newKey && (fleet.signers || chain.length > 0)) {
    await callApi(endpoint, 'PUT', '/signers', { body: { chain } });
    return { proposal: await proposeRelease(await reachFleet(home), fresh) };
  }
  const key = newKey ? firstKey(await nextPair(home)) : requireKey(keys);
  if (newKey) saveNextKey(home, key);
  else if (key.public_key !== fleet.public_key && !succeeds(key, fleet.public_key)) {
    throw new UserError(
      `This machine's key does not descend from the one at ${endpoint.url}. Get the current key, or see --new-key.`,
    );
  }
  const release = await sign('release', fresh, key);
  const { public_key, rotations } = key;
  const outcome = await submit(home, endpoint, '/recovery', { public_key, rotations, release, replace_key: newKey });
  forgetSigners(home, fleet);
  return outcome;
}
