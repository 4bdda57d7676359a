// Splits SQL into statements and a client's own commands. Strings and comments never start a statement.
import { hasMark } from '../value.ts';

export type Dialect = 'postgres' | 'mysql' | 'sqlite' | 'mssql';

export interface Token {
  kind: 'word' | 'name' | 'string' | 'sign';
  /** A word is in lower case. A quoted name and a string are without their quotes. */
  text: string;
}

/** A statement for the server, or a line for the client such as `\i seed.sql`. */
export type Piece = { offset: number } & ({ tokens: Token[] } | { command: string; argument: string });

/** Unknown values are control characters, which count as letters here. */
const WORD = /[^\s!-"%-/:-?[-^`{-~#$][^\s!-"%-/:-?[-^`{-~#]*/y;
const TEMPORARY_NAME = /#+\w+/y;
const DOLLAR_QUOTE = /\$(?:[A-Za-z_]\w*)?\$/y;
const ROUTINES = new Set(['trigger', 'procedure', 'proc', 'function', 'event']);

/** psql takes its commands in the middle of a statement too. The other clients take theirs only before one. */
const CLIENT_COMMANDS: Record<Dialect, RegExp> = {
  postgres: /(\\(?:!|copy\b))([^\n]*)|(\\[a-z]+)([^\n\\]*)(?:\\\\)?/iy,
  mysql: /(\\[.!T]|(?:system|delimiter)\b)([^\n]*)|((?:source|tee|use)\b)([^\n;]*)/iy,
  sqlite: /(\.[a-z]+)([^\n]*)/iy,
  mssql: /(:?!!|:[a-z]+)([^\n]*)/iy,
};

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function endOf(text: string, closer: string, from: number): number {
  const found = text.indexOf(closer, from);
  return found < 0 ? text.length : found + closer.length;
}

/** The index of the closing quote, or the text's length if there is none. */
function closingQuote(text: string, start: number, quote: string, hasEscapes: boolean): number {
  for (let at = start + 1; at < text.length; at++) {
    if (hasEscapes && text[at] === '\\') at++;
    else if (text[at] === quote && text[++at] !== quote) return at - 1;
  }
  return text.length;
}

function endOfNestedComment(text: string, start: number): number {
  const edge = /\/\*|\*\//g;
  edge.lastIndex = start + 2;
  for (let depth = 1, found = edge.exec(text); found; found = edge.exec(text)) {
    depth += found[0] === '/*' ? 1 : -1;
    if (depth === 0) return edge.lastIndex;
  }
  return text.length;
}

/** Where the comment that starts here ends, if one does. */
function endOfComment(text: string, at: number, dialect: Dialect): number | undefined {
  const isMysql = dialect === 'mysql';
  if (text.startsWith('--', at) && !(isMysql && /\S/.test(text[at + 2] ?? ''))) return endOf(text, '\n', at);
  if (isMysql && text[at] === '#') return endOf(text, '\n', at);
  if (isMysql && text.startsWith('*/', at)) return at + 2;
  if (!text.startsWith('/*', at)) return undefined;
  // MySQL runs what is inside `/*!40000 ... */`, and its dumps use that.
  const versioned = isMysql && matchAt(/\/\*M?!\d*/y, text, at);
  if (versioned) return at + versioned[0].length;
  return isMysql || dialect === 'sqlite' ? endOf(text, '*/', at + 2) : endOfNestedComment(text, at);
}

/** The token that starts here, and where it ends. That is past the text's end if a quote is left open. */
function tokenAt(text: string, at: number, dialect: Dialect): [Token, number] {
  const first = text[at] as string;
  const isEscaped = dialect === 'postgres' && (first === 'e' || first === 'E') && text[at + 1] === "'";
  const start = isEscaped ? at + 1 : at;
  const isBracket = first === '[' && (dialect === 'sqlite' || dialect === 'mssql');
  if (isEscaped || isBracket || '\'"`'.includes(first)) {
    const quote = isBracket ? ']' : (text[start] as string);
    const end = closingQuote(text, start, quote, isEscaped || (dialect === 'mysql' && quote !== '`'));
    const inner = text.slice(start + 1, end).replaceAll(quote + quote, quote);
    const isString = quote === "'" || (quote === '"' && dialect === 'mysql');
    return [{ kind: isString ? 'string' : 'name', text: inner }, end + 1];
  }
  const tag = first === '$' && dialect !== 'mysql' && matchAt(DOLLAR_QUOTE, text, at)?.[0];
  if (tag) {
    const end = endOf(text, tag, at + tag.length);
    return [{ kind: 'string', text: text.slice(at + tag.length, end - tag.length) }, end];
  }
  const word = matchAt(first === '#' ? TEMPORARY_NAME : WORD, text, at)?.[0];
  return word
    ? [{ kind: 'word', text: word.toLowerCase() }, at + word.length]
    : [{ kind: 'sign', text: first }, at + 1];
}

