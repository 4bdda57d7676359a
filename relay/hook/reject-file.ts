import { appendFileSync, readFileSync } from 'node:fs';
import type { FleetRecord } from '../../schema/record.ts';
import { replaceFile } from '../host/files.ts';

const MAX_LINES = 500;
/** Trimming well below the limit makes rewrites rare. Each one makes `tail -F` print the file again. */
const KEPT_LINES = 400;

/** A copy of the newest rejects as JSON Lines, for tail and jq. The store has them all. */
export function appendRejects(path: string, rejects: readonly FleetRecord[]): void {
  appendFileSync(path, rejects.map((reject) => `${JSON.stringify(reject)}\n`).join(''), { mode: 0o600 });
  const lines = readFileSync(path, 'utf8').trimEnd().split('\n');
  if (lines.length > MAX_LINES) replaceFile(path, `${lines.slice(-KEPT_LINES).join('\n')}\n`);
}
