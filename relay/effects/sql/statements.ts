// What a piece of SQL carries out: its own statement, and those that it runs inside it.
import { hasMark } from '../value.ts';
import { type Dialect, definesRoutine, dialectOf, isWord, splitSql, type Token } from './split.ts';

export interface Statement {
  /** Its leading keywords and names, in lower case. They stop before any value. */
  words: string[];
  /** A DELETE or an UPDATE that nothing limits. */
  isOnAllRows: boolean;
  /** It is on a temporary table, or on a database in memory or in the temp dir. */
  isTemporary: boolean;
}

const MOST_WORDS = 32;
const MOST_NESTING = 8;
const isSign = (token: Token | undefined, sign: string): boolean => token?.kind === 'sign' && token.text === sign;

/** Joins `schema.table` into one word, and stops at anything but a name or a comma. */
function leadingWords(tokens: readonly Token[]): string[] {
  const words: string[] = [];
  for (const [at, token] of tokens.entries()) {
    if (isSign(token, '.') || isSign(token, ',')) continue;
    if (token.kind === 'sign' || token.kind === 'string' || isWord(token, 'where', 'values', 'password')) break;
    words.push(`${isSign(tokens[at - 1], '.') ? `${words.pop()}.` : ''}${token.text.toLowerCase()}`);
  }
  return words;
}

/** The tokens outside any brackets, up to the bracket that closes the statement itself. */
function outermost(tokens: readonly Token[], start: number): Token[] {
  const kept: Token[] = [];
  for (let at = start, depth = 0; at < tokens.length && depth >= 0; at++) {
    const token = tokens[at] as Token;
    if (isSign(token, ')')) depth--;
    else if (depth === 0) kept.push(token);
    if (isSign(token, '(')) depth++;
  }
  return kept;
}

const ALWAYS_TRUE = /^(?:true|1|(\d+) = \1)$| or (?:true|(\d+) = \2)$/;

function isUnlimited(tokens: readonly Token[]): boolean {
  const returning = tokens.findIndex((token) => isWord(token, 'returning'));
  const clauses = returning < 0 ? tokens : tokens.slice(0, returning);
  if (clauses.some((token) => isWord(token, 'limit', 'top', 'join'))) return false;
  // A value that is not known, after the table's name, may be the condition.
  if (
    clauses
      .slice(3)
      .some(
        ({ kind, text }, at) =>
          kind === 'word' && hasMark(text) && isWord(clauses[0], 'delete') && !isSign(clauses[at + 2], '.'),
      )
  )
    return false;
  const where = clauses.findIndex((token) => isWord(token, 'where'));
  const condition = clauses.slice(where + 1).map(({ kind, text }) => (kind === 'string' ? "''" : text));
  return where < 0 || ALWAYS_TRUE.test(condition.join(' '));
}

const NOT_A_TABLE = new Set(
  'table from if not exists only cascade restrict restart identity temp temporary local global or replace'.split(' '),
);

function statementAt(all: readonly Token[], start: number): Statement {
  const tokens = outermost(all, start);
  const words = leadingWords(tokens);
  return {
    words: words.slice(0, MOST_WORDS),
    isOnAllRows: isWord(tokens[0], 'delete', 'update') && isUnlimited(tokens),
    isTemporary: false,
  };
}

/** Transact-SQL needs no semicolons, and a block puts statements after its own keywords. */
function startsWithin(tokens: readonly Token[], at: number): boolean {
  const [before, token, after] = [tokens[at - 1], tokens[at], tokens[at + 1]];
  if (isWord(token, 'drop')) return isWord(after, 'table', 'database', 'schema', 'owned');
  if (isWord(token, 'truncate')) return after !== undefined && after.kind !== 'sign' && after.kind !== 'string';
  if (isWord(before, 'on', 'for', 'do', 'key', 'then') && isWord(token, 'update')) return false;
  return isWord(token, 'update')
    ? isSign(before, '(') || isSign(before, ')')
    : isWord(token, 'delete') && isWord(after, 'from');
}

