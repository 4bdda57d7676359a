import { Option } from 'commander';
import { MAX_MESSAGE_LENGTH } from '../../schema/provenance.ts';
import { UserError } from '../base/errors.ts';
import { excerpt } from '../effects/redaction/redact.ts';

export interface MessageFlag {
  message?: string;
}

/** Every device receives the message and nobody can edit it later, so secrets are taken out of it. */
function releaseMessage(typed: string): string {
  const message = typed.replace(/\r\n?/g, '\n').trim();
  if (message.length <= MAX_MESSAGE_LENGTH) return excerpt(message, MAX_MESSAGE_LENGTH);
  throw new UserError(`Nothing was published: --message may have at most ${MAX_MESSAGE_LENGTH} characters.`);
}

/** For every command that signs a release. */
export const messageOption = (): Option =>
  new Option('-m, --message <text>', 'why; it is signed with the release, which every device receives').argParser(
    releaseMessage,
  );
