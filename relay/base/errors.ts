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

/** Gives what `work` returns, or undefined if it throws. Use it only where the cause of a failure does not matter. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** relay.db says something that Holdgate never wrote. */
export class Damage extends Error {}

export const SQLITE_READONLY = 8;
const [SQLITE_ERROR, SQLITE_CORRUPT, SQLITE_NOTADB] = [1, 11, 26];
/** Holdgate's statements are fixed, so these mean that the file has changed under them. */
const MISFIT = /no such (table|column|index)|has no column|has \d+ columns|already exists|malformed JSON|file format/;

export const sqliteCodeOf = (error: unknown): number | undefined =>
  error instanceof Error && 'errcode' in error ? Number(error.errcode) & 0xff : undefined;

/** The database file itself is at fault, so trying again will not help. */
export function isDamage(error: unknown): boolean {
  const code = sqliteCodeOf(error);
  if (code === SQLITE_ERROR) return MISFIT.test(messageOf(error));
  return error instanceof Damage || code === SQLITE_CORRUPT || code === SQLITE_NOTADB;
}

export const messageForUser = (error: unknown): string =>
  isDamage(error) ? "Holdgate's database is damaged. `holdgate doctor` repairs it." : messageOf(error);
