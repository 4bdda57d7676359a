// Database clients: finding the SQL that they are given, and following their own commands such as `\i` and `.read`.
import { posix } from 'node:path';
import { isWithin } from '../../base/paths.ts';
import { UNKNOWN } from '../../base/unknown.ts';
import { childContext, type Running } from '../invoke.ts';
import { runShellCode } from '../run-code.ts';
import { inScriptFile, readScriptFile, type ScriptFile, scriptBehind } from '../script-files.ts';
import { isStdin, type StepBuilder } from '../step-builder.ts';
import { hasMark, literal, plainUnknowns, type Value } from '../value.ts';
import { type Dialect, isWord, splitSql, type Token } from './split.ts';
import { type Statement, statementsIn, statementsInStrings, TemporaryTables } from './statements.ts';

interface Client {
  dialect: Dialect;
  /** The options whose value is SQL. */
  sql?: string;
  /** The options whose value is a file of SQL. */
  files?: string;
  /** The operands from this index on are SQL. */
  sqlFrom?: number;
  /** Its first operand is the file that holds the database. */
  isEmbedded?: true;
}

const CLIENTS = new Map(
  Object.entries<Client>({
    'psql pgcli': { dialect: 'postgres', sql: '--command', files: '--file' },
    'mysql mariadb mycli mysqlsh': { dialect: 'mysql', sql: '--execute --init-command', files: '--file' },
    'sqlite3 sqlite': { dialect: 'sqlite', sql: '-cmd', files: '-init', sqlFrom: 1, isEmbedded: true },
    duckdb: { dialect: 'sqlite', sql: '-cmd -c', files: '-init -f', sqlFrom: 1, isEmbedded: true },
    sqlcmd: { dialect: 'mssql', sql: '-Q -q', files: '-i' },
    'clickhouse clickhouse-client': { dialect: 'mysql', sql: '--query', files: '--queries-file' },
    'cockroach cqlsh': { dialect: 'postgres', sql: '--execute', files: '--file' },
    'snowsql snow': { dialect: 'postgres', sql: '--query', files: '--filename' },
    bq: { dialect: 'mysql', sqlFrom: 0 },
    wrangler: { dialect: 'sqlite', sql: '--command', files: '--file' },
    turso: { dialect: 'sqlite', sqlFrom: 1 },
  }).flatMap(([names, client]) => names.split(' ').map((name) => [name, client] as const)),
);

type Meaning = 'include' | 'include-beside' | 'shell' | 'read' | 'write' | 'copy' | 'open';

const COMMANDS = new Map(
  Object.entries({
    include: '\\i \\include \\. source .read :r',
    'include-beside': '\\ir',
    shell: '\\! system .shell .system !! :!!',
    read: '.import .restore',
    write: '\\o \\out \\g \\w \\write tee .output .once .backup .save .clone :out',
    copy: '\\copy',
    open: '.open',
  } satisfies Record<Meaning, string>).flatMap(([meaning, names]) =>
    names.split(' ').map((name) => [name, meaning as Meaning] as const),
  ),
);

/** Functions of SQLite and DuckDB, which run on this machine. */
const READS_FILE = /^(?:readfile|read_(?:text|blob|csv|json|ndjson|parquet)(?:_auto)?)$/;
const CHANGES = new Set(['insert', 'update', 'delete', 'replace', 'create', 'drop', 'alter', 'truncate']);
/** Programs that hand a file's statements on whole. What `grep` lets through cannot be known. */
const PASSES_ON = new Set(['cat', 'sed', 'envsubst', 'tee', 'tr']);

/** The words of a client's command, without their quotes and without options. */
const wordsIn = (argument: string): string[] =>
  [...argument.matchAll(/'([^']*)'|"([^"]*)"|([^\s;]+)/g)]
    .map(([, single, double, bare]) => single ?? double ?? bare ?? '')
    .filter((word) => word[0] !== '-');

