// Enough of a lexer for Perl, Ruby, PHP and awk to tell code from strings, comments and regular expressions.
import { UNKNOWN } from '../../base/unknown.ts';

export type Dialect = 'perl' | 'ruby' | 'php' | 'awk';

export interface Token {
  /** A `template` has placeholders; a `command` is in backticks that run it. */
  kind: 'name' | 'string' | 'template' | 'command' | 'symbol';
  text: string;
  /** Where a name starts. */
  offset?: number;
}

const name = /[$@]?\w+|\$/y;
const operator = /[=!<>]=+|=>|=~|->|::|\?\./y;
const closers: Readonly<Record<string, string>> = { '(': ')', '{': '}', '[': ']', '<': '>' };

/** The index of the closing delimiter, or the end of the text. */
export function endOfQuoted(text: string, start: number, delimiter: string): number {
  let at = start;
  while (at < text.length && !text.startsWith(delimiter, at)) at += text[at] === '\\' ? 2 : 1;
  return Math.min(at, text.length);
}

const unescaped = (text: string): string =>
  text.replace(/\\(.)/gs, (_, character) => (character === 'n' ? '\n' : character === 't' ? '\t' : character));

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

function kindOfString(quote: string, dialect: Dialect): Token['kind'] {
  if (dialect === 'awk') return 'string';
  return quote === '`' ? 'command' : quote === '"' ? 'template' : 'string';
}

/** A slash starts a regular expression where no value precedes it. */
const startsPattern = (last: Token | undefined): boolean =>
  !last ||
  (last.kind === 'symbol' && !')]'.includes(last.text)) ||
  (last.kind === 'name' && /^(?:if|unless|and|or|not|return|split|grep)$/.test(last.text));

export function tokenise(code: string, dialect: Dialect): Token[] {
  const tokens: Token[] = [];
  const hasSlashComments = dialect === 'php';
  let at = 0;
  const takeUntil = (start: number, delimiter: string): string => {
    const end = endOfQuoted(code, start, delimiter);
    at = end + delimiter.length;
    return code.slice(start, end);
  };
  while (at < code.length) {
    const character = code.charAt(at);
    const last = tokens.at(-1);
    if (character === ' ' || character === '\t' || character === '\r') at++;
    else if ('"\'`'.includes(character)) {
      tokens.push({ kind: kindOfString(character, dialect), text: unescaped(takeUntil(at + 1, character)) });
    } else if ((character === '#' && last?.text !== '$') || (hasSlashComments && code.startsWith('//', at))) {
      takeUntil(at, '\n');
      at--;
      if (code[at] !== '\n') break;
    } else if (hasSlashComments && code.startsWith('/*', at)) takeUntil(at + 2, '*/');
    else if (character === '/' && dialect !== 'php' && startsPattern(last)) {
      takeUntil(at + 1, '/');
      tokens.push({ kind: 'string', text: UNKNOWN });
    } else {
      const word = matchAt(name, code, at);
      const text = word ?? matchAt(operator, code, at) ?? character;
      at += text.length;
      const opener = code.charAt(at);
      if (dialect === 'perl' && /^(?:s|y|tr|m|q[qrwx]?)$/.test(text) && /[/|!#,:@~({[<]/.test(opener)) {
        const closer = closers[opener] ?? opener;
        const body = takeUntil(at + 1, closer);
        if (/^[syt]/.test(text)) takeUntil(at, closer);
        tokens.push({ kind: text === 'qx' ? 'command' : 'string', text: /^q[qx]?$/.test(text) ? body : UNKNOWN });
      } else tokens.push({ kind: word ? 'name' : 'symbol', text, offset: at - text.length });
    }
  }
  return tokens;
}
