import { randomUUID } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import * as v from 'valibot';
import { describeIssues } from '../../schema/common.ts';
import { hasCode, UserError } from '../base/errors.ts';

export function ensurePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** Readers see the old content or the new, even after a crash. */
export function replaceFile(path: string, content: string, mode: number = 0o600): void {
  ensurePrivateFolder(dirname(path));
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    writeFileSync(draft, content, { mode, flush: true });
    chmodSync(draft, mode);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

export const removeFile = (path: string): void => rmSync(path, { force: true });

export function readIfPresent(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}

export const writeJson = (path: string, value: unknown): void => replaceFile(path, `${JSON.stringify(value)}\n`);

/** Undefined when there is no such file. `fix` says what to do about a damaged one. */
export function readJson<Schema extends v.GenericSchema>(
  path: string,
  schema: Schema,
  fix: string,
): v.InferOutput<Schema> | undefined {
  const bytes = readIfPresent(path);
  if (!bytes) return undefined;
  const json = v.safeParse(v.pipe(v.string(), v.parseJson(undefined, 'not JSON')), bytes.toString());
  const parsed = json.success ? v.safeParse(schema, json.output) : json;
  if (!parsed.success) throw new UserError(`${path} is damaged (${describeIssues(parsed.issues)}). ${fix}`);
  return parsed.output;
}

/** Changes whenever the file does, and is empty when there is none. */
export function fileStamp(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : '';
  } catch {
    return 'unreadable';
  }
}
