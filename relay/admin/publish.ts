import { type Fleet, Published, StoredRelease } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import type { CompiledPolicy } from '../../schema/policy.ts';
import { FEATURE_LEVEL, openRelease, type Release } from '../../schema/release.ts';
import { sign } from '../../schema/signing.ts';
import { UserError } from '../errors.ts';
import type { Home } from '../host/home.ts';
import { callApi, type Endpoint } from '../sync/api-client.ts';
import { openFleet } from './session.ts';

/** Verified, since whatever is carried on from it gets signed. Undefined before the first. */
export async function currentRelease(endpoint: Endpoint, fleet: Fleet): Promise<Release | undefined> {
  if (fleet.serial === 0) return undefined;
  const stored = (await callApi(endpoint, 'GET', `/releases/${fleet.serial}`)).parse(StoredRelease);
  const trust = { publicKey: fleet.public_key, fleet: fleet.id, minSerial: fleet.serial };
  const { release, refusal } = await openRelease(stored.release, trust);
  if (refusal) throw new UserError(`Nothing was published, since the current release is unusable: ${refusal.message}.`);
  return release;
}

/** Signs the policy under the next serial. Of two admins who do so at once, the Worker refuses one. */
export async function publish(
  home: Home,
  policy: CompiledPolicy,
  now: number,
): Promise<{ serial: number; url: string }> {
  const { endpoint, fleet, keys } = await openFleet(home);
  const release: Release = {
    format: 1,
    fleet: fleet.id,
    serial: fleet.serial + 1,
    level: FEATURE_LEVEL,
    created_at: timestamp(now),
    package: (await currentRelease(endpoint, fleet))?.package,
    stable: policy,
  };
  const envelope = await sign('release', release, keys);
  const { refusal } = await openRelease(envelope, { publicKey: fleet.public_key, fleet: fleet.id, minSerial: 0 });
  if (refusal) throw new UserError(`Nothing was published: ${refusal.message}.`);
  const { serial } = (await callApi(endpoint, 'POST', '/releases', { body: envelope })).parse(Published);
  return { serial, url: endpoint.url };
}
