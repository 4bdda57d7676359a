// Reads the part of Starlark that needs no interpreter: calls with named arguments, strings, lists and constants.
import { UserError } from '../../base/errors.ts';
import { NotCarried } from './entry.ts';

type Value = string | Value[];

/** One without a `call` would have to be run to be understood. */
export interface Statement {
  line: number;
  text: string;
  call?: { name: string; args: Record<string, Value> };
}

const TOKEN = /#.*|r?(?:"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\[\s\S]|[^"\\\n])*"|'(?:\\[\s\S]|[^'\\\n])*')|\w+|\n|\S/g;
const MAX_DEPTH = 20;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', '\n': '', '\\': '\\', '"': '"', "'": "'" };

function stringOf(token: string): string | undefined {
  const [, raw, , body] = /^(r?)("""|'''|"|')(.*)\2$/s.exec(token) ?? [];
  return raw ? body : body?.replace(/\\(.)/gs, (written, letter) => ESCAPES[letter] ?? written);
}

/** A statement ends at a line's end outside brackets, unless it opened a block and the next line is indented. */
function split(source: string, file: string): { line: number; tokens: string[] }[] {
  const statements: { line: number; tokens: string[] }[] = [];
  let [line, depth, hasEnded, inBlock] = [1, 0, true, false];
  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    if (token === '\n' && depth === 0) {
      hasEnded = true;
      inBlock ||= statements.at(-1)?.tokens.at(-1) === ':';
    } else if (token !== '\n' && token[0] !== '#') {
      if (hasEnded && (!inBlock || source[index - 1] === '\n')) {
        statements.push({ line, tokens: [] });
        inBlock = false;
      }
      hasEnded = false;
      statements.at(-1)?.tokens.push(token);
      depth += Number(/^[([{]$/.test(token)) - Number(/^[)\]}]$/.test(token));
      if (/^["'“”‘’]$/.test(token))
        throw new UserError(`${file}:${line}: a string needs straight quotes at both ends.`);
      if (depth < 0 || depth > MAX_DEPTH) break;
    }
    line += token.split('\n').length - 1;
  }
  if (depth !== 0) throw new UserError(`${file}:${statements.at(-1)?.line}: the brackets do not pair up.`);
  return statements;
}

function parse(tokens: readonly string[], constants: Map<string, Value>): Statement['call'] {
  let at = 0;
  const take = (token: string): boolean => tokens[at] === token && ++at > 0;
  function fail(): never {
    throw new NotCarried();
  }
  function items<T>(close: string, item: () => T): T[] {
    const all: T[] = [];
    while (!take(close)) {
      all.push(item());
      if (!take(',') && tokens[at] !== close) fail();
    }
    return all;
  }
  function value(): Value {
    if (take('[')) return items(']', value);
    const token = tokens[at++] ?? fail();
    return stringOf(token) ?? constants.get(token) ?? fail();
  }
  function argument(): [string, Value] {
    if (tokens[at + 1] !== '=') return at === 2 ? ['pattern', value()] : fail();
    at += 2;
    return [tokens[at - 2] as string, value()];
  }

  const name = tokens[at++] as string;
  if (take('=')) constants.set(name, value());
  const call = at === 1 && take('(') ? { name, args: Object.fromEntries(items(')', argument)) } : undefined;
  return at === tokens.length && at > 1 ? call : fail();
}

export function readStatements(source: string, file: string): Statement[] {
  const constants = new Map<string, Value>();
  return split(source.replace(/\r\n?/g, '\n'), file).flatMap(({ line, tokens }) => {
    const text = tokens.join(' ');
    try {
      const call = parse(tokens, constants);
      return call ? [{ line, text, call }] : [];
    } catch (error) {
      if (!(error instanceof NotCarried)) throw error;
      // It may have changed any constant that it assigns to or calls a method of.
      for (const [index, token] of tokens.entries())
        if (/^[=.+[]$/.test(tokens[index + 1] ?? '')) constants.delete(token);
      return [{ line, text }];
    }
  });
}
