// Package tools include files that git ignores, so the journal is kept outside the project's files, behind a link.
import { spawnSync } from 'node:child_process';
import { appendFileSync, lstatSync, mkdirSync, readlinkSync, realpathSync, symlinkSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { World } from '../../effects/world.ts';
import { ensurePrivateFolder, readIfPresent, removeFile, replaceFile } from '../../host/files.ts';
import { findWorktree } from '../../host/repository.ts';
import { digestOf } from '../session-state.ts';

const IGNORED = '**/.claude/session-journal*.md';
/** Not Holdgate's home, which agents may not read. */
const JOURNALS = '.local/state/holdgate/journals';
const OWN_LINK = /(?:^|\/)(?:\.git|\.local\/state)\/holdgate\/journals\/[\w-]+\/session-journal(?:\.1)?\.md$/;
const GIT_TIMEOUT_MS = 3000;

/** In the repository's own exclude file, since a .gitignore would itself be a change. */
function hideFromGit(folder: string, { disk }: World): void {
  const worktree = findWorktree(folder, disk);
  if (!worktree) return;
  const exclude = join(worktree.commonDir, 'info/exclude');
  const text = readIfPresent(exclude)?.toString() ?? '';
  if (text.split(/\r?\n/).includes(IGNORED)) return;
  mkdirSync(dirname(exclude), { recursive: true });
  appendFileSync(exclude, `${text === '' || text.endsWith('\n') ? '' : '\n'}${IGNORED}\n`);
}

function isCommitted(path: string): boolean {
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '--error-unmatch', basename(path)];
  return spawnSync('git', args, { cwd: dirname(path), stdio: 'ignore', timeout: GIT_TIMEOUT_MS }).status === 0;
}

function link(path: string, target: string): void {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (found?.isSymbolicLink() && readlinkSync(path) === target) return;
  mkdirSync(dirname(path), { recursive: true });
  removeFile(path);
  symlinkSync(target, path);
}

/**
 * Package tools skip `.git`, and an agent may read there without asking, since it is inside the project.
 * Python's tools also refuse an archive with a link that leaves it.
 */
function placeFor(path: string, world: World): { kept: string; target: string } {
  const folder = realpathSync(dirname(path));
  const gitFolder = join(dirname(folder), '.git');
  if (lstatSync(gitFolder, { throwIfNoEntry: false })?.isDirectory()) {
    const kept = join(gitFolder, 'holdgate/journals/main', basename(path));
    return { kept, target: relative(folder, kept) };
  }
  const kept = join(world.home, JOURNALS, digestOf(dirname(path)), basename(path));
  return { kept, target: kept };
}

/**
 * Makes `path` a link to a file outside the project's files, with what `path` held, and returns that file.
 * A journal that someone has committed is meant to be shared, and stays where it is.
 */
export function keepOutsideProject(path: string, world: World): string {
  const found = lstatSync(path, { throwIfNoEntry: false });
  // A cloned repository can bring a symlink of that name, to any file of the user's.
  if (found?.isSymbolicLink() && !OWN_LINK.test(readlinkSync(path)))
    throw new Error(`${path} is a link to another file`);
  if (found?.isFile() && isCommitted(path)) return path;

  mkdirSync(dirname(path), { recursive: true });
  hideFromGit(dirname(path), world);
  const { kept, target } = placeFor(path, world);
  ensurePrivateFolder(dirname(kept));
  // Deleting the link starts the journal afresh, and a project that has moved brings its journal along.
  const held = readIfPresent(path);
  if (!found || (held && !readIfPresent(kept)?.equals(held))) replaceFile(kept, held?.toString() ?? '');
  link(path, target);
  return kept;
}
