import * as v from 'valibot';
import { Count, Id, Timestamp } from '../../schema/common.ts';
import type { ReleaseTrust } from '../../schema/release.ts';
import { Signers } from '../../schema/signers.ts';
import { PublicKey } from '../../schema/signing.ts';
import { fileStamp, readJson, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';

const Enrolment = v.object({
  format: v.literal(1),
  url: v.string(),
  fleet: Id,
  device: Id,
  token: v.string(),
  /** This is pinned at `join`, and changes only through a rotation that this key has signed. */
  public_key: PublicKey,
  /** Earlier keys, newest first. They verify only a release that is already on disk, never one from a server. */
  former_keys: v.optional(v.array(PublicKey), []),
  /** Once these are known, the fleet's key no longer signs releases or rotations for this device. */
  signers: v.optional(Signers),
  /** Earlier signers, newest first. Like earlier keys, they verify only a release that is already on disk. */
  former_signers: v.optional(v.array(Signers)),
  /** The highest serial known. Kept apart from the release, so that losing that file allows no rollback. */
  serial: Count,
  /** When the release of that serial was signed. Releases from before a restore can have its serial, or a higher one. */
  signed_at: v.optional(Timestamp),
});
export type Enrolment = v.InferOutput<typeof Enrolment>;

export const readEnrolment = (home: Home): Enrolment | undefined =>
  readJson(home.enrolment, Enrolment, 'Run `holdgate leave --force`, then join the fleet again.');

/** Whether the fleet's files remain without an enrolment. `leave` removes both, and a managed machine enrols itself. */
export const hasLostEnrolment = (home: Home): boolean =>
  ![home.enrolment, home.managed.enrolment].some(fileStamp) && [home.release, home.onError.fleet].some(fileStamp);

export const writeEnrolment = (home: Home, enrolment: Enrolment): void => writeJson(home.enrolment, enrolment);

export const trustOf = ({ public_key, fleet, signers, serial }: Enrolment): ReleaseTrust => ({
  publicKey: public_key,
  fleet,
  signers,
  minSerial: serial,
});

/** Moves on through verified sets of signers, given oldest first. */
export function withSigners(enrolment: Enrolment, sets: readonly Signers[]): Enrolment {
  const [signers, ...former] = [...sets.toReversed(), enrolment.signers ?? [], enrolment.former_signers ?? []].flat();
  return signers ? { ...enrolment, signers, former_signers: former } : enrolment;
}
