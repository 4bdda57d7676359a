// Codex's config.toml, of which a few switches decide whether hooks run.
import { parse, TomlError } from 'smol-toml';
import { UserError } from '../../errors.ts';
import { readIfPresent } from '../../host/files.ts';
import { isObject } from '../wiring/settings-file.ts';

/** The value at a path of keys. */
export type Config = (...keys: string[]) => unknown;

export function readConfig(path: string): Config {
  try {
    const root = parse(new TextDecoder().decode(readIfPresent(path)), { integersAsBigInt: 'asNeeded' });
    return (...keys) => keys.reduce<unknown>((table, key) => (isObject(table) ? table[key] : undefined), root);
  } catch (error) {
    throw error instanceof TomlError ? new UserError(`${path}:${error.line}:${error.column}: not valid TOML.`) : error;
  }
}
