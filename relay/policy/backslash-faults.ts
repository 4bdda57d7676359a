// Backslashes that YAML or a glob reads otherwise than their author meant, which would leave a rule silently off.
import type { Syntax } from '../../schema/match.ts';

/** What YAML makes of these in double quotes. A regex gives each of the four letters another meaning. */
const REGEX_ESCAPES = { '\b': 'b', '\u0085': 'N', '\u2028': 'L', '\u2029': 'P' };
/** A folder's name may start with any of these letters. */
const PATH_ESCAPES = {
  ...REGEX_ESCAPES,
  '\0': '0',
  '\x07': 'a',
  '\x1b': 'e',
  '\f': 'f',
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\v': 'v',
};

function yamlEscapeFault(syntax: Syntax, pattern: string): string | undefined {
  const escapes = Object.entries(syntax === 'path' ? PATH_ESCAPES : REGEX_ESCAPES);
  const [, letter] = escapes.find(([character]) => pattern.includes(character)) ?? [];
  if (!letter) return undefined;
  if (letter === 'n' && pattern.endsWith('\n')) return 'This path ends in a line break. Write it on one line.';
  const fix = syntax === 'path' ? 'Separate folders with "/".' : `Put text with backslashes in 'single quotes'.`;
  return `In double quotes, YAML reads \\${letter} as ${letter === 'b' ? 'a backspace' : 'a control character'}. ${fix}`;
}

/** Classes are passed over, since a backslash in one is a member. */
const CLASS_OR_ESCAPE = /\[[!^]?.[^\]]*\]|\\./gsu;
/** How a name, a wildcard or a list of names starts. Brackets, spaces and the like are escaped in earnest. */
const NAME_START = /^(?:[\p{L}\p{N}*_@\\]|\{[^\\}]*,[^\\}]*\})/u;

function separatorFault(glob: string): string | undefined {
  for (const { 0: found, index } of glob.matchAll(CLASS_OR_ESCAPE)) {
    if (!found.startsWith('\\') || index === 0 || glob[index - 1] === '/') continue;
    // Beside a real separator, "\." is a habit from regexes, and matches what it should.
    if (!NAME_START.test(glob.slice(index + 1)) && (found !== '\\.' || glob.includes('/'))) continue;
    const next = found.slice(1);
    const literal = /[\p{L}\p{N}]/u.test(next) ? '' : ` For a "${next}" within a name, write "[${next}]".`;
    return `Folders are separated by "/", on Windows too: here "\\" would escape the "${next}".${literal}`;
  }
  return undefined;
}

export const backslashFault = (syntax: Syntax, pattern: string): string | undefined =>
  yamlEscapeFault(syntax, pattern) ?? (syntax === 'path' ? separatorFault(pattern) : undefined);
