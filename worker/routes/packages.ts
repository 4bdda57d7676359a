import * as v from 'valibot';
import { type Bytes, fromBase64Url, sha256Hex } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { InviteRelease, MAX_PACKAGE_BYTES, PackageUpload, Sha256 } from '../../schema/package.ts';
import { ApiFailure } from '../errors.ts';
import { listRotations } from '../store/keys.ts';
import { storePackage } from '../store/packages.ts';
import { findRelease } from '../store/releases.ts';
import { listSignerChain } from '../store/signers.ts';
import { teamsAsServed } from '../store/teams.ts';
import { requireFleet } from './fleet.ts';
import { route } from './route.ts';

function decode(base64: string): Bytes {
  try {
    return fromBase64Url(base64);
  } catch {
    throw new ApiFailure('bad_request', 'base64: Expected the tarball in base64');
  }
}

export const packageRoutes = [
  route(
    {
      method: 'PUT',
      path: '/packages/:sha256',
      summary: "Upload Holdgate's tarball, for a release to name",
      access: 'admin',
      params: v.object({ sha256: Sha256 }),
      body: PackageUpload,
      maxBodyBytes: Math.ceil(MAX_PACKAGE_BYTES / 3) * 4 + 100,
    },
    async (call) => {
      const { params, body } = call;
      const actual = await sha256Hex(decode(body.base64));
      if (actual !== params.sha256) throw new ApiFailure('bad_request', `the tarball that came has the hash ${actual}`);
      await storePackage(call, actual, body.base64);
    },
  ),

  route(
    {
      method: 'GET',
      path: '/invite/release',
      summary: 'Read the current release without enrolling, to install from it',
      access: 'invite',
      response: InviteRelease,
    },
    async ({ db, caller: { team, uses, used, expiresAt } }) => {
      const { public_key, serial } = await requireFleet(db);
      const release = (await findRelease(db, serial))?.release ?? null;
      const rotations = await listRotations(db);
      const signers = await listSignerChain(db);
      const served = { ...teamsAsServed(team, release, 'stable'), release };
      return { public_key, rotations, signers, ...served, uses_left: uses - used, expires_at: timestamp(expiresAt) };
    },
  ),
];
