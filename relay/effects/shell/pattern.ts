/** One character to match, a test for one, or null for `*`. */
type Token = string | ((character: string) => boolean) | null;

const LONGEST_CLASS = 128;
const widthAt = (text: string, at: number): number => ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);
const anything = (): boolean => true;

export const escapePattern = (text: string): string => text.replace(/[\\*?[]/g, '\\$&');
export const unescapePattern = (pattern: string): string => pattern.replace(/\\(.)/gs, '$1');
export const hasWildcard = (pattern: string): boolean => /[*?[]/.test(pattern.replace(/\\./gs, ''));

function characterClass(body: string): (character: string) => boolean {
  const negated = body[0] === '!' || body[0] === '^';
  const members = negated ? body.slice(1) : body;
  // Named classes are taken to match anything, which errs towards more files.
  if (members.includes('[:')) return anything;
  const ranges = [...members.matchAll(/(.)(?:-(.))?/gs)].map(([, low = '', high = low]) => ({ low, high }));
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
    else if (tokens.at(-1) !== null) tokens.push(null);
  }
  return tokens;
}

/** A test for a shell pattern. It goes back only to the latest `*`, so no pattern makes it slow. */
export function compilePattern(pattern: string): (text: string) => boolean {
  const tokens = tokensOf(pattern);
  return (text) => {
    let next = 0;
    let star = -1;
    let resume = 0;
    for (let at = 0; at < text.length; ) {
      const token = tokens[next];
      if (token === null) {
        star = next++;
        resume = at;
      } else if (typeof token === 'function' ? token(text.charAt(at)) : token === text[at]) {
        next++;
        at += typeof token === 'function' ? widthAt(text, at) : 1;
      } else if (star < 0) return false;
      else {
        next = star + 1;
        resume += widthAt(text, resume);
        at = resume;
      }
    }
    return next === tokens.length || (next === tokens.length - 1 && tokens[next] === null);
  };
}

/** The pattern with each wildcard replaced by a mark. */
export const markWildcards = (pattern: string, mark: string): string =>
  tokensOf(pattern)
    .map((token) => (typeof token === 'string' ? token : mark))
    .join('');
