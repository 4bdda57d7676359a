// Reads zsh's words, and gives each back in a form that a parser of bash takes as one word.
import { checkLimit } from '../../limits.ts';
import { mask } from './masks.ts';

const CLOSERS: Record<string, string> = { '(': ')', '{': '}', '[': ']' };

/** Just past the bracket that closes the one at `start`, or the end of the text. */
export function endOfBrackets(text: string, start: number): number {
  const opener = text.charAt(start);
  const tokens = /\\.|'[^'\n]*'|[(){}[\]]/gs;
  tokens.lastIndex = start;
  let depth = 0;
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    if (token[0] === opener) depth++;
    else if (token[0] === CLOSERS[opener] && --depth === 0) return tokens.lastIndex;
  }
  return text.length;
}

const OWN_BRACED = /^\$\{(?:[(=~^+"]|#?\$[{(]|#?[\w@]+\[(?![@*]\](?!:[a-zA-Z#]))|[\w@]*:[a-zA-Z#]|:-)/;
const BARE = /\$([=~^#+]*)(?:[A-Za-z_]\w*|\d+|@)((?:\[[^\]\s"]{1,80}\])*(?::[aAehlPrtu])*)/y;

export abstract class WordReader {
  protected readonly code: string;
  protected at = 0;
  #depth = 0;

  constructor(code: string) {
    this.code = code;
  }

  /** Commands, up to what closes them. */
  protected abstract list(): string;

  /** The pattern must be sticky. Gives the empty text if it does not match here. */
  protected take(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const text = pattern.exec(this.code)?.[0] ?? '';
    this.at += text.length;
    return text;
  }

  protected sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.code);
  }

  protected nested(read: () => string): string {
    checkLimit('nesting', ++this.#depth);
    const text = read();
    this.#depth--;
    return text;
  }

  protected brackets(offset = 0): string {
    const start = this.at;
    this.at = endOfBrackets(this.code, start + offset);
    return this.code.slice(start, this.at);
  }

  #substitution(opener: string): string {
    this.at += 2;
    return opener + this.nested(() => this.list()) + this.take(/\)/y);
  }

  #dollar(): string {
    if (this.sees(/\$\(\(/y)) return this.brackets(1);
    if (this.sees(/\$\(/y)) return this.#substitution('$(');
    if (this.sees(/\$\{/y)) {
      if (OWN_BRACED.test(this.code.slice(this.at, this.at + 200))) return mask(this.brackets(1));
      const end = endOfBrackets(this.code, this.at + 1);
      return this.take(/\$\{/y) + this.nested(() => this.expanded(end));
    }
    BARE.lastIndex = this.at;
    const [text = '$', prefix, suffix] = BARE.exec(this.code) ?? [];
    this.at += text.length;
    return prefix || suffix ? mask(text) : text;
  }

  /** Text in which only `$` is special, up to an offset or else to a closing quote. */
  protected expanded(end?: number): string {
    let text = '';
    while (this.at < (end ?? this.code.length) && (end !== undefined || this.code[this.at] !== '"')) {
      text += this.code[this.at] === '$' ? this.#dollar() : this.take(/\\.|`[^`]*`|[\w ]+|./sy);
    }
    return text;
  }

  /** The words of an array or of a short `for`, without the brackets. */
  protected wordList(): string {
    let text = '';
    this.at++;
    while (this.at < this.code.length && !this.take(/\)/y))
      text += this.take(/\s+|#[^\n]*/y) || this.word() || this.take(/./sy);
    return text;
  }

  #piece(before: string): string {
    const plain = this.take(/[^\s;&|<>()'"`$\\=]+|\\.?|'[^']*'?|\$'(?:\\.|[^'\\])*'?|`(?:\\.|[^`\\])*`?/sy);
    if (plain) return plain;
    if (this.take(/"/y)) return `"${this.expanded()}${this.take(/"/y)}`;
    if (this.sees(/\$/y)) return this.#dollar();
    // `=(command)` is a file that holds its output.
    if (before === '' && this.sees(/[<=>]\(/y)) return this.#substitution(this.sees(/>/y) ? '>(' : '<(');
    if (this.sees(/<\d*-\d*>/y)) return mask(this.take(/[^>]*>/y));
    if (!this.sees(/\((?!\s*\))/y) && !(before.endsWith('=') && this.sees(/\(/y))) return this.take(/=/y);
    return /^\w+\+?=$/.test(before) ? `(${this.nested(() => this.wordList())})` : mask(this.brackets());
  }

  protected word(): string {
    let text = '';
    for (let piece = this.#piece(''); piece; piece = this.#piece(text.length < 200 ? text : ' ')) text += piece;
    // `=rm` is the path of that program.
    return text.replace(/^=(?=[a-z][\w-]*$)/, '/usr/bin/');
  }
}
