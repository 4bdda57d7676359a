// The shell's patterns. Unlike a policy's, none is malformed: a `[` that never closes stands for itself.
import { matchTokens, STAR, type Token } from '../../base/glob.ts';

const LONGEST_CLASS = 128;
const anything = (): boolean => true;

export const escapePattern = (text: string): string => text.replace(/[\\*?[]/g, '\\$&');
export const unescapePattern = (pattern: string): string => pattern.replace(/\\(.)/gs, '$1');
export const hasWildcard = (pattern: string): boolean => /[*?[]/.test(pattern.replace(/\\./gs, ''));

function characterClass(body: string): (character: string) => boolean {
  const negated = body[0] === '!' || body[0] === '^';
  const members = negated ? body.slice(1) : body;
  // Named classes are taken to match anything, which errs towards more files.
  if (members.includes('[:')) return anything;
  const ranges = [...members.matchAll(/(.)(?:-(.))?/gsu)].map(([, low = '', high = low]) => ({ low, high }));
  return (character) => ranges.some(({ low, high }) => low <= character && character <= high) !== negated;
}

function tokensOf(pattern: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < pattern.length; at++) {
    const character = pattern.charAt(at);
    const body =
      character === '[' && /^[!^]?\]?(?:\[:\w+:\]|[^\]])*(?=\])/.exec(pattern.slice(at + 1, at + LONGEST_CLASS));
    if (body) {
      tokens.push(characterClass(body[0]));
      at += body[0].length + 1;
    } else if (character === '\\') tokens.push(pattern.charAt(++at));
    else if (character === '?') tokens.push(anything);
    else if (character !== '*') tokens.push(character);
    else if (tokens.at(-1) !== STAR) tokens.push(STAR);
  }
  return tokens;
}

export function compilePattern(pattern: string): (text: string) => boolean {
  const tokens = tokensOf(pattern);
  return (text) => matchTokens(tokens, text);
}

/** The pattern with each wildcard replaced by a mark. */
export const markWildcards = (pattern: string, mark: string): string =>
  tokensOf(pattern)
    .map((token) => (typeof token === 'string' ? token : mark))
    .join('');
