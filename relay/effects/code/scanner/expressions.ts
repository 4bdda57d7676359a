// One pass over a script's tokens, working out the strings that reach its calls.
import { UNKNOWN } from '../../../base/unknown.ts';
import type { Dialect, Token } from '../tokens.ts';

export interface Term {
  /** Its value as a string. */
  text: string;
  /** The last two names that led to it: `File.write`. */
  name?: string;
  /** For a keyword argument or an object's property. */
  key?: string;
  items?: readonly Term[];
}

export interface Evaluator {
  /** What a name stands for before the script assigns it, such as `ARGV`. */
  builtIn(name: string): Term | undefined;
  /** Whether Perl or Ruby may call it without brackets. */
  isFunction(name: string): boolean;
  call(name: string, args: readonly Term[]): Term | undefined;
  runCommand(line: string): void;
  /** Says where the next call stands in the code. */
  at(offset: number): void;
}

const UNKNOWN_TERM: Term = { text: UNKNOWN };
const DEEPEST = 48;
const LONGEST_STRING = 8192;
const closers: Readonly<Record<string, string>> = { '(': ')', '[': ']', '{': '}' };
const rubyPlaceholder = /#\{([^{}]*)\}/g;
const sigilPlaceholder = /(\$ENV\{\w+\}|\$\w+)/g;

export function evaluate(tokens: readonly Token[], dialect: Dialect, evaluator: Evaluator): void {
  const variables = new Map<string, Term>();
  const joinsWithDot = dialect === 'perl' || dialect === 'php';
  let at = 0;
  let depth = 0;
  const isAt = (symbol: string, offset = 0): boolean =>
    tokens[at + offset]?.kind === 'symbol' && tokens[at + offset]?.text === symbol;
  const lookUp = (name: string): Term => variables.get(name) ?? evaluator.builtIn(name) ?? { text: UNKNOWN, name };
  const bounded = (text: string): string => (text.length > LONGEST_STRING ? UNKNOWN : text);
  const interpolate = (text: string): string =>
    text.length > LONGEST_STRING
      ? UNKNOWN
      : bounded(
          text.replace(
            dialect === 'ruby' ? rubyPlaceholder : sigilPlaceholder,
            (_, name: string) => lookUp(name.trim()).text,
          ),
        );

  /** Terms up to a closing symbol. What is not understood is skipped. */
  function list(closer: string): Term[] {
    const terms: Term[] = [];
    if (depth >= DEEPEST) return terms;
    depth++;
    let isFresh = true;
    while (at < tokens.length && !isAt(closer) && !(closer === ';' && (isAt('\n') || isAt('}') || isAt(')')))) {
      if (isAt(',') || isAt('\n')) {
        isFresh ||= isAt(',');
        at++;
        continue;
      }
      const term = statement(closer);
      // Two terms with no comma between belong to an expression that is not followed, so its value is unknown.
      if (isFresh) terms.push(term);
      else if (closer !== ';') terms[terms.length - 1] = UNKNOWN_TERM;
      isFresh = false;
    }
    if (closer !== ';') at++;
    depth--;
    return terms;
  }

  function statement(closer: string): Term {
    const token = tokens[at];
    if (token?.kind !== 'name') return expression();
    if (/^(?:my|our|local)$/.test(token.text) && tokens[at + 1]?.kind === 'name') at++;
    const key = tokens[at]?.text ?? '';
    const isProperty = isAt(':', 1) && closer !== '';
    if (!isAt('=', 1) && !isProperty) return expression();
    at += 2;
    const value = expression();
    if (!isProperty && closer !== ')') variables.set(key, value);
    return { ...value, key };
  }

  function expression(): Term {
    let left = chain();
    while (isAt(joinsWithDot ? '.' : '+')) {
      at++;
      left = { text: bounded(left.text + chain().text) };
    }
    return left;
  }

  function primary(): Term {
    const token = tokens[at++];
    if (!token) return UNKNOWN_TERM;
    const { kind, text } = token;
    if (kind === 'string') return { text };
    if (kind === 'template') return { text: interpolate(text) };
    if (kind === 'name') return /^\d/.test(text) ? { text } : lookUp(text);
    if (kind === 'command') {
      evaluator.at(tokens[at - 2]?.offset ?? 0);
      evaluator.runCommand(interpolate(text));
    }
    const closer = kind === 'symbol' ? closers[text] : undefined;
    if (!closer) return UNKNOWN_TERM;
    const items = list(closer);
    return text === '(' && items.length === 1 && items[0] ? items[0] : { text: UNKNOWN, items };
  }

  function call(name: string, args: readonly Term[], start: Token | undefined): Term {
    evaluator.at(start?.offset ?? 0);
    return evaluator.call(name, args) ?? UNKNOWN_TERM;
  }

  function chain(): Term {
    const start = tokens[at];
    let term = primary();
    if (start?.kind === 'symbol' && !closers[start.text]) return term;
    for (;;) {
      const name = term.name ?? '';
      const isMember = (isAt('.') && !joinsWithDot) || isAt('?.') || isAt('::') || isAt('->');
      if (isMember && tokens[at + 1]?.kind === 'name') {
        const member = `${name.slice(name.lastIndexOf('.') + 1)}.${tokens[at + 1]?.text}`;
        at += 2;
        term = evaluator.builtIn(member) ?? { text: UNKNOWN, name: member };
      } else if (isAt('[') || (isAt('{') && name === '$ENV')) {
        const index = list(closers[tokens[at++]?.text ?? ''] ?? ']')[0];
        const key = index?.name ?? index?.text;
        term = term.items?.[Number(key)] ?? evaluator.builtIn(`${name}.${key}`) ?? UNKNOWN_TERM;
      } else if (isAt('(') && name !== 'for') {
        at++;
        term = call(name, list(')'), start);
      } else if (tokens[at] && tokens[at]?.kind !== 'symbol' && evaluator.isFunction(name)) {
        return call(name, list(';'), start);
      } else return term;
    }
  }

  while (at < tokens.length) statement('');
}
