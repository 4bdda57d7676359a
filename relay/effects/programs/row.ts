/** What a program does with one of its operands, or with an option's value. */
export const ROLES = [
  'text', // nothing that touches a file
  'secret', // text that is redacted wherever the command is kept or shown
  'cookies', // a `secret`, unless it has no `=` and so names a file
  'read',
  'write',
  'edit', // read, then written in place; of a folder, some of its files are
  'delete',
  'mkdir',
  'rmdir',
  'metadata',
  'fill', // a folder that gets files of unknown names
  'copy', // read, and written to the `target`
  'move', // deleted, and written to the `target`
  'link', // the `target` becomes a link to it
  'target', // a file, or a folder to put things in
  'into', // a `target` that is always a folder
  'upload', // text, or a file to read when written `@file` or `name=@file`
  'url',
  'host', // `[user@]host`
  'cwd', // the folder that it works in
  'command', // this word and all later ones are a command that it runs
  'line', // this word and all later ones, joined by spaces, are shell code
  'shell', // shell code
  'code', // code in the row's `language`
  'patch', // a diff that it applies
  'script', // a file of code in the row's `language`
] as const;

export type Role = (typeof ROLES)[number];

export type Language = 'shell' | 'python' | 'javascript' | 'perl' | 'ruby' | 'php' | 'unparsed-shell' | 'other';

/** Effects that need code, which is in ../special/. */
export type Special =
  | 'awk'
  | 'cargo-fmt'
  | 'compress'
  | 'curl'
  | 'database'
  | 'dd'
  | 'fd'
  | 'find'
  | 'git-checkout'
  | 'git-clean'
  | 'git-diff'
  | 'git-other-name'
  | 'git-show'
  | 'node'
  | 'parallel'
  | 'parted'
  | 'patch'
  | 'python'
  | 'rimraf'
  | 'rsync'
  | 'search'
  | 'sed'
  | 'send-keys'
  | 'ssh-keygen'
  | 'tar'
  | 'unzip'
  | 'wget'
  | 'windows'
  | 'xargs';

/** What a program or subcommand does with its operands. */
export interface Usage {
  /**
   * A role for each operand, separated by spaces; one of them may end in `...` to take any number.
   * `text read...` is grep's, and `copy... target` is cp's. Operands beyond these are text.
   */
  operands?: string;
  /** What stands in when no operand is given for the last role, usually `.`. */
  otherwise?: string;
  /** Whether folders are taken with all beneath them: always, or with any of these options. */
  recursive?: true | string;
  /** It runs code: the `code` it is given, or else its `script`, or else its stdin. */
  language?: Language;
}

export interface Row extends Usage {
  /**
   * Options separated by white space, each with its aliases joined by `|`.
   * - `-f|--force`: a flag.
   * - `-m|--message=`: takes a value, attached or as the next word.
   * - `-o|--output=write`: the same, and the value has that role.
   * - `-u|--untracked-files=?`: takes a value only when attached. A role may follow.
   * - `--arg==`: takes two values. A role after it is the second's.
   * - `-x=+`: takes every word up to the next option.
   *
   * Only options that take a value, have aliases or are named elsewhere in the row need listing.
   * A subcommand inherits its parent's.
   */
  options?: string;
  /** Other usages. The first for which any option in `has` is given overrides the row's own. */
  when?: readonly (Usage & { has: string })[];
  /** What a file holds survives its write: always, or with any of these options. */
  keeps?: true | string;
  /** With any of these options it touches no file and runs nothing. */
  dryRun?: string;
  /**
   * Words that make it print help and stop, wherever they stand. A subcommand inherits them. Without this, `--help`
   * counts only before the first operand: after one, BSD's rm takes it for a file and `docker run` hands it on.
   */
  help?: string;
  /** Keyed by name and aliases, separated by spaces: `'remove rm'`. */
  subcommands?: Programs;
  /** Long options have one dash, as in Go programs and find, so `-force` is no cluster. */
  singleDash?: true;
  /** A long option may be cut to any unambiguous prefix, as in GNU programs and git. */
  abbreviates?: true;
  /** Its options end at the first operand, so subcommands do not inherit them. */
  optionsFirst?: true;
  /** An operand such as `host:path` is on another machine. */
  remote?: true;
  /** The command that it runs does so on another machine or in a container, so its paths are not this disk's. */
  runsElsewhere?: true;
  special?: Special;
}

/** Rows keyed by the programs' names, separated by spaces: `'grep egrep fgrep'`. */
export type Programs = Readonly<Record<string, Row>>;
