// PowerShell is parsed by hand: tree-sitter's grammar loses commands such as `git checkout -- a`, and its WebAssembly
// alone takes the relay past its memory limit. A test compares this parser with PowerShell's own.
import { parseChain, parseOperand } from './parse-commands.ts';
import { parseExpression, skipBrackets, typeName } from './parse-expressions.ts';
import { VARIABLE, variableName } from './parse-strings.ts';
import { ParseError, Scanner } from './scanner.ts';
import type { Block, Clause, Node, Parameter } from './syntax.ts';

const KEYWORD =
  /(?:if|while|for|foreach(?!-)|switch)(?=\s*[(-])(?!-)|(?:do|try)(?=\s*\{)|(?:function|filter|class|enum|using|trap)(?=[\s{])|(?:return|exit|throw|break|continue)(?=[\s;(){}]|$)/iy;
const STATEMENT_END = /[\n;)}&]|$/y;

function parseBody(scanner: Scanner): Node[] {
  scanner.lines().expect('{');
  return parseStatements(scanner, '}');
}

function parseCondition(scanner: Scanner): Node {
  scanner.lines().expect('(');
  return { type: 'group', body: parseStatements(scanner, ')') };
}

function parseIf(scanner: Scanner): Node {
  const clauses: Clause[] = [];
  do clauses.push({ test: parseCondition(scanner), body: parseBody(scanner) });
  while (scanner.takeLater(/elseif\b/iy));
  if (scanner.takeLater(/else(?=\s*[{#])/iy)) clauses.push({ test: undefined, body: parseBody(scanner) });
  return { type: 'if', clauses };
}

function parseSwitch(scanner: Scanner): Node {
  let mode = '';
  while (scanner.lines().next === '-') mode += scanner.expect(/-\w+/y).toLowerCase();
  const subject: Node = mode.includes('-f')
    ? {
        type: 'command',
        isSourced: false,
        name: { type: 'text', text: 'Get-Content' },
        pos: scanner.at,
        args: [{ value: parseOperand(scanner) }],
        end: scanner.at,
      }
    : parseCondition(scanner);
  const clauses: Clause[] = [];
  scanner.lines().expect('{');
  for (;;) {
    while (scanner.lines().take(';'));
    if (scanner.take('}')) return { type: 'switch', subject, mode, clauses };
    const test = scanner.take(/default(?=[\s{])/iy) ? undefined : parseOperand(scanner);
    clauses.push({ test, body: parseBody(scanner) });
  }
}

function parseForeach(scanner: Scanner): Node {
  scanner.lines().expect('(');
  const name = variableName(scanner.lines().expect(VARIABLE));
  scanner.lines().expect(/in\b/iy);
  return {
    type: 'foreach',
    name,
    items: { type: 'group', body: parseStatements(scanner, ')') },
    body: parseBody(scanner),
  };
}

function parseTry(scanner: Scanner): Node {
  const body = parseBody(scanner);
  const handlers: Node[][] = [];
  while (scanner.takeLater(/catch\b[\s\w.,[\]]*/iy)) handlers.push(parseBody(scanner));
  return { type: 'try', body, handlers, last: scanner.takeLater(/finally\b/iy) ? parseBody(scanner) : [] };
}

/** After the opening bracket. */
function parseParameters(scanner: Scanner): Parameter[] {
  const parameters: Parameter[] = [];
  while (!scanner.lines().take(')')) {
    if (parameters.length > 0) scanner.expect(',');
    const types: string[] = [];
    while (scanner.lines().next === '[') types.push(typeName(skipBrackets(scanner, '[', ']')));
    const name = variableName(scanner.expect(VARIABLE));
    const initial = scanner.lines().take('=') ? parseExpression(scanner.lines(), false) : undefined;
    parameters.push({ name, isSwitch: types.includes('switch'), initial });
  }
  return parameters;
}

function parseFunction(scanner: Scanner, isFilter: boolean): Node {
  const name = scanner
    .lines()
    .expect(/[^\s({]+/y)
    .toLowerCase()
    .replace(/^\w+:/, '');
  const parameters = scanner.lines().take('(') ? parseParameters(scanner) : [];
  const block = parseBlock(scanner.lines());
  block.parameters.push(...parameters);
  if (isFilter) for (const part of block.parts) part.name = 'process';
  return { type: 'function', name, block };
}

function parseKeyword(keyword: string, pos: number, scanner: Scanner): Node {
  switch (keyword) {
    case 'if':
      return parseIf(scanner);
    case 'switch':
      return parseSwitch(scanner);
    case 'foreach':
      return parseForeach(scanner);
    case 'for':
    case 'while': {
      const head = parseCondition(scanner);
      return { type: 'loop', start: [head], body: parseBody(scanner) };
    }
    case 'do': {
      const body = parseBody(scanner);
      scanner.lines().expect(/while|until/iy);
      return { type: 'loop', start: [], body: [...body, parseCondition(scanner)] };
    }
    case 'try':
      return parseTry(scanner);
    case 'trap':
      scanner.take(/[\s\w.[\]]*/y);
      return { type: 'try', body: [], handlers: [parseBody(scanner)], last: [] };
    case 'function':
    case 'filter':
      return parseFunction(scanner, keyword === 'filter');
    case 'class':
    case 'enum':
      scanner.expect(/[^{]*/y);
      skipBrackets(scanner, '{', '}');
      return keyword === 'enum' ? { type: 'group', body: [] } : { type: 'unread', cause: 'code', pos, end: scanner.at };
    case 'using':
      return /^\s*namespace/i.test(scanner.expect(/[^\n;]*/y))
        ? { type: 'group', body: [] }
        : { type: 'unread', cause: 'code', pos, end: scanner.at };
    case 'break':
    case 'continue':
      scanner.blanks().take(/[\w$]+/y);
      return { type: 'group', body: [] };
    default:
      return { type: 'leave', keyword, value: scanner.blanks().sees(STATEMENT_END) ? undefined : parseChain(scanner) };
  }
}

export function parseStatement(scanner: Scanner): Node {
  scanner.take(/:\w+\s+/y);
  const pos = scanner.at;
  const keyword = scanner.take(KEYWORD)?.toLowerCase();
  return keyword ? parseKeyword(keyword, pos, scanner) : parseChain(scanner);
}

/** At the top of a script, a statement that does not parse is noted, and the next line or `;` starts afresh. */
function parseOrSkip(scanner: Scanner): Node {
  const pos = scanner.at;
  try {
    return parseStatement(scanner);
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    scanner.at = Math.max(scanner.at, pos + 1);
    scanner.take(/[^\n;]*/y);
    return { type: 'unread', cause: 'syntax', pos, end: scanner.at };
  }
}

/** Reads up to and including the closing bracket, or to the end of the script if that is `''`. */
export function parseStatements(scanner: Scanner, closing: string): Node[] {
  return scanner.nested(() => {
    const body: Node[] = [];
    for (;;) {
      while (scanner.lines().take(';'));
      if (scanner.next === closing) break;
      const pos = scanner.at;
      const statement = closing ? parseStatement(scanner) : parseOrSkip(scanner);
      body.push(statement);
      const isEnded = scanner.blanks().take(/&(?!&)/y) || scanner.sees(STATEMENT_END) || scanner.source[pos] === '[';
      if (!isEnded && statement.type === 'pipeline' && !/\}\s*$/.test(scanner.source.slice(pos, scanner.at)))
        body.push({ type: 'unread', cause: 'syntax', pos, end: scanner.at });
    }
    scanner.take(closing);
    return body;
  });
}

/** A script or block may begin with attributes and `param(...)`. */
function parseHead(scanner: Scanner): Parameter[] {
  const { at } = scanner;
  try {
    while (scanner.lines().take(/using\s+namespace[^\n;]*/iy));
    while (scanner.lines().next === '[') skipBrackets(scanner, '[', ']');
    if (scanner.take(/param\s*\(/iy)) return parseParameters(scanner);
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
  }
  scanner.at = at;
  return [];
}

function parseContents(scanner: Scanner, closing: string): Block {
  const pos = scanner.at;
  const parameters = scanner.nested(() => parseHead(scanner));
  const parts: Block['parts'] = [];
  const PART = /(?:begin|process|end|clean|dynamicparam)(?=\s*\{)/iy;
  for (let name = scanner.takeLater(PART); name; name = scanner.takeLater(PART))
    parts.push({ name: name.toLowerCase(), body: parseBody(scanner) });
  parts.push({ name: 'end', body: parseStatements(scanner, closing) });
  return { type: 'block', parameters, parts, pos, end: scanner.at - closing.length };
}

export function parseBlock(scanner: Scanner): Block {
  scanner.expect('{');
  return parseContents(scanner, '}');
}

export function parsePowerShell(source: string): Block {
  try {
    return parseContents(new Scanner(source), '');
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    const span = { pos: 0, end: source.length };
    const body: Node[] = [{ type: 'unread', cause: 'syntax', ...span }];
    return { type: 'block', parameters: [], parts: [{ name: 'end', body }], ...span };
  }
}
