import { type Bytes, sha256Hex } from '../../schema/bytes.ts';
import { UserError } from '../base/errors.ts';
import type { Home } from '../host/home.ts';
import { withUnpacked } from '../setup/package/tarball.ts';
import { callApi } from '../sync/api-client.ts';
import { publishOn, readBase } from './publish.ts';

/** Uploads the tarball, and signs the policy in force again with the tarball's hash, unless the fleet is on that version. */
export async function publishPackage(home: Home, tarball: Bytes, force: boolean, now: number, message?: string) {
  const version = await withUnpacked(tarball, (unpacked) => unpacked.version);
  const base = await readBase(home);
  const { endpoint, release, rollout, settled } = base;
  const { url } = endpoint;
  if (!release || !settled)
    throw new UserError('A release names the package, so run `holdgate policy publish FILE` first.');
  if (release.package?.version === version && !force) {
    return { url, serial: release.serial, package: release.package, changed: false, proposal: undefined };
  }
  if (rollout?.state === 'running') {
    throw new UserError(
      'A new release would end the rollout. Let it finish, or halt it: see `holdgate fleet rollout`.',
    );
  }

  const named = { version, sha256: await sha256Hex(tarball), bytes: tarball.length };
  await callApi(endpoint, 'PUT', `/packages/${named.sha256}`, {
    body: { base64: Buffer.from(tarball).toString('base64') },
  });
  const { serial, proposal } = await publishOn(base, { stable: settled, package: named, provenance: { message } }, now);
  return { url, serial, package: named, changed: true, proposal };
}
