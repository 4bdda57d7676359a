import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import { messageOf, UserError } from '../base/errors.ts';

/** The text of a file that an argument names, or of stdin for `-`. */
export function readInput(file: string): Promise<string> {
  return text(file === '-' ? process.stdin : createReadStream(file)).catch((error: unknown) => {
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}.`);
  });
}
