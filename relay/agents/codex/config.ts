// Codex's config.toml, of which a few switches decide whether hooks run.
import { parse, TomlError } from 'smol-toml';
import { UserError } from '../../base/errors.ts';
import { readIfPresent } from '../../host/files.ts';
import { isObject } from '../formats/settings-file.ts';

/** The value at a path of keys. */
export type Config = (...keys: string[]) => unknown;

export function parseConfig(path: string, bytes: Uint8Array | undefined): Config {
  try {
    const root = parse(new TextDecoder().decode(bytes), { integersAsBigInt: 'asNeeded' });
    return (...keys) => keys.reduce<unknown>((table, key) => (isObject(table) ? table[key] : undefined), root);
  } catch (error) {
    throw error instanceof TomlError ? new UserError(`${path}:${error.line}:${error.column}: not valid TOML.`) : error;
  }
}

export const readConfig = (path: string): Config => parseConfig(path, readIfPresent(path));

export const hooksFeature = (config: Config): unknown =>
  config('features', 'hooks') ?? config('features', 'codex_hooks');
