// The build of Holdgate that a fleet's devices should run.

import * as v from 'valibot';
import { Count, TeamName, Timestamp } from './common.ts';
import { Envelope, PublicKey } from './signing.ts';
import { AllTeams } from './team.ts';

export const MAX_PACKAGE_BYTES = 5_000_000;

export const Sha256 = v.pipe(v.string(), v.regex(/^[\da-f]{64}$/, 'Expected a SHA-256 in lower-case hexadecimal'));

/** It names a folder on each device, so it holds no slash. */
export const Version = v.pipe(
  v.string(),
  v.regex(/^\d{1,9}\.\d{1,9}\.\d{1,9}([-+][\w.+-]{1,32})?$/, 'Expected a version such as 1.4.0'),
);

/** Part of a signed release, so that the Worker can serve the tarball and cannot change it. */
export const FleetPackage = v.object({
  version: Version,
  sha256: Sha256,
  bytes: v.pipe(Count, v.maxValue(MAX_PACKAGE_BYTES)),
});
export type FleetPackage = v.InferOutput<typeof FleetPackage>;

/** PUT /packages/:sha256. */
export const PackageUpload = v.object({ base64: v.pipe(v.string(), v.nonEmpty()) });

/** Answers GET /invite/release: what a machine needs before it has enrolled. `release` is null before the first. */
export const InviteRelease = v.object({
  public_key: PublicKey,
  /** The rotations that lead from an older invite's key to `public_key`. */
  rotations: v.optional(v.array(Envelope), []),
  /** Every set of signers, oldest first. */
  signers: v.optional(v.array(Envelope), []),
  team: v.nullable(TeamName),
  teams: AllTeams,
  release: v.nullable(Envelope),
  /** The invite's own limits. */
  uses_left: Count,
  expires_at: Timestamp,
});
export type InviteRelease = v.InferOutput<typeof InviteRelease>;

/** Outside the API's prefix, and open to whoever knows the hash. */
export const tarballPath = (sha256: string): string => `/packages/${sha256}.tgz`;