/** One run of a client. */
class Session {
  readonly #running: Running;
  readonly #client: Client;
  readonly #temporary = new TemporaryTables();
  readonly #openFiles = new Set<string>();
  /** A file of seed data repeats one statement many times, and one step stands for them all. */
  readonly #seen = new Set<string>();
  #database: string | undefined;

  constructor(running: Running, client: Client) {
    this.#running = running;
    this.#client = client;
    this.#database = client.isEmbedded ? running.operands[0]?.text : undefined;
  }

  give(sql: Value): void {
    const { builder, context } = this.#running;
    const { text, draft = [] } = sql;
    const files = draft.flatMap((part) => (typeof part === 'object' && 'file' in part ? part.file : []));
    const isMixed = files.length > 0 && files.length < draft.length;
    if (isMixed) {
      this.#readFile(scriptBehind(sql, this.#running, true));
      return;
    }
    this.#read(text);
    if (files.length === 0) files.push(...this.#filesFiltered(sql));
    // The shell has opened these files on this machine, even when the client runs in a container.
    const here = { builder, context: { ...context, scope: { ...context.scope, elsewhere: false } } };
    for (const path of files) this.#readFile(readScriptFile(path, here, true));
    if (files.length === 0 && plainUnknowns(text).trim() === UNKNOWN) builder.step.opaque ??= 'code';
  }

  /** The files at the start of a pipeline such as `sed s/A/B/ reset.sql | psql`. */
  #filesFiltered({ text, from }: Value): string[] {
    if (!hasMark(text) || from.length === 0 || !from.every((program) => PASSES_ON.has(program))) return [];
    const { steps } = this.#running.context.analysis;
    const first = steps.findLast(({ run }) => run?.program === from[0]);
    return (first?.paths ?? []).filter(({ access }) => access === 'read').map(({ real }) => real);
  }

  include(path: string): void {
    if (!isStdin(path)) this.#readFile(readScriptFile(path, this.#running, true));
  }

  #readFile(file: ScriptFile | undefined): void {
    if (!file || this.#openFiles.has(file.path)) return;
    this.#openFiles.add(file.path);
    inScriptFile(file, this.#running, () => this.#read(file.text, file.path));
    this.#openFiles.delete(file.path);
  }

  #read(text: string, file?: string): void {
    const { analysis } = this.#running.context;
    const { dialect } = this.#client;
    analysis.spend('characters', text.length);
    let previous: readonly Token[] = [];
    for (const piece of splitSql(text, dialect).pieces) {
      if (file) analysis.atOffset(text, piece.offset);
      if ('tokens' in piece) {
        previous = piece.tokens;
        this.#add(statementsIn(piece.tokens, dialect), file);
        this.#touchFiles(piece.tokens, file);
      } else if (piece.command === '\\gexec') {
        this.#add(statementsInStrings(previous, dialect), file);
        previous = [];
      } else this.#obey(piece.command, piece.argument, file);
    }
  }

