import type { Package } from './packages/names.ts';
import type { Disk } from './world.ts';

export interface FoundEntry {
  path: string;
  /** From the folder that the search starts in. */
  relative: string;
  kind: ReturnType<Disk['kind']>;
}

/** What find, or a program like it, would select. Where only the run can tell, an entry is taken. */
export interface Search {
  /** It asks for certain names, and does not sweep up everything. */
  isAimed: boolean;
  /** Only the folders that a rule names are looked into, since agents search too often to walk the project each time. */
  onlyWhereNamed?: boolean;
  takes(entry: FoundEntry, disk: Disk): boolean;
  enters(folder: FoundEntry): boolean;
}

/** The paths that a summary stands for. They are worked out only as far as a rule needs them. */
export type Selection = {
  /** Tells two selections of one call apart. */
  id: string;
  /** A folder among them is affected with all that it holds. */
  takesFolders: boolean;
} & ({ paths(): readonly string[] } | { root: string; search: Search });

import type { Statement } from './sql/statements.ts';

export interface PathEffect {
  access: 'read' | 'write' | 'delete';
  /**
   * Absolute and normalised, with symlinks as spelt. It starts with UNKNOWN when not even its folder is known:
   * `"$UNSET/"` is `\0`, and `$DIR/.env` is `\0/.env`.
   */
  path: string;
  /** The same with symlinks resolved. Deleting a link leaves its target alone, so there the last name is kept. */
  real: string;
  /** All that is beneath the path is affected too. A recursive delete of `dir/*` is one of `dir`. */
  recursive: boolean;
  /**
   * - `content`: the bytes are read, changed or lost.
   * - `move`: the delete of a move's source. The bytes live on, and the target has a write of its own.
   * - `folder`: an empty folder is made or removed (mkdir, rmdir).
   * - `metadata`: only the mode, owner or attributes change.
   */
  kind: 'content' | 'move' | 'folder' | 'metadata';
  /**
   * The path ends in an unknown that stands for some entries of a known folder, not for a value that could be
   * anything: what a filtered `find` selects, an archive's members, a patch's targets. It is never the folder itself.
   * `find . -name '*.map' -delete` is a recursive delete of `/project/\0.map` with this set.
   */
  someEntries: boolean;
  /** Set when the path summarises others that can be known: those of a large glob, a long loop or a search. */
  among?: Selection | undefined;
  /** A file that is there is deleted or replaced whole. Appending, editing and creating lose nothing. */
  loses?: true;
  /** For a read whose output has none of the content, or only what is before the `=` on each line. */
  shows?: 'nothing' | 'names';
}

/** A program with its arguments, after expansion. */
export interface Invocation {
  /** Without its folder: `/bin/rm` is `rm`. */
  program: string;
  /** It was named with a folder, as `./test` is. */
  isNamedByPath?: true;
  /** Every argument in order, options included. */
  args: readonly string[];
  /** What is neither an option nor its value, subcommand words first: `['stash', 'drop', 'stash@{1}']`. */
  operands: readonly string[];
  /** How many leading operands the table of programs knows as subcommand words. Their aliases are spelt out. */
  subcommandLength: number;
  /**
   * The indexes of operands that follow an option which the table lacks, and so may be its value. In
   * `tool --context prod apply`, `prod` is both a doubtful operand and a value of `--context`.
   */
  doubtful: readonly number[];
  /** Under every alias, dashes included: `-f` is also found as `--force`. One value for each use; a flag has none. */
  options: ReadonlyMap<string, readonly string[]>;
  /** Flags that were given as `--flag=false`, with those values. They are not among `options`. */
  switchedOff?: ReadonlyMap<string, readonly string[]> | undefined;
  /** It only prints its help, so no condition on what is run holds. Never set for a program that the table lacks. */
  asksForHelp: boolean;
  /** Variables that the call sets for it: by a prefix, `env`, `sudo` or an earlier `export`. */
  env: ReadonlyMap<string, string>;
  /** The programs whose output reaches its stdin, however far up the pipeline. */
  stdinFrom: readonly string[];
  /**
   * The programs whose output it runs as code: piped or substituted into a shell or interpreter as its program,
   * or saved to a file earlier in the call and run. Empty when that output is only data.
   */
  codeFrom: readonly string[];
  /** What it prints reaches the agent, directly or through filters, and not only a file, a variable or a program. */
  isShown?: true;
}

