import { isKnown } from './unknown.ts';

export class GlobError extends Error {}

/** Literal text, any run of characters, or a test of one character. */
export type Token = string | typeof STAR | ((character: string) => boolean);

export interface Wildcard {
  /** Set when the pattern has no wildcard. */
  literal: string | undefined;
  /** The literal text at each end of the pattern. */
  prefix: string;
  suffix: string;
  test(text: string): boolean;
}

export const STAR = Symbol('*');
const MAX_ALTERNATIVES = 256;

const isAscii = (text: string): boolean => !/[\u0080-\uffff]/.test(text);

/** One spelling for text that file systems and people take to be the same. */
export function canonical(text: string, ignoreCase: boolean): string {
  const composed = isAscii(text) ? text : text.normalize('NFC');
  return ignoreCase ? composed.toLowerCase() : composed;
}

/** Where the class that opens at `start` closes. A `]` that comes first is a member. */
function endOfClass(glob: string, start: number): number {
  const end = glob.indexOf(']', start + (/[!^]/.test(glob.charAt(start + 1)) ? 3 : 2));
  if (end < 0) throw new GlobError('a "[" is never closed (write "\\[" for the character itself)');
  return end;
}

const PLAIN_TEXT = /[^{},*?[\\]*/y;

/** The last of the characters from `start` on that mean nothing special. */
function endOfPlainText(glob: string, start: number): number {
  PLAIN_TEXT.lastIndex = start + 1;
  PLAIN_TEXT.test(glob);
  return PLAIN_TEXT.lastIndex - 1;
}

/** `a.{js,ts}` is `a.js` and `a.ts`. */
export function expandBraces(glob: string): string[] {
  if (!glob.includes('{')) return [glob];
  const outer: { heads: string[]; done: string[] }[] = [];
  let current = [''];
  for (let at = 0; at < glob.length; at++) {
    const character = glob[at];
    const group = outer.at(-1);
    if (character === '{') {
      outer.push({ heads: current, done: [] });
    } else if (group && character === ',') {
      group.done.push(...current);
      current = group.heads;
    } else if (group && character === '}') {
      current = [...group.done, ...current];
      outer.pop();
    } else {
      const end = character === '\\' ? at + 1 : character === '[' ? endOfClass(glob, at) : endOfPlainText(glob, at);
      const text = glob.slice(at, end + 1);
      current = current.map((head) => head + text);
      at = end;
    }
    if (Math.max(current.length, group?.done.length ?? 0) > MAX_ALTERNATIVES) {
      throw new GlobError(`its braces make more than ${MAX_ALTERNATIVES} alternatives`);
    }
  }
  if (outer.length > 0) throw new GlobError('a "{" is never closed (write "\\{" for the character itself)');
  return current;
}

function parseClass(body: string): Token {
  const negated = /^[!^]/.test(body);
  const ranges = [...body.slice(negated ? 1 : 0).matchAll(/(.)(?:-(.))?/gsu)].map(([range, from = '', to = from]) => {
    if (to < from) throw new GlobError(`the range "${range}" runs backwards`);
    return { from, to };
  });
  return (character) =>
    isKnown(character) && ranges.some(({ from, to }) => from <= character && character <= to) !== negated;
}

/** Reads a policy's pattern, in which only `*` takes a run of text that cannot be known. */
function tokenise(glob: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < glob.length; at++) {
    const character = glob.charAt(at);
    const last = tokens.at(-1);
    if (character === '*') {
      if (last !== STAR) tokens.push(STAR);
    } else if (character === '?') {
      tokens.push(isKnown);
    } else if (character === '[') {
      const end = endOfClass(glob, at);
      tokens.push(parseClass(glob.slice(at + 1, end)));
      at = end;
    } else {
      const end = character === '\\' ? ++at : endOfPlainText(glob, at);
      const plain = glob.slice(at, end + 1);
      at = end;
      if (character === '\\' && !/^[^\p{L}\p{N}]$/u.test(plain)) {
        throw new GlobError('"\\" only escapes punctuation (folders are separated by "/")');
      }
      if (typeof last === 'string') tokens[tokens.length - 1] = last + plain;
      else tokens.push(plain);
    }
  }
  return tokens;
}

/** How much of the text a token takes at a position, or 0. */
function widthOf(token: Exclude<Token, typeof STAR>, text: string, at: number): number {
  if (typeof token === 'string') return text.startsWith(token, at) ? token.length : 0;
  const character = String.fromCodePoint(text.codePointAt(at) ?? 0);
  return token(character) ? character.length : 0;
}

/** Only the latest `*` is ever tried again, so the time is at most the text's length times the pattern's. */
export function matchTokens(tokens: readonly Token[], text: string): boolean {
  let next = 0;
  let at = 0;
  let afterStar = -1;
  let retryAt = 0;
  while (at < text.length) {
    const token = tokens[next];
    if (token === STAR) {
      afterStar = ++next;
      retryAt = at;
      if (next === tokens.length) return true;
      continue;
    }
    const width = token === undefined ? 0 : widthOf(token, text, at);
    if (width > 0) {
      next++;
      at += width;
    } else if (afterStar < 0) {
      return false;
    } else {
      next = afterStar;
      retryAt += (text.codePointAt(retryAt) ?? 0) > 0xffff ? 2 : 1;
      at = retryAt;
    }
  }
  return next === tokens.length || (next === tokens.length - 1 && tokens[next] === STAR);
}

/** A pattern of `*`, `?`, `[a-z]` and `\` escapes, without braces. */
export function parseWildcard(glob: string): Wildcard {
  const tokens = tokenise(glob);
  const textOf = (token: Token | undefined): string => (typeof token === 'string' ? token : '');
  const prefix = textOf(tokens[0]);
  const suffix = textOf(tokens.at(-1));
  if (tokens.length <= 1 && tokens.every((token) => typeof token === 'string')) {
    return { literal: prefix, prefix, suffix, test: (text) => text === prefix };
  }
  const test = (text: string): boolean => text.startsWith(prefix) && text.endsWith(suffix) && matchTokens(tokens, text);
  return { literal: undefined, prefix, suffix, test };
}

/** The pattern that stands for a value which cannot be known. */
export const UNKNOWN_PATTERN = 'unknown';

export interface GlobList {
  included: string[];
  excluded: string[];
}

/** Sorts out the globs that start with `!`. An exclusion wins wherever it stands in the list. */
export function splitGlobs(globs: readonly string[]): GlobList {
  return {
    included: globs.filter((glob) => !glob.startsWith('!')),
    excluded: globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1)),
  };
}
