// The expressions of a justfile: strings, variables, backticks, functions, `+`, `/` and `if`.
import { UNKNOWN } from '../../../base/unknown.ts';
import { LimitError } from '../../limits.ts';
import { hasMark } from '../../value.ts';

export const STRING = /'''[\s\S]*?'''|"""[\s\S]*?"""|```[\s\S]*?```|'[^']*'|"(?:\\[\s\S]|[^"\\])*"|`[^`]*`/.source;
const TOKEN = new RegExp(`#.*|[xf]?(?:${STRING})|[A-Za-z_][\\w-]*|:=|[=!][=~]|&&|\\|\\||[^\\s\\\\]`, 'g');
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '', '\n': '' };
const DEEPEST = 64;

export const tokensOf = (text: string): string[] => (text.match(TOKEN) ?? []).filter((token) => token[0] !== '#');

export interface Names {
  variable(name: string): string;
  call(name: string, args: readonly string[]): string;
  backtick(code: string): string;
}

/** It is put off, since a backtick in the branch that is not taken never runs. */
export type Expression = (names: Names) => string;

export function stringValue(token: string): string {
  const [, quote = '', body = ''] = /^[xf]?('''|"""|```|.)(.*)\1$/s.exec(token) ?? [];
  return quote[0] === '"' ? body.replace(/\\(.)/gs, (_, escaped: string) => ESCAPES[escaped] ?? escaped) : body;
}

const OPERATORS: Readonly<Record<string, (left: string, right: () => string) => string>> = {
  '+': (left, right) => left + right(),
  '/': (left, right) => `${left}/${right()}`,
  '||': (left, right) => left || right(),
  '&&': (left, right) => left && right(),
};

export class Parser {
  readonly #tokens: readonly string[];
  #at = 0;
  #depth = 0;

  constructor(tokens: readonly string[]) {
    this.#tokens = tokens;
  }

  get next(): string | undefined {
    return this.#tokens[this.#at];
  }

  take(): string {
    return this.#tokens[this.#at++] ?? '';
  }

  accept(token: string): boolean {
    return this.next === token && this.take() === token;
  }

  /** Expressions up to a closing bracket, with or without commas. */
  list(closer: string): Expression[] {
    const items: Expression[] = [];
    while (this.next !== undefined && !this.accept(closer)) if (!this.accept(',')) items.push(this.expression());
    return items;
  }

  expression(): Expression {
    if (++this.#depth > DEEPEST) throw new LimitError('An expression is too deep.');
    const left = this.accept('if') ? this.#conditional() : this.next === '/' ? () => '' : this.value();
    const operator = Object.hasOwn(OPERATORS, this.next ?? '') ? OPERATORS[this.take()] : undefined;
    const right = operator && this.expression();
    this.#depth--;
    return operator && right ? (names) => operator(left(names), () => right(names)) : left;
  }

  value(): Expression {
    const token = this.take();
    if (token === '(') return this.list(')')[0] ?? (() => '');
    if (token[0] === '`') return (names) => names.backtick(stringValue(token));
    if (/^[xf]?['"]/.test(token)) return () => stringValue(token);
    if (!this.accept('(')) return (names) => names.variable(token);
    const args = this.list(')');
    return (names) =>
      names.call(
        token,
        args.map((argument) => argument(names)),
      );
  }

  #branch(): Expression {
    return this.accept('{') ? (this.list('}')[0] ?? (() => '')) : this.expression();
  }

  #conditional(): Expression {
    const [left, operator, right, then] = [this.expression(), this.take(), this.expression(), this.#branch()];
    const otherwise = this.accept('else') ? this.#branch() : () => '';
    return (names) => {
      const [a, b] = [left(names), right(names)];
      if (!hasMark(a + b) && operator[1] === '=') return ((a === b) === (operator === '==') ? then : otherwise)(names);
      const [first, second] = [then(names), otherwise(names)];
      return first === second ? first : UNKNOWN;
    };
  }
}
