// RE2 in JavaScript reads a megabyte twenty times more slowly than V8's own engine, which can take exponential time.
// So V8 first looks for the plain text that a match must begin with, and RE2 reads only texts that have it.
// test/faults/fuzz-regexes.test.ts checks against RE2 that a screen never stops a text that matches.

/** A leading choice between a few short words, such as `\b(AKIA|ASIA)`, which both engines read alike. */
const WORDS = /^(?:\\b)?(\(\w{1,16}(?:\|\w{1,16}){1,2}\))(?![*+?{])/;
/** An opening, a bar, or an atom with its quantifier. */
const PIECE = /\((?:\?:)?|\||(\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|.)(\{[1-9]\d*(?:,\d*)?\}|[*+?{])?/gs;

/** Flags past the start, named groups, quoted text and POSIX classes, any of which changes how the rest is read. */
const NOT_UNDERSTOOD = /\(\?(?!:)|\\Q|\[:/;

/** Atoms that match the same in both engines, or more in V8's. */
const ASSERTION = /^(?:[$^]|\\[bBAz])$/;
const CLASS = /^(?:\\[dws]|\[(?:[A-Za-z\d]-[A-Za-z\d]|\\[dws]|[\w +/=.,;"'])+-?\])$/;
const LITERAL = /^(?:[\w !"#%&',/:;<=>@`~-]|\\[!-/:-@[-`{-~])$/;

const MAX_REPEATS = 16;
/** Past this many comparisons at one place in a text, V8 at its worst would be far slower than RE2. */
const MAX_ATOMS = 200;

function sourceOf(atom: string): string | undefined {
  if (ASSERTION.test(atom)) return '';
  if (CLASS.test(atom)) return atom;
  return LITERAL.test(atom) ? `\\x${atom.charCodeAt(atom.length - 1).toString(16)}` : undefined;
}

/** How each alternative of a group begins. An alternative is cut after its first group, so choices never multiply. */
function beginningsOf(pieces: Iterable<RegExpExecArray>): string {
  let [source, isCut] = ['', false];
  for (const [piece, atom, quantifier = ''] of pieces) {
    const least = quantifier === '' || quantifier === '+' ? 1 : Number.parseInt(quantifier.slice(1), 10) || 0;
    if (atom === ')') return least > 0 ? `(?:${source})` : '';
    if (piece === '|') [source, isCut] = [`${source}|`, false];
    else if (atom === undefined) {
      const inner = beginningsOf(pieces);
      [source, isCut] = [isCut ? source : source + inner, true];
    } else if (!isCut) {
      const [plain, repeats] = [sourceOf(atom), Math.min(least, MAX_REPEATS)];
      source += plain?.repeat(repeats) ?? '';
      isCut = plain === undefined || (quantifier !== '' && quantifier !== `{${repeats}}`);
    }
  }
  return source;
}

/** An expression that every text with a match of this valid RE2 pattern matches too, in linear time. */
export function screenOf(pattern: string): RegExp | undefined {
  const [flags = ''] = /^\(\?[ims]+\)/.exec(pattern) ?? [];
  const body = pattern.slice(flags.length);
  if (NOT_UNDERSTOOD.test(body)) return undefined;
  const [start = '', words = ''] = WORDS.exec(body) ?? [];
  const source = words.replace('(', '(?:') + beginningsOf(body.slice(start.length).matchAll(PIECE));
  // Without the group, V8 searches for a plain word more slowly.
  return source.split(/[\\[]/).length > MAX_ATOMS
    ? undefined
    : new RegExp(`(?:${source})`, flags.includes('i') ? 'iu' : '');
}
