// The targets of recent refusals, kept so that `exception request` and `override` can ask for just those.
import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { DAY_MS } from '../../schema/time.ts';
import { attempt } from '../base/errors.ts';
import { readJson, removeFile, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';

const KEPT = 100;

const Refused = v.object({
  id: v.string(),
  rule: v.string(),
  at: v.number(),
  /** Empty when the call cannot be narrowed down. */
  targets: v.array(v.object({ kind: v.string(), text: v.string(), digest: v.string() })),
  /** Whether the refusal's evidence was allowed to go to the fleet. */
  shared: v.boolean(),
});
export type Refused = v.InferOutput<typeof Refused>;

const folderIn = (home: Home): string => join(home.root, 'refused');

const filesIn = (home: Home): string[] =>
  (attempt(() => readdirSync(folderIn(home))) ?? []).map((name) => join(folderIn(home), name));

/** Each has a file of its own, so that hooks that run side by side lose none. */
export function rememberRefused(home: Home, refused: Refused): void {
  writeJson(join(folderIn(home), `${refused.id}.json`), refused);
  const files = filesIn(home);
  if (files.length <= 2 * KEPT) return;
  const dated = files.map((path) => ({ path, at: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
  for (const { path } of dated.sort((a, b) => b.at - a.at).slice(KEPT)) removeFile(path);
}

/** A rule's refusals of the last day, newest first. */
export const recentlyRefused = (home: Home, rule: string, now: number): Refused[] =>
  filesIn(home)
    .flatMap((path) => attempt(() => readJson(path, Refused, '')) ?? [])
    .filter((refused) => refused.rule === rule && now - refused.at < DAY_MS)
    .sort((a, b) => b.at - a.at);

export const forgetRefused = (home: Home): void => rmSync(folderIn(home), { recursive: true, force: true });
