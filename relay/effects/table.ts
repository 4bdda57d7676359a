// Turns rows of the table of programs into the form that parsing needs, each on first use.
import { families } from './programs/index.ts';
import type { Programs, Role, Row, Usage } from './programs/row.ts';

export interface OptionSpec {
  names: readonly string[];
  takes: 'nothing' | 'attached' | 'one' | 'two' | 'many';
  role: Role;
}

export interface UsageSpec {
  /** The options that select it. */
  has: readonly string[];
  roles: readonly Role[];
  /** The index of the role that takes any number of operands, or -1. */
  repeated: number;
  otherwise: string | undefined;
  recursive: true | readonly string[];
  language: Usage['language'];
}

export interface Spec {
  /** With what it inherits from its parent. */
  row: Row;
  options: ReadonlyMap<string, OptionSpec>;
  usage: UsageSpec;
  when: readonly UsageSpec[];
  dryRun: readonly string[];
  help: readonly string[];
  /** The index of the operand at which options end, since the rest belongs to what it runs. */
  optionsEndAt: number;
  subcommand(word: string): { name: string; spec: Spec } | undefined;
}

const wordsOf = (list: string | undefined): string[] => list?.split(/\s+/).filter(Boolean) ?? [];

const takesBySign = { '': 'nothing', '=?': 'attached', '=': 'one', '==': 'two', '=+': 'many' } as const;

function compileOption(text: string): OptionSpec {
  const [, names = '', sign = '', role] = /^([^=]+)(=[=?+]?)?(.*)$/.exec(text) ?? [];
  const takes = takesBySign[sign as keyof typeof takesBySign];
  return { names: names.split('|'), takes, role: (role || 'text') as Role };
}

function compileUsage({ operands, otherwise, recursive, language }: Usage, has?: string): UsageSpec {
  const words = wordsOf(operands);
  return {
    has: wordsOf(has),
    roles: words.map((word) => word.replace('...', '') as Role),
    repeated: words.findIndex((word) => word.endsWith('...')),
    otherwise,
    recursive: recursive === true || wordsOf(recursive),
    language,
  };
}

/** Two families may each describe a side of one program, as with `npm exec` and `npm plainUnknowns`. */
const mergeRows = (first: Row, second: Row): Row => ({
  ...first,
  ...second,
  options: `${first.options ?? ''} ${second.options ?? ''}`,
  ...((first.subcommands || second.subcommands) && { subcommands: mergeSubcommands(first, second) }),
});

function mergeSubcommands({ subcommands: first = {} }: Row, { subcommands: second = {} }: Row): Programs {
  const merged = Object.entries(second).map(([key, row]) => [key, first[key] ? mergeRows(first[key], row) : row]);
  return { ...first, ...Object.fromEntries(merged) };
}

function lookupIn(groups: readonly Programs[], parent?: Spec): Spec['subcommand'] {
  const entries = new Map<string, { name: string; row: Row; found?: { name: string; spec: Spec } }>();
  for (const [key, row] of groups.flatMap((group) => Object.entries(group))) {
    const names = wordsOf(key);
    for (const word of names) {
      const earlier = entries.get(word);
      entries.set(word, { name: names[0] ?? word, row: earlier ? mergeRows(earlier.row, row) : row });
    }
  }
  return (word) => {
    const entry = entries.get(word);
    if (entry) entry.found ??= { name: entry.name, spec: compileRow(entry.row, parent) };
    return entry?.found;
  };
}

function compileRow(own: Row, parent?: Spec): Spec {
  const { singleDash, abbreviates, runsElsewhere, help } = parent?.row ?? {};
  const row = { singleDash, abbreviates, runsElsewhere, help, ...own };
  const inherited = parent && !parent.row.optionsFirst ? parent : undefined;
  const options = new Map(inherited?.options);
  for (const option of wordsOf(row.options).map(compileOption)) {
    for (const name of option.names) options.set(name, option);
  }
  const usage = compileUsage(row);
  const runsAt = usage.roles.findIndex((role) => role === 'command' || role === 'line' || role === 'script');
  let lookup: Spec['subcommand'] | undefined;
  const spec: Spec = {
    row,
    options,
    usage,
    when: (row.when ?? []).map((other) => compileUsage({ ...row, ...other }, other.has)),
    dryRun: [...(inherited?.dryRun ?? []), ...wordsOf(row.dryRun)],
    help: wordsOf(row.help),
    optionsEndAt: row.optionsFirst && !row.subcommands ? 0 : runsAt < 0 ? Number.POSITIVE_INFINITY : runsAt,
    subcommand(word) {
      lookup ??= lookupIn([row.subcommands ?? {}], spec);
      return lookup(word);
    },
  };
  return spec;
}

let lookupProgram: Spec['subcommand'] | undefined;

/** For a program that has no row. */
export const UNLISTED = compileRow({});

export function specOf(program: string): Spec {
  lookupProgram ??= lookupIn(families);
  // `python3.12` is python, and `mkfs.ext4` is mkfs.
  const family = (): string => /^(?:mkfs(?=\.)|newfs(?=_)|[a-z]+(?=[\d.]+$))/.exec(program)?.[0] ?? '';
  return (lookupProgram(program) ?? lookupProgram(family()))?.spec ?? UNLISTED;
}

export const isListedProgram = (program: string): boolean => specOf(program) !== UNLISTED;