const BLOCKS = [
  'with',
  'begin',
  'if',
  'elsif',
  'else',
  'for',
  'foreach',
  'while',
  'loop',
  'declare',
  'prepare',
  'use',
  'set',
];

/** The statements in a string that is run, as by DO, EXECUTE or psql's `\gexec`. */
export function statementsInStrings(tokens: readonly Token[], dialect: Dialect, depth = 0): Statement[] {
  if (depth > MOST_NESTING) return [];
  return tokens
    .filter(({ kind }) => kind === 'string')
    .flatMap(({ text }) => splitSql(text, dialect).pieces)
    .flatMap((piece) => ('tokens' in piece ? statementsIn(piece.tokens, dialect, depth + 1) : []));
}

export function statementsIn(tokens: readonly Token[], dialect: Dialect, depth = 0): Statement[] {
  const [first] = tokens;
  const found = [statementAt(tokens, 0)];
  if (definesRoutine(tokens) || isWord(first, 'grant', 'revoke', 'deny')) return found;
  if (isWord(first, 'do')) return [...found, ...statementsInStrings(tokens, dialect, depth)];
  // EXPLAIN only plans its statement, unless it is told to measure it.
  const isMeasured = isWord(first, 'explain') && tokens.slice(1, 8).some((one) => isWord(one, 'analyze', 'analyse'));
  const hasInner = dialect === 'mssql' || isMeasured || isWord(first, ...BLOCKS);
  const isExecute = (token: Token | undefined): boolean => isWord(token, 'execute', 'exec', 'prepare');
  if (!hasInner && !isExecute(first)) return found;
  const starts = hasInner ? [...tokens.keys()].filter((at) => at > 0 && startsWithin(tokens, at)) : [];
  // Each ends where the next starts, so that one statement's WHERE does not limit another.
  const inner = starts.map((start, index) => statementAt(tokens.slice(start, starts[index + 1]), 0));
  const execute = tokens.findIndex(isExecute);
  const code = execute < 0 ? undefined : tokens.slice(execute, execute + 5).find(({ kind }) => kind === 'string');
  // In `EXECUTE name('text')` the text is only a parameter.
  const isParameter = tokens[execute + 1]?.kind === 'word' && isSign(tokens[execute + 2], '(');
  const runs = code && (!isParameter || isWord(tokens[execute + 1], 'format')) ? [code] : [];
  return [...found, ...inner, ...statementsInStrings(runs, dialect, depth)];
}

/** Follows one session's temporary tables, so that dropping one is told from dropping data. */
export class TemporaryTables {
  readonly #names = new Set<string>();

  mark(statement: Statement): Statement {
    const { words } = statement;
    const tables = words.slice(1).filter((word) => !NOT_A_TABLE.has(word));
    const saysSo = words.slice(1, 4).some((word, at) => /^temp(?:orary)?$/.test(word) && words[at + 2] === 'table');
    if (saysSo && words[0] === 'create' && tables[0]) this.#names.add(tables[0]);
    const isTemporary = (name: string): boolean => this.#names.has(name) || /^(?:#|pg_temp\.|tempdb\.\.?#)/.test(name);
    const areTemporary = words.length < MOST_WORDS && tables.length > 0 && tables.every(isTemporary);
    // Once it is gone, its name means the lasting table that it hid.
    if (words[0] === 'drop') for (const table of tables) this.#names.delete(table);
    return saysSo || areTemporary ? { ...statement, isTemporary: true } : statement;
  }
}

/** The statements of SQL that goes straight to a server, with no client to take commands of its own. */
export function statementsOf(text: string): Statement[] {
  const dialect = dialectOf(text);
  const temporary = new TemporaryTables();
  return splitSql(text, dialect)
    .pieces.flatMap((piece) => ('tokens' in piece ? statementsIn(piece.tokens, dialect) : []))
    .map((statement) => temporary.mark(statement));
}
