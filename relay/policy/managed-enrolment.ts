// The file by which an organisation puts every user of a machine in its fleet.

import * as v from 'valibot';
import { TeamName } from '../../schema/common.ts';
import { InviteCode } from '../../schema/invite-code.ts';
import { Signers } from '../../schema/signers.ts';
import { Envelope, PublicKey } from '../../schema/signing.ts';
import { AllTeams } from '../../schema/team.ts';
import { UserError } from '../base/errors.ts';
import { fileStamp, readJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';

const ManagedEnrolment = v.object({
  format: v.literal(1),
  invite: InviteCode,
  public_key: PublicKey,
  signers: v.optional(Signers),
  team: v.nullable(TeamName),
  teams: AllTeams,
  /** The release at the time of packaging, so that a user's first hook is judged before any network is reached. */
  release: v.nullable(Envelope),
});
export type ManagedEnrolment = v.InferOutput<typeof ManagedEnrolment>;

export const ASK_THE_ADMIN = "Ask your organisation's admin.";

export const SIGN_IN_TO_ENROL = 'Your organisation needs you to sign in. Run `holdgate join --sign-in`.';

export const isManaged = (home: Home): boolean => fileStamp(home.managed.enrolment) !== '';

export const readManagedEnrolment = (home: Home): ManagedEnrolment | undefined =>
  readJson(home.managed.enrolment, ManagedEnrolment, ASK_THE_ADMIN);

export function refuseIfManaged(home: Home, what: string): void {
  if (!isManaged(home)) return;
  throw new UserError(
    `Your organisation manages this machine (${home.managed.enrolment}), so ${what}. ${ASK_THE_ADMIN}`,
  );
}
