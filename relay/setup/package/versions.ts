// Copies of the package in Holdgate's home. Each has a folder of its own, so no file changes under a running hook.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ensurePrivateFolder } from '../../host/files.ts';
import type { Home } from '../../host/home.ts';
import { ownNodeEnv } from '../../host/node-settings.ts';
import { cliIn, copyPackage } from './contents.ts';

/** The one in use, and the one before, which a hook or a command may still be running. */
const KEPT = 2;

/** Returns the copy's folder. */
export function addVersion(home: Home, from: string, version: string): string {
  ensurePrivateFolder(home.versions);
  const folder = mkdtempSync(join(home.versions, `${version}-`));
  copyPackage(from, folder);
  return realpathSync(folder);
}

/** Call this only after the hooks have moved to the newest copy. */
export function dropOldVersions(home: Home): void {
  const folders = readdirSync(home.versions).map((name) => join(home.versions, name));
  const newestFirst = folders.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  for (const folder of newestFirst.slice(KEPT)) rmSync(folder, { recursive: true, force: true });
}

/** Has another copy run a command on this terminal, so that the hooks are wired to that copy. Returns whether it worked. */
export function handOver(folder: string, args: readonly string[], env: NodeJS.ProcessEnv = {}): boolean {
  const options = { stdio: 'inherit', env: { ...ownNodeEnv(process.env), ...env } } as const;
  return spawnSync(process.execPath, [cliIn(folder), ...args], options).status === 0;
}