/**
 * Why a step's effects are not all known.
 * - `syntax`: the line does not parse. What did parse has steps of its own.
 * - `code`: shell code that cannot be known is run, as in `eval "$X"`.
 * - `shell`: the shell is one that is not parsed, such as csh.
 * - `file`: a script or program is run that is not read: a binary, an installed dependency, or a file past a limit.
 */
type Opacity = 'syntax' | 'code' | 'shell' | 'file';

/** A script or task file through which a step was reached. */
export interface Via {
  /** The command that ran it, such as `npm run ship`. */
  caller: string;
  /** Absolute, with symlinks resolved. */
  path: string;
  /** Of the step, or of the command that leads on to it. */
  line: number | undefined;
  /** An earlier step of this call changes the file, so whatever git has of it is not what runs. */
  isChangedByCall: boolean;
  /** The files that it runs in this call, directly or through others. */
  runs: Pick<Via, 'path' | 'isChangedByCall' | 'script'>[];
  /** The step is a command that the file's caller handed to it, as in `./with-env.sh COMMAND`. */
  onlyPassesOn?: true;
  /** The script that runs, if the file is a package.json. It may be unchanged while the rest of the file is not. */
  script?: { name: string; code: string };
}

/**
 * One simple command, or one action of another tool, with its effects. Rules judge each step alone. A wrapper such as
 * `sudo` is a step, and so is what it runs. A call with no known effect has one empty step.
 */
export interface Step {
  /** As the agent wrote it. */
  text: string;
  /** The innermost pipeline that feeds it, as the agent wrote it. A very long one is left out. */
  pipeline?: string;
  /** The files that lead to it, outermost first. Empty for what the agent typed. */
  via: readonly Via[];
  /** Absent for other tools than the shell, and for a bare redirect. */
  run: Invocation | undefined;
  /** The folder that it runs in, after `cd` and `git -C`, with symlinks resolved. */
  cwd: string;
  /** The branches that may be checked out there, when an earlier step of the call has changed that. */
  branches?: readonly string[] | undefined;
  /** Writes to /dev/null, the terminal and the like are left out. */
  paths: readonly PathEffect[];
  /** Paths on another machine or in a container, as spelt. Whatever is written or deleted there is taken to exist. */
  remotePaths?: readonly PathEffect[];
  /** Lower case, without port or user. */
  hosts: readonly string[];
  /** Literal text that it is given or writes: a heredoc, a here-string, what echo pipes to it, a Write's content. */
  content: readonly string[];
  /** What it has a database run. Present, though perhaps empty, for every client of one. */
  sql?: Statement[];
  /** What it adds to a manifest. `packagesOf` gives those of its command too. */
  packages?: readonly Package[];
  opaque: Opacity | undefined;
}

/** Whether the operands start with words that pass these tests, in order. Doubtful operands may be skipped. */
export function hasSubcommand(run: Invocation, tests: readonly ((word: string) => boolean)[]): boolean {
  if (run.doubtful.length === 0) {
    return tests.length <= run.operands.length && tests.every((test, index) => test(run.operands[index] as string));
  }
  const doubtful = new Set(run.doubtful);
  let matched = new Set([0]);
  for (const [index, operand] of run.operands.entries()) {
    if (matched.size === 0 || matched.has(tests.length)) break;
    const next = new Set(doubtful.has(index) ? matched : []);
    for (const count of matched) if (tests[count]?.(operand)) next.add(count + 1);
    matched = next;
  }
  return matched.has(tests.length);
}
