import { parseBlock, parseStatement, parseStatements } from './parse-statements.ts';
import { parseString, STRING_START, text, VARIABLE, variableName } from './parse-strings.ts';
import type { Scanner } from './scanner.ts';
import type { Node } from './syntax.ts';

export const NUMBER = /(?:0x[\da-f]+|(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?)[ld]?(?:[kmgtp]b)?/iy;

/** From the loosest to the tightest. */
const OPERATORS = [
  /-(?:and|or|xor)\b/iy,
  /-b(?:and|or|xor)\b/iy,
  /-(?:[ci]?(?:eq|ne|g[et]|l[et]|(?:not)?(?:like|match|contains|in)|replace|split)|join|is(?:not)?|as|sh[lr])(?![a-z])|\?\?(?!=)/iy,
  /\+(?![=+])|-(?![=a-z-])/iy,
  /[*/%](?![=>])/y,
  /-f(?![a-z])/iy,
  /\.\./y,
];

/** Skips what stands between brackets, and returns it. */
export function skipBrackets(scanner: Scanner, open: string, close: string): string {
  const start = scanner.at;
  scanner.expect(open);
  for (let depth = 1; depth > 0; ) {
    if (scanner.blanks().sees(STRING_START)) parseString(scanner);
    else {
      const character = scanner.expect(/./sy);
      depth += character === open ? 1 : character === close ? -1 : 0;
    }
  }
  return scanner.source.slice(start + 1, scanner.at - 1);
}

export const typeName = (written: string): string =>
  written
    .trim()
    .toLowerCase()
    .replace(/^system\./, '');

function parseTable(scanner: Scanner): Node {
  const entries: [Node, Node][] = [];
  for (;;) {
    while (scanner.lines().take(';'));
    if (scanner.take('}')) return { type: 'table', entries };
    const word = scanner.take(/[\p{L}_][\p{L}\d_.-]*/uy);
    const key = word ? text(word) : parseUnary(scanner);
    scanner.blanks().expect('=');
    entries.push([key, scanner.nested(() => parseStatement(scanner.lines()))]);
  }
}

function parseValue(scanner: Scanner): Node {
  if (scanner.sees(STRING_START)) return parseString(scanner);
  const opening = scanner.take(/[$@]?\(/y);
  if (opening) return { type: 'group', body: parseStatements(scanner, ')'), isArray: opening === '@(' };
  if (scanner.take('@{')) return parseTable(scanner);
  if (scanner.next === '{') return parseBlock(scanner);
  if (scanner.next === '[') return { type: 'type', name: typeName(skipBrackets(scanner, '[', ']')) };
  const number = scanner.take(NUMBER);
  return number ? { type: 'number', text: number } : { type: 'variable', name: variableName(scanner.expect(VARIABLE)) };
}

function parseCallArguments(scanner: Scanner): Node[] | undefined {
  if (scanner.next === '{') return [parseBlock(scanner)];
  if (!scanner.take('(')) return undefined;
  const args: Node[] = [];
  while (!scanner.lines().take(')')) {
    if (args.length > 0) scanner.expect(',');
    args.push(scanner.nested(() => parseExpression(scanner.lines(), false)));
  }
  return args;
}

/** A value with its members, calls and indexes. */
export function parsePrimary(scanner: Scanner): Node {
  const pos = scanner.at;
  let target = parseValue(scanner);
  for (;;) {
    if (scanner.take(/(?:\??\.|::)(?:[^\S\n]*\n\s*)?(?=[\p{L}_$'"(])/uy)) {
      const word = scanner.take(/[\p{L}\d_]+/uy);
      const name = word ? text(word) : parseValue(scanner);
      target = { type: 'member', target, name, args: parseCallArguments(scanner), pos, end: scanner.at };
    } else if (target.type !== 'type' && scanner.take(/\??\[/y)) {
      target = { type: 'index', target, index: scanner.nested(() => parseExpression(scanner.lines())) };
      scanner.lines().expect(']');
    } else return target;
  }
}

function parseUnary(scanner: Scanner): Node {
  const operator = scanner.take(/-(?:b?not|join|split)\b|\+\+|--|[-+!,]/iy)?.toLowerCase();
  if (operator) return { type: 'unary', operator, operand: scanner.nested(() => parseUnary(scanner.lines())) };
  const operand = parsePrimary(scanner);
  if (operand.type === 'type' && scanner.blanks().sees(/[$@(['"{\d!]|-\d/y))
    return { type: 'cast', name: operand.name, operand: scanner.nested(() => parseUnary(scanner)) };
  const after = scanner.blanks().take(/\+\+|--/y);
  return after ? { type: 'unary', operator: after, operand } : operand;
}

function parseLevel(scanner: Scanner, level: number, takesCommas: boolean): Node {
  const pattern = OPERATORS[level];
  if (!pattern) {
    const items = [parseUnary(scanner)];
    while (takesCommas && scanner.blanks().take(',')) items.push(parseUnary(scanner.lines()));
    return items.length > 1 ? { type: 'list', items } : (items[0] as Node);
  }
  const first = parseLevel(scanner, level + 1, takesCommas);
  const rest: [string, Node][] = [];
  for (let operator = scanner.blanks().take(pattern); operator; operator = scanner.blanks().take(pattern))
    rest.push([operator.toLowerCase(), parseLevel(scanner.lines(), level + 1, takesCommas)]);
  return rest.length > 0 ? { type: 'binary', first, rest } : first;
}

/** Between a method's brackets, a comma ends the expression and makes no list. */
export function parseExpression(scanner: Scanner, takesCommas = true): Node {
  const test = parseLevel(scanner, 0, takesCommas);
  const operator = scanner.blanks().take(/(?:[-+*/%]|\?\?)?=/y);
  if (operator)
    return { type: 'assignment', target: test, operator, value: scanner.nested(() => parseStatement(scanner.lines())) };
  if (!scanner.take('?')) return test;
  const branch = (): Node[] => [scanner.nested(() => parseExpression(scanner.lines(), takesCommas))];
  const body = branch();
  scanner.lines().expect(':');
  return {
    type: 'if',
    clauses: [
      { test, body },
      { test: undefined, body: branch() },
    ],
  };
}
