// Whose device it is. An owner is verified if they signed in to say so, and is otherwise only what the device declared.
import * as v from 'valibot';

/** Stands beside `owner`. A server of 0.1.0 leaves it out, and verifies nobody. */
export const OwnerVerified = v.optional(v.boolean(), false);

export interface Owned {
  owner: string | null;
  /** Stands in for the owner of a device that named none. */
  user?: string;
  owner_verified: boolean;
}

export const ownerOf = ({ owner, user = '' }: Owned): string => owner ?? user;

/** The mark comes first and is always there, so that no declared name can imitate it or push it out of sight. */
export const describeOwner = (device: Owned): string =>
  `[${device.owner_verified ? 'verified' : 'self-declared'}] ${ownerOf(device)}`;