export const isWord = (token: Token | undefined, ...words: string[]): boolean =>
  token?.kind === 'word' && words.includes(token.text);

export const definesRoutine = (tokens: readonly Token[]): boolean =>
  isWord(tokens[0], 'create', 'alter') &&
  !isWord(tokens[1], 'table') &&
  tokens.slice(1, 10).some(({ kind, text }) => kind === 'word' && ROUTINES.has(text));

const takesRowsFromStdin = (tokens: readonly Token[]): boolean =>
  isWord(tokens[0], 'copy') && tokens.some((token, at) => isWord(token, 'from') && isWord(tokens[at + 1], 'stdin'));

const isAloneOnLine = (text: string, start: number, end: number): boolean =>
  matchAt(/(?<=(?:^|\n)[ \t]*)/y, text, start) !== null && matchAt(/[ \t\d]*(?:\r?\n|$)/y, text, end) !== null;

export function splitSql(text: string, dialect: Dialect): { pieces: Piece[]; hasOpenQuote: boolean } {
  const pieces: Piece[] = [];
  let tokens: Token[] = [];
  let [at, offset] = [0, 0];
  let delimiter = ';';
  // The body of a trigger or a procedure has semicolons of its own, and is only stored.
  let isInBody = false;

  function finish(): void {
    if (tokens.length > 0) pieces.push({ offset, tokens });
    if (takesRowsFromStdin(tokens)) at = endOf(text, '\n\\.', at);
    tokens = [];
    isInBody = false;
  }

  function takeClientCommand(): boolean {
    const mayStart = dialect === 'postgres' ? text[at] === '\\' : tokens.length === 0;
    const found = mayStart && matchAt(CLIENT_COMMANDS[dialect], text, at);
    if (!found) return false;
    const command = (found[1] ?? found[3] ?? '').toLowerCase();
    const argument = (found[2] ?? found[4] ?? '').trim();
    if (command.startsWith('\\g')) finish();
    if (command === 'delimiter') delimiter = argument || ';';
    pieces.push({ offset: at, command, argument });
    at += found[0].length;
    return true;
  }

  while (at < text.length) {
    // What is not known before a statement must not hide the statement.
    const isBlank = /\s/.test(text[at] as string) || (tokens.length === 0 && hasMark(text[at] as string));
    const skipped = isBlank ? at + 1 : endOfComment(text, at, dialect);
    if (skipped !== undefined) at = skipped;
    else if (text.startsWith(delimiter, at) && (delimiter !== ';' || !isInBody || isWord(tokens.at(-1), 'end'))) {
      at += delimiter.length;
      finish();
    } else if (dialect === 'mysql' && matchAt(/\\g/iy, text, at)) {
      at += 2;
      finish();
    } else if (!takeClientCommand()) {
      const start = at;
      const [token, end] = tokenAt(text, at, dialect);
      // A word may run into a delimiter such as `$$`.
      const cut = token.kind === 'word' && delimiter !== ';' ? token.text.indexOf(delimiter) : -1;
      at = cut > 0 ? start + cut : end;
      if (tokens.length === 0) offset = start;
      if (dialect === 'mssql' && isWord(token, 'go') && isAloneOnLine(text, start, end)) finish();
      else tokens.push(token);
      isInBody ||= isWord(token, 'begin') && definesRoutine(tokens);
    }
  }
  const hasOpenQuote = at > text.length;
  finish();
  return { pieces, hasOpenQuote };
}

/** For a server whose kind is not known: quotes that only close by MySQL's rules mean MySQL. */
export function dialectOf(text: string): Dialect {
  const isOpen = (dialect: Dialect): boolean => splitSql(text, dialect).hasOpenQuote;
  const escapesQuotes = text.includes("\\'") && (/\\'\w/.test(text) || isOpen('postgres')) && !isOpen('mysql');
  return escapesQuotes || /^[ \t]*#\s|\/\*!\d/m.test(text) ? 'mysql' : 'postgres';
}
