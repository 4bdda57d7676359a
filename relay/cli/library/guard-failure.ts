// How a guard for an SDK fails: by refusing the call.
import { messageOf } from '../../base/errors.ts';

/** Several scripts of 50 seconds each may judge one call. */
export const DEFAULT_TIMEOUT_MS = 120_000;

/** Rejects if the check takes too long. The check itself goes on, and its verdict is dropped. */
export function inTime<Result>(check: Promise<Result>, timeoutMs: number): Promise<Result> {
  const { promise: late, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(() => reject(new Error(`it took more than ${timeoutMs} ms`)), timeoutMs);
  return Promise.race([check, late]).finally(() => clearTimeout(timer));
}

export const failureReason = (error: unknown): string =>
  `Refused by Holdgate: it failed while checking this call: ${messageOf(error)}`;
