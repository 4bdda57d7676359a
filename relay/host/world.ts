import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { attempt } from '../base/errors.ts';
import { lazy } from '../base/lazy.ts';
import { isWithin } from '../base/paths.ts';
import type { World } from '../effects/world.ts';
import { realDisk } from './disk.ts';
import { findWorktree, type GitWorktree } from './repository.ts';

export interface Whereabouts {
  cwd: string;
  /** The folder that the agent was started in, if it says. */
  projectDir?: string | undefined;
  home: string;
  tempDir?: string | undefined;
  holdgateHome: string;
  agentHome: string;
  shellVariables?: World['shellVariables'];
  shell?: World['shell'];
}

/** Resolves symlinks in as much of the path as exists. */
export function realPath(path: string): string {
  const real = attempt(() => realpathSync.native(path));
  return real ?? (path === dirname(path) ? path : join(realPath(dirname(path)), basename(path)));
}

const sharedTempDirs = ['/tmp', '/var/tmp'].map(realPath);

function isCaseInsensitive(folder: string): boolean {
  const upper = folder.toUpperCase();
  const respelt = upper === folder ? folder.toLowerCase() : upper;
  return respelt !== folder && realDisk.kind(respelt) !== undefined && realPath(respelt) === folder;
}

/**
 * A `cd` must not move the project: otherwise one into another repository would lift every relative rule.
 * Only a worktree of the project's own repository becomes a root beside it.
 */
function rootsOf(cwd: string, projectDir: string | undefined, home: string, find: typeof findWorktree): World['roots'] {
  const start = projectDir ?? cwd;
  const started = find(start, realDisk);
  // A repository of dotfiles in the home folder does not make all of it one project.
  const project = started && !isWithin(home, started.root) ? started.root : start;
  const here = find(cwd, realDisk);
  const isOtherWorktree = here && started && here.root !== started.root && here.commonDir === started.commonDir;
  return [...new Set([isOtherWorktree ? here.root : project, project, start])].filter(
    (root) => projectDir !== undefined || root !== cwd || root === project,
  ) as [string, ...string[]];
}

/** The real machine as one call sees it. Lookups are remembered, so make a new one for each call. */
export function createWorld(where: Whereabouts): World {
  const worktrees = new Map<string, GitWorktree | undefined>();
  const repository = (directory: string): GitWorktree | undefined => {
    if (!worktrees.has(directory)) worktrees.set(directory, findWorktree(directory, realDisk));
    return worktrees.get(directory);
  };
  const cwd = realPath(resolve(where.cwd));
  const home = realPath(resolve(where.home));
  const projectDir = where.projectDir && (where.projectDir === where.cwd ? cwd : realPath(resolve(where.projectDir)));
  const roots = rootsOf(cwd, projectDir || undefined, home, repository);
  // Each costs a system call for every name in it, and most calls touch no path.
  const tempDirs = lazy(() => [
    ...new Set([...(where.tempDir ? [realPath(resolve(where.tempDir))] : []), ...sharedTempDirs]),
  ]);
  const holdgateHome = lazy(() => realPath(where.holdgateHome));
  const agentHome = lazy(() => realPath(where.agentHome));
  return {
    cwd,
    roots,
    home,
    get tempDirs() {
      return tempDirs() as [string, ...string[]];
    },
    get holdgateHome() {
      return holdgateHome();
    },
    get agentHome() {
      return agentHome();
    },
    shellVariables: where.shellVariables,
    shell: where.shell,
    caseInsensitive: isCaseInsensitive(roots[0]),
    disk: realDisk,
    repository,
  };
}
