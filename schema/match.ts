import * as v from 'valibot';
import { INDICATORS } from './ops/indicators.ts';

/** Only the compiler checks a pattern's syntax, so that reading a stored policy compiles none. */
export type Syntax = 'path' | 'name' | 'words' | 'host' | 'regex';

const pattern = (syntax: Syntax) =>
  v.pipe(
    v.string(),
    v.minLength(1, 'A pattern cannot be empty'),
    v.maxLength(2000, 'A pattern is at most 2,000 characters'),
    v.metadata({ 'x-syntax': syntax }),
  );

const listOf = <S extends v.GenericSchema>(item: S) =>
  v.pipe(v.array(item), v.minLength(1, 'An empty list matches nothing'));

const oneOrMore = <S extends v.GenericSchema>(item: S) => v.union([item, listOf(item)]);

/** An optional key, with the text that editors show for it. */
export const optional = <S extends v.GenericSchema>(schema: S, description: string) =>
  v.optional(v.pipe(schema, v.description(description)));

/** Marks an op, a field or a new form of a value as one that only devices of this feature level can enforce. */
export const sinceLevel = <S extends v.GenericSchema>(level: number, schema: S) =>
  v.pipe(schema, v.metadata({ level }));

export const listed = <T>(value: T | readonly T[] | undefined): readonly T[] =>
  value === undefined ? [] : Array.isArray(value) ? value : [value as T];

export const PathGlob = pattern('path');
export const NameGlob = pattern('name');
export const Regex = pattern('regex');

const Names = oneOrMore(NameGlob);
const Subcommands = oneOrMore(pattern('words'));
const Regexes = oneOrMore(Regex);

const EMPTY = 'It is empty, and needs at least one condition';
const hasKeys = (value: object): boolean => Object.keys(value).length > 0;

const conditions = <E extends v.ObjectEntries>(entries: E) =>
  v.pipe(
    v.strictObject(entries),
    v.check((value) => hasKeys(value), EMPTY),
  );

const mapOf = <K extends v.GenericSchema<string>, S extends v.GenericSchema>(key: K, value: S) =>
  v.pipe(
    v.record(key, value),
    v.check((map) => hasKeys(map), EMPTY),
  );

const OptionName = v.pipe(
  v.string(),
  v.regex(/^-[^\s=]*$/, 'An option is written with its dashes and without a value, as in --force or {--env: prod}'),
);

/** True: it is given. False: it is not. Otherwise, one of its values matches. */
const Setting = v.union([v.boolean(), NameGlob, listOf(NameGlob)]);

const runEntries = {
  program: optional(Names, 'The name of the program, without its folder.'),
  subcommand: optional(Subcommands, 'The first operands, such as "stash drop".'),
  options: optional(
    v.union([OptionName, listOf(OptionName), mapOf(OptionName, Setting)]),
    'A list of options of which one is given, or a map of options that all hold.',
  ),
  operands: optional(Names, 'Any operand after the subcommand.'),
  env: optional(mapOf(NameGlob, Setting), 'Variables that the call sets for the program.'),
  stdin_from: optional(Names, 'A program whose output is piped to it.'),
  code_from: optional(Names, 'A program whose output it runs as code.'),
  shown: optional(sinceLevel(2, v.boolean()), 'Whether what it prints reaches the agent.'),
};

/** An allow-list. */
const except = <S extends v.GenericSchema>(item: S, description: string) =>
  v.pipe(sinceLevel(2, oneOrMore(item)), v.description(description));

const RunConditions = conditions({
  ...runEntries,
  except: v.optional(
    except(
      v.union([pattern('words'), conditions(runEntries)]),
      "Any command but these. The shell's builtins and plain wrappers need no listing.",
    ),
  ),
});
export type RunConditions = v.InferOutput<typeof RunConditions>;

const RunForms = v.union([pattern('words'), RunConditions]);
const Run = v.lazy(() => RunForms);

const PathExemption = conditions({
  path: optional(oneOrMore(PathGlob), 'It is one of these paths.'),
  committed: optional(v.literal(true), 'The file is committed and unchanged.'),
  shows: optional(
    oneOrMore(v.picklist(['nothing', 'names'])),
    'The read shows nothing of the content, or only what is before the = on each line.',
  ),
});
export type PathExemption = v.InferOutput<typeof PathExemption>;

const PathFields = v.strictObject({
  path: optional(oneOrMore(PathGlob), 'The paths that count. With "except", it is every path by default.'),
  except: v.optional(except(PathGlob, 'Any path but these, unknown ones too.')),
  recursive: optional(v.boolean(), 'Whether all that is beneath the path is affected too.'),
  kind: optional(
    oneOrMore(v.picklist(['content', 'move', 'folder', 'metadata'])),
    'What happens to the path. By default, any of these.',
  ),
  loses: optional(sinceLevel(2, v.boolean()), 'Whether a file that is there is deleted or replaced whole.'),
  remote: optional(sinceLevel(2, v.boolean()), 'With true, paths on other machines and in containers, not local ones.'),
  unless: optional(sinceLevel(2, oneOrMore(PathExemption)), 'A path does not count when one of these holds for it.'),
});

