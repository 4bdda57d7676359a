import { appendFileSync, renameSync, statSync } from 'node:fs';
import { excerpt } from '../effects/redaction/redact.ts';

const MAX_LOG_BYTES = 1 << 20;

export type Log = (message: string) => void;

/** Logs the relay's own failures, redacted, to at most two private files of a megabyte each. */
export function createLog(path: string): Log {
  return (message) => {
    try {
      if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(path, `${path}.1`);
      appendFileSync(path, `${new Date().toISOString()} ${JSON.stringify(excerpt(message, 2000))}\n`, { mode: 0o600 });
    } catch {
      // A full disk must not change a verdict.
    }
  };
}
