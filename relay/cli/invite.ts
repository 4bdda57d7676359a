import { decodeInviteCode, type InviteCode } from '../../schema/invite-code.ts';
import { UserError } from '../base/errors.ts';

/** CI keeps the code in a secret variable, where no list of processes shows it. */
export function inviteFrom(argument: string | undefined): InviteCode {
  const code = argument ?? process.env.HOLDGATE_INVITE;
  if (!code?.trim()) {
    throw new UserError(
      'An invite code is missing. Pass what `holdgate fleet invite` printed, or set HOLDGATE_INVITE.',
    );
  }
  const invite = decodeInviteCode(code);
  if (!invite) throw new UserError('That is not a whole invite code. Copy all that `holdgate fleet invite` printed.');
  return invite;
}
