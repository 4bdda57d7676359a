/** A failure that a person can mend. Its message names the cause and the fix, and is shown without a stack. */
export class UserError extends Error {}

/** Thrown inside a commit: another event changed what this one was decided on. Nothing is kept, and it is decided again. */
export class Conflict extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && 'code' in error && error.code === code;
}

const [SQLITE_CORRUPT, SQLITE_NOTADB] = [11, 26];

/** The database file itself is at fault, so trying again will not help. */
export const isDamage = (error: unknown): boolean =>
  error instanceof Error &&
  'errcode' in error &&
  [SQLITE_CORRUPT, SQLITE_NOTADB].includes(Number(error.errcode) & 0xff);
