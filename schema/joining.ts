// Signing in as a device's owner: to join with an invite, or later, from a device that has joined.
import * as v from 'valibot';
import { Enrolled, EnrolRequest } from './api.ts';
import { TeamName } from './common.ts';
import { CollectRequest } from './sign-in.ts';

/** POST /invite/sign-in/collect. The owner is whoever signed in, so the device names none. */
export const CollectEnrolment = v.object({ ...CollectRequest.entries, user: EnrolRequest.entries.user });

export const VerifiedOwner = v.object({ owner: v.string(), teams: v.array(TeamName) });
export type VerifiedOwner = v.InferOutput<typeof VerifiedOwner>;

/** `enrolled` is null until the person has confirmed. */
export const CollectedEnrolment = v.object({
  enrolled: v.nullable(v.object({ ...Enrolled.entries, owner: v.string() })),
});

/** Answers POST /device/sign-in/collect. `verified` is null until the person has confirmed. */
export const CollectedOwner = v.object({ verified: v.nullable(VerifiedOwner) });