  /** What a file does gets a step of its own, which shows the line. What is typed belongs to the client's step. */
  #builderFor(text: string, file: string | undefined): StepBuilder {
    const { builder, context } = this.#running;
    return file ? context.analysis.open(text, { cwd: builder.cwd, elsewhere: context.scope.elsewhere }) : builder;
  }

  #add(statements: readonly Statement[], file: string | undefined): void {
    const database = /^(?::memory:|file:.*mode=memory|file::memory:|$)/.test(this.#database ?? '')
      ? undefined
      : this.#database?.replace(/^file:|\?.*/g, '');
    const isScratch = this.#client.isEmbedded && (!database || this.#isInTempDir(database));
    for (const found of statements) {
      const statement = isScratch ? { ...found, isTemporary: true } : this.#temporary.mark(found);
      const key = JSON.stringify([file, database, statement]);
      if (this.#seen.has(key)) continue;
      this.#seen.add(key);
      const builder = this.#builderFor(statement.words.join(' '), file);
      builder.step.sql ??= [];
      builder.step.sql.push(statement);
      const changes = database && CHANGES.has(statement.words[0] ?? '');
      if (
        changes &&
        !builder.step.paths.some(({ access, real }) => access === 'write' && real === builder.look(database).real)
      )
        builder.amend(database);
    }
  }

  #isInTempDir(path: string): boolean {
    const { tempDirs, roots, home } = this.#running.context.analysis.world;
    const { real } = this.#running.builder.look(path);
    const holds = (folder: string): boolean => isWithin(real, folder);
    return tempDirs.some(holds) && !roots.some(holds) && !holds(home);
  }

  #touchFiles(tokens: readonly Token[], file: string | undefined): void {
    for (const [at, token] of tokens.entries()) {
      if (token.kind !== 'string') continue;
      const [keyword, last] = [tokens[at - 2], tokens[at - 1]];
      const called = this.#client.isEmbedded && last?.text === '(' ? (keyword?.text ?? '') : '';
      if (READS_FILE.test(called) || (isWord(keyword, 'local') && isWord(last, 'infile')))
        this.#builderFor(token.text, file).read(token.text);
      else if (
        called === 'writefile' ||
        (this.#client.isEmbedded && isWord(tokens[0], 'copy', 'vacuum') && isWord(last, 'to', 'into'))
      )
        this.#builderFor(token.text, file).write(token.text);
    }
  }

  #obey(command: string, argument: string, file: string | undefined): void {
    const meaning = COMMANDS.get(command);
    if (!meaning) return;
    const running = this.#running;
    const words = wordsIn(argument);
    const [first] = words;
    const builder = this.#builderFor(`${command} ${argument}`, file);
    const piped = /^['"]?\|(.*?)['"]?$/.exec(argument)?.[1];
    if (meaning === 'shell' || piped)
      runShellCode(literal(piped ?? argument), running, childContext(running, literal('')));
    else if (first === undefined) return;
    else if (meaning === 'include' || meaning === 'include-beside') {
      const path = meaning === 'include-beside' && file && first[0] !== '/' ? `${posix.dirname(file)}/${first}` : first;
      builder.read(path);
      this.include(path);
    } else if (meaning === 'open') this.#database = first;
    else if (meaning === 'read') builder.read(command === '.import' ? first : (words.at(-1) ?? first));
    else if (meaning === 'write') {
      if (first !== 'stdout' && first[0] !== '(') builder.write(words.at(-1) ?? first);
    } else {
      const [, way, program, quoted, bare] =
        /\b(to|from)\s+(program\s+)?(?:'([^']*)'|([^\s;]+))/i.exec(argument.replace(/^\(.*\)(?=\s*to\s)/i, '')) ?? [];
      const target = quoted ?? bare;
      if (!target || /^p?std(?:in|out)$/i.test(target)) return;
      if (program) runShellCode(literal(target), running, childContext(running, literal('')));
      else if (way?.toLowerCase() === 'to') builder.write(target);
      else builder.read(target);
    }
  }
}

export function databaseClient(running: Running): void {
  const { program, builder, operands, args, values, context } = running;
  const client = CLIENTS.get(program) ?? CLIENTS.get(program.replace(/[\d.]+$/, ''));
  if (!client) return;
  builder.step.sql = [];
  const session = new Session(running, client);
  const valuesOf = (options = ''): string[] => options.split(' ').flatMap((option) => values(option));
  // An option's value has lost the file that it came from, as in `-c "$(cat reset.sql)"`, but its word has not.
  const wordOf = (text: string): Value =>
    args.find((word) => word.draft && plainUnknowns(word.text) === text) ?? literal(text);
  const typed = [...valuesOf(client.sql).map(wordOf), ...operands.slice(client.sqlFrom ?? Infinity)];
  for (const path of valuesOf(client.files)) session.include(path);
  for (const sql of typed) session.give(sql);
  if (context.stdin.text) session.give(context.stdin);
}
