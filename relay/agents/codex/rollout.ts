// Codex tells a hook what a command printed, but not how it ended. Its transcript does.
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import * as v from 'valibot';

/** The entry holds the command's output, which Codex keeps far shorter than this. */
const TAIL_BYTES = 256 << 10;

const Completed = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ payload: v.object({ item: v.object({ id: v.string(), exit_code: v.number() }) }) }),
);

function tailOf(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile()) return '';
  const tail = Buffer.allocUnsafe(Math.min(stats.size, TAIL_BYTES));
  const file = openSync(path, 'r');
  try {
    return tail.toString('utf8', 0, readSync(file, tail, 0, tail.length, stats.size - tail.length));
  } finally {
    closeSync(file);
  }
}

/** Undefined when the transcript is off, is not written yet, or has another format. */
export function exitCodeIn(transcript: string, callId: string): number | undefined {
  try {
    for (const line of tailOf(transcript).split('\n').reverse()) {
      const entry = line.includes(callId) ? v.safeParse(Completed, line) : undefined;
      if (entry?.success && entry.output.payload.item.id === callId) return entry.output.payload.item.exit_code;
    }
  } catch {
    // Ops accept an unknown exit code, so an unreadable transcript is no error.
  }
  return undefined;
}
