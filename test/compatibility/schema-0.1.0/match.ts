// The match language exactly as 0.1.0 read it. Never edit it.
import * as v from 'valibot';

/** Only the compiler checks a pattern's syntax, so that reading a stored policy compiles none. */
type Syntax = 'path' | 'name' | 'words' | 'host' | 'regex';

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
const optional = <S extends v.GenericSchema>(schema: S, description: string) =>
  v.optional(v.pipe(schema, v.description(description)));

const PathGlob = pattern('path');
const NameGlob = pattern('name');
const Regex = pattern('regex');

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

const RunConditions = conditions({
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
});

const Run = v.union([pattern('words'), RunConditions]);

const PathConditions = v.strictObject({
  path: oneOrMore(PathGlob),
  recursive: optional(v.boolean(), 'Whether all that is beneath the path is affected too.'),
  kind: optional(
    oneOrMore(v.picklist(['content', 'move', 'folder', 'metadata'])),
    'What happens to the path. By default, any of these.',
  ),
});

const Paths = v.union([PathGlob, listOf(PathGlob), PathConditions]);

const tests = {
  run: optional(oneOrMore(Run), 'A program that is run: "git push", or conditions on it.'),
  read: optional(Paths, 'Paths that are read.'),
  write: optional(Paths, 'Paths that are written, deleted or moved.'),
  delete: optional(Paths, 'Paths that are deleted or moved away.'),
  fetch: optional(oneOrMore(pattern('host')), 'Hosts that are contacted.'),
  content: optional(Regexes, "A regex on what is written, and on a program's arguments and literal input."),
  unknown: optional(oneOrMore(v.picklist(['syntax', 'code', 'shell'])), 'Why a command could not be understood.'),
  tool: optional(Names, "The tool's name, as the agent gives it."),
  input: optional(mapOf(v.string(), Regexes), "Fields of the tool's input, each against a regex."),
  prompt: optional(Regexes, "A regex on the user's prompt."),
  actor: optional(Names, 'lead, subagent or an agent type.'),
  repo: optional(Names, 'The origin of the repository, as host/owner/name.'),
  branch: optional(Names, 'The branch that is checked out.'),
};

export interface Match extends v.InferOutput<v.StrictObjectSchema<typeof tests, undefined>> {
  any?: Match[] | undefined;
  all?: Match[] | undefined;
  not?: Match | Match[] | undefined;
}

const Nested: v.GenericSchema<Match> = v.lazy(() => Match);

export const Match: v.GenericSchema<Match> = conditions({
  ...tests,
  any: optional(listOf(Nested), 'At least one of these holds.'),
  all: optional(listOf(Nested), 'All of these hold.'),
  not: optional(oneOrMore(Nested), 'None of these holds.'),
});
