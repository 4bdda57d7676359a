import * as v from 'valibot';
import { attempt } from '../base/errors.ts';
import { readJson, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { SCOPES } from './wiring.ts';

const Install = v.object({
  agent: v.string(),
  scope: v.picklist(SCOPES),
  path: v.string(),
  /** What an uninstall cannot tell from the file itself. */
  before: v.object({
    /** Whether the file was there, and its text if that was blank. */
    existed: v.boolean(),
    blank: v.optional(v.string()),
    empty: v.array(v.string()),
  }),
  /** The folders that the install made, deepest first. */
  made: v.optional(v.array(v.string())),
});
export type Install = v.InferOutput<typeof Install>;

const Installs = v.object({ format: v.literal(1), installs: v.array(Install) });

/** The settings files that `install` has wired. Losing this list costs little, so a damaged one counts as empty. */
export const readInstalls = (home: Home): Install[] =>
  attempt(() => readJson(home.installs, Installs, ''))?.installs ?? [];

export function setInstall(home: Home, path: string, install: Install | undefined): void {
  const others = readInstalls(home).filter((other) => other.path !== path);
  writeJson(home.installs, { format: 1, installs: install ? [...others, install] : others });
}
