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
