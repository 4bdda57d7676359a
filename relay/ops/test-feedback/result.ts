import { stripVTControlCharacters } from 'node:util';
import { truncate } from '../../base/text.ts';
import { redact } from '../../effects/redaction/redact.ts';
import { fileStamp } from '../../host/files.ts';

const MAX_REPORT_LENGTH = 1800;
const MAX_LINE_LENGTH = 240;
const LINES_AFTER = 3;
const LAST_LINES = 8;
const TROUBLE = /fail|error|panic|assert|expected|not ok|traceback|[✗✖×●]|^E {2}/i;
const PASSING = /^\s*(?:[✓✔√]|ok\b|PASS\b)|\b(?:PASSED|\.\.\. ok)\b/;

/** The settings that identify a test run. Changing any of them starts a new run. */
export interface Suite {
  paths: readonly string[];
  run: readonly string[];
  debounceMs: number;
  timeoutMs: number;
}

/** By path. */
export type Stamps = Record<string, string>;

export interface TestResult {
  /** Undefined when it passed, or there was nothing to run. */
  failure?: { ending: string; report: string } | undefined;
  /** The files that were tested and their folders, by which a change that no hook saw is noticed. */
  stamps: Stamps;
}

export const stampsOf = (paths: Iterable<string>): Stamps =>
  Object.fromEntries([...paths].map((path) => [path, fileStamp(path)]));

export const stillHold = (stamps: Stamps): boolean =>
  Object.entries(stamps).every(([path, stamp]) => fileStamp(path) === stamp);

/** Of a long output, the first failures with the lines after each, and the summary at the end. */
export function reportOf(output: string): string {
  const lines = redact(stripVTControlCharacters(output))
    .split(/[\r\n]+/)
    .filter((line) => line.trim())
    .map((line) => truncate(line.trimEnd(), MAX_LINE_LENGTH));
  const whole = lines.join('\n');
  if (whole.length <= MAX_REPORT_LENGTH) return whole;
  const summary = lines
    .splice(-LAST_LINES)
    .join('\n')
    .slice(-MAX_REPORT_LENGTH / 2);
  const troubled = lines.map((line) => TROUBLE.test(line) && !PASSING.test(line));
  const failures = lines.filter((_, at) => troubled.slice(Math.max(0, at - LINES_AFTER), at + 1).includes(true));
  return `${truncate(failures.join('\n'), MAX_REPORT_LENGTH - summary.length)}\n…\n${summary}`.trim();
}
