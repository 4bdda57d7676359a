// Strings, here-strings, variables and the unquoted words of a command. PowerShell takes curly quotes for plain ones.
import { parseStatements } from './parse-statements.ts';
import type { Scanner } from './scanner.ts';
import type { Node } from './syntax.ts';

export const VARIABLE = /\$(?:\{[^}\n]+\}|[\p{L}\d_]+(?::[\p{L}\d_]+)?|[$?^])/uy;
export const STRING_START = /['‘’"“”„]|@['"]/y;
export const WORD_END = /[\s;|&(){},]|`\n|$/y;
const ESCAPES: Readonly<Record<string, string>> = {
  n: '\n',
  t: '\t',
  r: '\r',
  0: '',
  a: '',
  b: '',
  e: '',
  f: '',
  v: '',
};

export const text = (value: string): Node => ({ type: 'text', text: value });

export function variableName(written: string): string {
  const name = written[1] === '{' ? written.slice(2, -1) : written.slice(1);
  return /^env:/i.test(name)
    ? `env:${name.slice(4)}`
    : name.toLowerCase().replace(/^(?:local|private|using|variable):/, '');
}

/** One escape, variable, subexpression or run of plain characters. */
function piece(scanner: Scanner, plain: RegExp): Node {
  const escaped = scanner.take(/`(?:u\{[\da-f]{1,5}\}|.)/isy)?.slice(1);
  if (escaped && escaped.length > 1) return text(String.fromCodePoint(Number.parseInt(escaped.slice(2), 16)));
  if (escaped) return text(ESCAPES[escaped] ?? escaped);
  if (scanner.take('$(')) return { type: 'group', body: parseStatements(scanner, ')') };
  const variable = scanner.take(VARIABLE);
  if (variable) return { type: 'variable', name: variableName(variable) };
  return text(scanner.take(plain) ?? scanner.expect(/./sy));
}

const template = (parts: Node[]): Node =>
  parts.every((part) => part.type === 'text')
    ? text(parts.map((part) => part.text).join(''))
    : { type: 'template', parts };

export function parseString(scanner: Scanner): Node {
  const parts: Node[] = [];
  if (scanner.take(/@'[^\S\n]*(?=\n)/y)) {
    const body = scanner.expect(/[\s\S]*?(?:\n'@|$)/y);
    return body.endsWith("\n'@") ? text(body.slice(1, -3)) : scanner.fail();
  }
  if (scanner.take(/@"[^\S\n]*\n/y)) {
    while (!scanner.take(/\n"@|(?<=\n)"@/y)) parts.push(piece(scanner, /[^`$\n]+/y));
  } else if (scanner.take(/['‘’]/y)) {
    do parts.push(text(scanner.expect(/[^'‘’]*['‘’]/y).slice(0, -1)));
    while (scanner.take(/['‘’]/y) && parts.push(text("'")));
  } else {
    scanner.expect(/["“”„]/y);
    while (!scanner.take(/["“”„](?!["“”„])/y))
      parts.push(scanner.take(/["“”„]{2}/y) ? text('"') : piece(scanner, /[^`$"“”„]+/y));
  }
  return template(parts);
}

/** An unquoted word, which may hold variables and quoted parts: `--out="$dir"\a`. */
export function parseWord(scanner: Scanner): Node {
  const parts: Node[] = [];
  while (!scanner.sees(WORD_END))
    parts.push(scanner.sees(/['‘’"“”„]/y) ? parseString(scanner) : piece(scanner, /[^\s;|&(){},`$'‘’"“”„]+/y));
  return parts.length > 0 ? template(parts) : scanner.fail();
}
