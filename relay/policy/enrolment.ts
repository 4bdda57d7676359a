import * as v from 'valibot';
import { Count, Id, Timestamp } from '../../schema/common.ts';
import type { ReleaseTrust } from '../../schema/release.ts';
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

export const trustOf = ({ public_key, fleet, serial }: Enrolment): ReleaseTrust => ({
  publicKey: public_key,
  fleet,
  minSerial: serial,
});
