// Gemini's file tools rewrite the paths that they are given, after the hook has seen them.
import { basename, isAbsolute, join, resolve } from 'node:path';
import { attempt } from '../../base/errors.ts';
import { realDisk } from '../../host/disk.ts';

/** Twice as many folders as `replace` searches, since it skips ignored folders and this search does not. */
const SEARCHED_FOLDERS = 100;
const UNSEARCHED = new Set(['.git', 'node_modules']);

/** The path that Gemini uses: it drops NULs and the `@` of a mention, and undoes URL escapes. */
export function cleanedPath(path: string, cwd: string): string {
  const clean = path.replaceAll('\0', '');
  const isMention = clean.startsWith('@') && !realDisk.kind(resolve(cwd, clean.split('/', 1)[0] ?? ''));
  const named = isMention ? clean.replace(/^@[\\/]*/, '') : clean;
  return attempt(() => decodeURIComponent(named)) ?? named;
}

/** Given a relative path that does not exist, `replace` edits the file in the project whose path ends that way. */
export function filesMeant(path: string, cwd: string): string[] {
  if (isAbsolute(path) || realDisk.kind(resolve(cwd, path))) return [path];
  const found: string[] = [];
  const folders = [cwd];
  for (const [index, folder] of folders.entries()) {
    if (index === SEARCHED_FOLDERS) break;
    for (const name of realDisk.list(folder).filter((one) => !UNSEARCHED.has(one))) {
      const entry = join(folder, name);
      if (name === basename(path) && entry.endsWith(path)) found.push(entry);
      else if (folders.length < SEARCHED_FOLDERS && realDisk.kind(entry) === 'directory') folders.push(entry);
    }
  }
  return found.length > 0 ? found : [path];
}
