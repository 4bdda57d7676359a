// An agent's version is read from how it is installed. Nothing is run, since PATH may lead to a project's own programs.
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { attempt } from '../base/errors.ts';
import { realDisk } from '../host/disk.ts';
import { findOnPath } from '../host/path-search.ts';

const MAX_MANIFEST_BYTES = 200_000;
const Version = v.pipe(v.string(), v.regex(/^\d[\w.+-]{0,63}$/));
const Manifest = v.pipe(v.string(), v.parseJson(), v.object({ version: Version }));

/** The innermost package, so that neither Node's own version nor a project's is taken for the agent's. */
const NPM_PACKAGE = /^.*\/node_modules\/(?:@[^/]+\/)?[^/.][^/]*(?=\/)/;
/** Homebrew, and the installers of Claude Code and Cursor, name a folder or the program itself after the version. */
const VERSIONED_PATH = /\/(?:Cellar|Caskroom)\/[^/]+\/(\d[^/]*)\/|\/versions\/(\d[^/]*)(?:\/[^/]+)?$/;

/** Of the first copy on PATH. Undefined where there is none, or it is a shim, as version managers install. */
export function installedVersion(program: string, path: string | undefined): string | undefined {
  const [found] = findOnPath(program, path);
  const real = found && attempt(() => realpathSync.native(found));
  if (!real) return undefined;
  const folder = NPM_PACKAGE.exec(real)?.[0];
  if (folder) {
    const manifest = v.safeParse(Manifest, realDisk.readText(join(folder, 'package.json'), MAX_MANIFEST_BYTES));
    return manifest.success ? manifest.output.version : undefined;
  }
  const [, brewed, own = brewed] = VERSIONED_PATH.exec(real) ?? [];
  return v.is(Version, own) ? own : undefined;
}
