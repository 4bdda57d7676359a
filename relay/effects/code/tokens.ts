// Enough of a lexer for scripting languages to tell code from strings, comments and regular expressions.
import { UNKNOWN } from '../../base/unknown.ts';

export type Dialect = 'python' | 'javascript' | 'perl' | 'ruby' | 'php' | 'awk';

export interface Token {
  /** A `template` has placeholders; a `command` is in backticks that run it. */
  kind: 'name' | 'string' | 'template' | 'command' | 'symbol';
  text: string;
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

function kindOfString(quote: string, prefix: string, dialect: Dialect): Token['kind'] {
  if (dialect === 'python') return /f/i.test(prefix) ? 'template' : 'string';
  if (dialect === 'javascript' || dialect === 'awk') return quote === '`' ? 'template' : 'string';
  return quote === '`' ? 'command' : quote === '"' ? 'template' : 'string';
}

/** A slash starts a regular expression where no value precedes it. */
const startsPattern = (last: Token | undefined): boolean =>
  !last ||
  (last.kind === 'symbol' && !')]'.includes(last.text)) ||
  (last.kind === 'name' && /^(?:if|unless|and|or|not|return|split|grep)$/.test(last.text));

export function tokenise(code: string, dialect: Dialect): Token[] {
  const tokens: Token[] = [];
  const hasSlashComments = dialect === 'javascript' || dialect === 'php';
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
      const quote = dialect === 'python' && code.startsWith(character.repeat(3), at) ? character.repeat(3) : character;
      const hasPrefix =
        dialect === 'python' && last?.kind === 'name' && /^[rbfu]{1,2}$/i.test(last.text) && code[at - 1] !== ' ';
      const prefix = hasPrefix ? (tokens.pop()?.text ?? '') : '';
      tokens.push({
        kind: kindOfString(character, prefix, dialect),
        text: unescaped(takeUntil(at + quote.length, quote)),
      });
    } else if (
      (character === '#' && dialect !== 'javascript' && last?.text !== '$') ||
      (hasSlashComments && code.startsWith('//', at))
    ) {
      takeUntil(at, '\n');
      at--;
      if (code[at] !== '\n') break;
    } else if (hasSlashComments && code.startsWith('/*', at)) takeUntil(at + 2, '*/');
    else if (character === '/' && dialect !== 'python' && dialect !== 'php' && startsPattern(last)) {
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
      } else tokens.push({ kind: word ? 'name' : 'symbol', text });
    }
  }
  return tokens;
}
