/** The only ways in which judging a call looks at the disk. Paths are absolute, and nothing here throws. */
export interface Disk {
  /** What is at the path itself: a final symlink is not followed. */
  kind(path: string): 'file' | 'directory' | 'symlink' | 'other' | undefined;
  /** Changes whenever an entry of the folder is added, removed or replaced. Undefined if that cannot be relied on. */
  stamp?(directory: string): string | undefined;
  linkTarget(path: string): string | undefined;
  list(directory: string): readonly string[];
  /** A folder's names with their kinds, in one look. Only rules use this and `size`, to search behind a summary. */
  entries?(directory: string): ReadonlyMap<string, ReturnType<Disk['kind']>>;
  size?(path: string): number | undefined;
  /** Undefined for anything but a regular file of at most `maxBytes`. */
  readText(path: string, maxBytes: number): string | undefined;
  /** The first bytes of a regular file of any size. */
  readStart?(path: string, bytes: number): string | undefined;
}

/** The calling agent's names for the variables that a command can use for these folders. */
export interface ShellVariables {
  project?: string;
  agentHome?: string;
}

/** Where a call is made. Every path is absolute, with symlinks resolved. */
export interface World {
  cwd: string;
  /** What relative globs start from: the git worktree that `cwd` is in, then the agent's project folder. */
  roots: readonly [string, ...string[]];
  home: string;
  /** The caller's own temp dir comes first. */
  tempDirs: readonly [string, ...string[]];
  holdgateHome: string;
  /** The agent's own folder, such as ~/.claude. */
  agentHome: string;
  shellVariables?: ShellVariables | undefined;
  /** What runs the agent's commands, if not bash. */
  shell?: 'zsh' | undefined;
  caseInsensitive: boolean;
  disk: Disk;
  /** The repository that holds a folder. Read from .git, without running git. */
  repository(directory: string): Repository | undefined;
}

export interface Repository {
  /** The top of the worktree. */
  root: string;
  gitDir?: string;
  /** The git folder that all worktrees of the repository share. */
  commonDir?: string;
  /** The origin as `host/owner/name`, whichever URL form it has. */
  name: string | undefined;
  branch: string | undefined;
  /** Whether a file is as the last commit has it. This can start git, so ask only when a verdict depends on it. */
  isCommitted(path: string): boolean;
  /** What the last commit has in a file. This can start git too. */
  committedText?(path: string): string | undefined;
  /** Whether it keeps its refs in tables, and not in files, and has this one. */
  hasInReftable?(ref: string): boolean;
}
