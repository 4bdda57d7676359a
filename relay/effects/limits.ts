import { UserError } from '../base/errors.ts';

/** A call too large or too deep to judge. */
export class LimitError extends UserError {}

export const LIMITS = {
  /** Of shell code, heredocs included. Code that is run by `eval` or `sh -c` counts again. */
  characters: 1_200_000,
  /** Of compound commands, substitutions, wrappers and function calls, one inside another. */
  nesting: 64,
  steps: 10_000,
  /** Files read, written or deleted, and hosts. */
  paths: 10_000,
  /** Counted by their `<<` before parsing, since the parser's time grows with their square. */
  heredocs: 5_000,
  /** Counted before parsing too: these are the characters that cost the parser most. */
  operators: 200_000,
  /** In one line, since a statement takes hundreds of bytes of memory for each character. */
  pythonLine: 400_000,
  variables: 500,
  /** After braces and variables are expanded. */
  words: 200_000,
  /** Of the values of variables and substitutions, each time that they are used. */
  expansion: 16_000_000,
} as const;

/** For the scripts and task files that one call runs. Past these, a file is opaque. */
export const FILE_LIMITS = {
  bytes: 256_000,
  /** Of scripts and tasks that run one another. */
  depth: 12,
  files: 100,
  /** Of the modules that one Python or JavaScript program imports. */
  importedBytes: 400_000,
  /** Of all files together. Each file that the call itself names also has the limits of a command. */
  steps: 30_000,
  /** Of task files, counted each time that their text is read or a variable is expanded. */
  taskCharacters: 8_000_000,
} as const;

/** As on Linux. */
export const LONGEST_PATH = 4096;

export type Limit = keyof typeof LIMITS;

const units: Record<Limit, string> = {
  characters: 'characters of shell code',
  nesting: 'levels of nesting',
  steps: 'simple commands',
  paths: 'paths and hosts',
  heredocs: 'heredocs',
  operators: 'of the characters ; & | ( {',
  pythonLine: 'characters of Python in one line',
  variables: 'variables or functions',
  words: 'words',
  expansion: 'characters once its variables and paths are expanded',
};

export function checkLimit(limit: Limit, amount: number): void {
  if (amount <= LIMITS[limit]) return;
  const most = LIMITS[limit].toLocaleString('en-US');
  throw new LimitError(`The command has more than ${most} ${units[limit]}. Split it into smaller commands.`);
}
