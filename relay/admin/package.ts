import { Published } from '../../schema/api.ts';
import { type Bytes, sha256Hex } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import type { FleetPackage } from '../../schema/package.ts';
import type { Release } from '../../schema/release.ts';
import { sign } from '../../schema/signing.ts';
import { UserError } from '../errors.ts';
import type { Home } from '../host/home.ts';
import { withUnpacked } from '../package/tarball.ts';
import { callApi } from '../sync/api-client.ts';
import { currentRelease } from './publish.ts';
import { openFleet } from './session.ts';

export interface Packaged {
  url: string;
  serial: number;
  package: FleetPackage;
  /** False when the fleet was already on that version. */
  changed: boolean;
}

/** Uploads the tarball, and signs the policy in force again with the tarball's hash. */
export async function publishPackage(home: Home, tarball: Bytes, force: boolean, now: number): Promise<Packaged> {
  const version = await withUnpacked(tarball, (unpacked) => unpacked.version);
  const { endpoint, fleet, keys } = await openFleet(home);
  const { url } = endpoint;
  const current = await currentRelease(endpoint, fleet);
  if (!current) throw new UserError('A release names the package, so run `holdgate policy publish FILE` first.');
  if (current.package?.version === version && !force) {
    return { url, serial: current.serial, package: current.package, changed: false };
  }
  if (current.candidate) {
    throw new UserError(
      'A new release would end the rollout. Finish or revert it first: see `holdgate fleet rollout`.',
    );
  }

  const named = { version, sha256: await sha256Hex(tarball), bytes: tarball.length };
  await callApi(endpoint, 'PUT', `/packages/${named.sha256}`, {
    body: { base64: Buffer.from(tarball).toString('base64') },
  });
  const release: Release = { ...current, serial: fleet.serial + 1, created_at: timestamp(now), package: named };
  const body = await sign('release', release, keys);
  const { serial } = (await callApi(endpoint, 'POST', '/releases', { body })).parse(Published);
  return { url, serial, package: named, changed: true };
}
