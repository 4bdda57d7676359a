import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parse, printParseErrorCode, stripComments, visit } from 'jsonc-parser';
import { UserError } from '../../base/errors.ts';
import { realDisk } from '../../host/disk.ts';
import { readIfPresent, replaceFile } from '../../host/files.ts';
import { realPath } from '../../host/world.ts';

const BOM = '\uFEFF';

export type Settings = Record<string, unknown>;

/** What an agent accepts beyond JSON. */
export interface Syntax {
  comments?: boolean;
  trailingCommas?: boolean;
}

export interface SettingsFile {
  path: string;
  /** Undefined when there is no such file. */
  text: string | undefined;
  bom: boolean;
  settings: Settings;
}

export const isObject = (value: unknown): value is Settings =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function assertJson(path: string, text: string, { comments, trailingCommas }: Syntax): void {
  const onError: Parameters<typeof visit>[1]['onError'] = (code, _offset, _length, line, column) => {
    const cause = printParseErrorCode(code)
      .replace(/(?<=.)(?=[A-Z])/g, ' ')
      .toLowerCase();
    throw new UserError(`${path}:${line + 1}:${column + 1}: not valid JSON (${cause}).`);
  };
  visit(text, { onError }, { disallowComments: !comments, allowTrailingComma: trailingCommas });
}

function decode(path: string, bytes: Buffer): string {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new UserError(`${path} is not saved as UTF-8.`);
  }
}

/** For text that has already been checked. Comments are dropped. */
export const parseValidJson = (text: string): ReturnType<typeof JSON.parse> => JSON.parse(stripComments(text));

export function readSettingsText(path: string): Omit<SettingsFile, 'settings'> {
  const bytes = readIfPresent(path);
  const raw = bytes && decode(path, bytes);
  const bom = raw?.startsWith(BOM) ?? false;
  return { path, bom, text: bom ? raw?.slice(1) : raw };
}

/** A file that does not has nothing to uninstall, so it need not even parse. */
export const mentionsHoldgate = (path: string): boolean => readIfPresent(path)?.includes('holdgate') ?? false;

/** Throws, naming the place, when the file is not a JSON object. An absent or blank file has no settings. */
export function readSettings(path: string, syntax: Syntax = {}): SettingsFile {
  const { text, bom } = readSettingsText(path);
  if (!text?.trim()) return { path, text, bom, settings: {} };
  assertJson(path, text, syntax);
  const settings: unknown = syntax.trailingCommas ? parse(text) : parseValidJson(text);
  if (!isObject(settings)) throw new UserError(`${path} must hold a JSON object.`);
  return { path, text, bom, settings };
}

/** The file behind a path, even when a symlink points at one that does not exist yet. */
export function fileBehind(path: string): string {
  const real = realPath(path);
  const target = realDisk.linkTarget(real);
  return target ? realPath(resolve(dirname(real), target)) : real;
}

/** Atomically, through symlinks, keeping the mode. */
export function writeSettings({ path, bom }: Pick<SettingsFile, 'path' | 'bom'>, text: string): void {
  const target = fileBehind(path);
  const mode = statSync(target, { throwIfNoEntry: false })?.mode ?? 0o644;
  replaceFile(target, (bom ? BOM : '') + text, mode & 0o7777);
}