export type PathConditions = v.InferOutput<typeof PathFields> & { path: string | string[] };

// An empty list would pass for the long form too, so the compiler refuses it and not the schema.
const PathForms = v.union([PathGlob, v.array(PathGlob), PathFields]);
/** A lazy schema is written once in the JSON Schema, however often it is used. */
const Paths = v.lazy(() => PathForms);
export type Paths = v.InferOutput<typeof Paths>;

export const pathConditionsOf = (paths: Paths): PathConditions =>
  typeof paths === 'string' || Array.isArray(paths)
    ? { path: paths }
    : { ...paths, path: paths.path ?? (paths.except ? ['/**', 'unknown'] : []) };

/** Globs for the names that match, or for those that do not. */
const namesOrOthers = (syntax: Syntax, description: string) =>
  v.union([pattern(syntax), listOf(pattern(syntax)), v.strictObject({ except: except(pattern(syntax), description) })]);
export type NamesOrOthers = v.InferOutput<ReturnType<typeof namesOrOthers>>;

export const isAllowList = (names: NamesOrOthers): names is Extract<NamesOrOthers, { except: unknown }> =>
  typeof names === 'object' && 'except' in names;

const SqlConditions = v.strictObject({
  statement: v.pipe(Subcommands, v.description('The first words of a statement, such as "drop table".')),
  all_rows: optional(v.boolean(), 'Whether it is a DELETE or an UPDATE that nothing limits.'),
  temporary: optional(v.boolean(), 'Whether it is on a temporary table, or a database in memory or in the temp dir.'),
});

const Sql = v.union([pattern('words'), SqlConditions]);

/** Each of these needs an entry in relay/rules/match-keys.ts, which does not compile without it. */
const tests = {
  run: optional(oneOrMore(Run), 'A program that is run: "git push", or conditions on it.'),
  read: optional(Paths, 'Paths that are read.'),
  write: optional(Paths, 'Paths that are written, deleted or moved.'),
  delete: optional(Paths, 'Paths that are deleted or moved away.'),
  fetch: optional(namesOrOthers('host', 'Any host but these, unknown ones too.'), 'Hosts that are contacted.'),
  sql: optional(
    v.union([v.literal(true), Sql, listOf(Sql)]),
    'A statement that a database runs: "drop table", or conditions on it. With true, any use of a SQL client.',
  ),
  content: optional(Regexes, "A regex on what is written, and on a program's arguments and literal input."),
  package: optional(
    namesOrOthers('name', 'Any package but these, unknown ones too.'),
    'A package that is added or run, and that the project does not have yet: "left-pad" or "pypi:requests".',
  ),
  unknown: optional(
    v.union([
      oneOrMore(v.picklist(['syntax', 'code', 'shell'])),
      sinceLevel(2, oneOrMore(v.picklist(['syntax', 'code', 'shell', 'file']))),
    ]),
    'Why a command could not be understood.',
  ),
  tool: optional(
    namesOrOthers('name', 'Any tool but these. The word "builtin" stands for all that are not MCP tools.'),
    "The tool's name, as the agent gives it.",
  ),
  input: optional(mapOf(v.string(), Regexes), "Fields of the tool's input, each against a regex."),
  prompt: optional(Regexes, "A regex on the user's prompt."),
  actor: optional(Names, 'lead, subagent or an agent type.'),
  agent: optional(
    Names,
    'The agent: claude-code, codex, gemini, copilot, vscode, cursor, qwen, opencode, pi, cline, generic or program.',
  ),
  permission_mode: optional(
    Names,
    "The agent's permission mode, such as bypassPermissions, or unknown if it sends none.",
  ),
  repo: optional(Names, 'The origin of the repository, as host/owner/name.'),
  scratch: optional(v.picklist(['worktree', 'repository']), 'A git command touches only such a one in the temp dir.'),
  via: optional(Names, 'A script or task file that leads to the step, while it and all that it runs are committed.'),
  branch: optional(Names, 'The branch that is checked out.'),
  state: optional(oneOrMore(v.picklist(INDICATORS)), 'A completion indicator that holds for the session.'),
};

export type MatchKey = keyof typeof tests | 'after';

export interface Match extends v.InferOutput<v.StrictObjectSchema<typeof tests, undefined>> {
  after?: Match | Match[] | undefined;
  any?: Match[] | undefined;
  all?: Match[] | undefined;
  not?: Match | Match[] | undefined;
}

const Nested: v.GenericSchema<Match> = v.lazy(() => Match);

export const Match: v.GenericSchema<Match> = conditions({
  ...tests,
  after: optional(oneOrMore(Nested), 'A call that has run in this session, or a step that comes earlier in this call.'),
  any: optional(listOf(Nested), 'At least one of these holds.'),
  all: optional(listOf(Nested), 'All of these hold.'),
  not: optional(oneOrMore(Nested), 'None of these holds.'),
});

/** A match and all that are nested in it, apart from those under `after`, which are about other steps. */
export const partsOf = (match: Match): Match[] => [
  match,
  ...[match.any, match.all, match.not].flatMap((nested) => listed(nested)).flatMap(partsOf),
];
