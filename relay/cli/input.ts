import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import { decodeInviteCode, type InviteCode } from '../../schema/invite-code.ts';
import { messageOf, UserError } from '../base/errors.ts';

/** The text of a file that an argument names, or of stdin for `-`. */
export function readInput(file: string): Promise<string> {
  return text(file === '-' ? process.stdin : createReadStream(file)).catch((error: unknown) => {
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}.`);
  });
}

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
