// Rewrites zsh's redirects and short forms as bash, line for line. What bash spells the same is left as it is.
import { WordReader } from './word-reader.ts';

const BLANKS = /(?:[ \t]|\\\n)*(?:#[^\n]*)?/y;
const CLOSING = /\)|;[;&|]|(?:\}|then|elif|else|fi|do|done|esac|end)(?![^\s;&|<>)])|$/y;
const KEYWORD = /(?:if|while|until|for|foreach|select|repeat|case|function|time|!|\{|\[\[)(?![^\s;&|<>(])|\(\(?/y;
const REDIRECT = /\d*(?:&>>?[!|]?|>>?&?[!|]|>>&|>[>&]?|<<<|<[&>]?)(?!\()/y;
const OPEN_BRACE = /\{\s/y;

/** zsh's `!` and `|` only lift its refusal to overwrite. */
function redirectInBash(written: string): string {
  if (!/[!|]|>>&/.test(written) || written.endsWith('>|')) return written.replace(/(?<=>>|&>)\|/, ' ');
  const descriptor = written.includes('&') ? '&' : written.replace(/\D/g, '');
  return descriptor + (written.includes('>>') ? '>> ' : descriptor === '&' ? '> ' : '>|');
}

/** Bash needs a separator before a closing word, and takes no empty list. */
const ended = (list: string): string =>
  list.trim() === '' ? `${list} :; ` : /(?<!\\)[;&\n][ \t]*$/.test(list.slice(-200)) ? list : `${list}; `;

class Translator extends WordReader {
  readonly #heredocs: string[] = [];

  all(): string {
    let text = '';
    while (this.at < this.code.length) text += this.list() + this.take(/\w+|./sy);
    return text;
  }

  text(): string {
    return this.expanded(this.code.length);
  }

  #newline(): string {
    let text = this.take(/\n/y);
    for (const written of text ? this.#heredocs.splice(0) : []) {
      const delimiter = written.replace(/['"\\]/g, '');
      let body = '';
      let line = this.take(/[^\n]*\n?/y);
      for (; line && line.replace(/^\t+|\n$/g, '') !== delimiter; line = this.take(/[^\n]*\n?/y)) body += line;
      text += (delimiter === written ? this.nested(() => new Translator(body).text()) : body) + line;
    }
    return text;
  }

  #separator(): string {
    return this.#newline() || this.take(/;(?![;&|])/y) || (this.take(/&[!|]?(?![&>])/y) && '&');
  }

  #separators(): string {
    let text = this.take(BLANKS);
    for (let next = this.#separator(); next; next = this.#separator()) text += next + this.take(BLANKS);
    return text;
  }

  /** Also ends where a command follows another with no separator, as the body does in `if [[ a ]] b`. */
  protected list(): string {
    let text = this.#separators();
    while (!this.sees(CLOSING)) {
      text += this.#sublist();
      const separators = this.#separators();
      text += separators;
      if (separators.trim() === '' && !separators.includes('\n')) break;
    }
    return text;
  }

  #sublist(): string {
    let text = '';
    for (;;) {
      text += this.nested(() => this.#command()) + this.#words(true);
      const operator = this.take(/&&|\|[|&]?/y);
      if (!operator) return text;
      text += operator + this.#separators();
    }
  }

  #words(onlyRedirects = false): string {
    let text = '';
    for (;;) {
      text += this.take(BLANKS);
      const heredoc = this.take(/\d*<<(?!<)-?[ \t]*/y);
      const operator = heredoc || (this.sees(/<\d*-\d*>/y) ? '' : redirectInBash(this.take(REDIRECT)));
      if (!operator && (onlyRedirects || this.sees(/\}(?![^\s;&|<>)])/y))) return text;
      const target = operator ? this.take(/[ \t]*/y) + this.word() : this.word();
      if (heredoc) this.#heredocs.push(target);
      if (!operator && !target) return text;
      text += operator + target;
    }
  }

  /** The commands between braces, or else one sublist. */
  #shortBody(): string {
    const text = this.take(/\{(?=\s)/y) ? ended(this.list()) + (this.take(/\}/y) && ' ') : ended(this.#sublist());
    return ` ${text}`;
  }

  #loopBody(head: string, start = ''): string {
    const before = ended(head + this.#separators());
    if (this.take(/do(?![^\s;(])/y)) return `${before}do${start}${ended(this.list())}${this.take(/done/y)}`;
    return `${before}do${start}${this.#shortBody()}done`;
  }

  #for(keyword: string): string {
    const blanks = this.take(BLANKS);
    if (this.sees(/\(\(/y)) return this.#loopBody(`for${blanks}${this.brackets()}`);
    const [name, ...others] = this.take(/\w+(?:[ \t]+(?!(?:in|do)\b)\w+)*/y).split(/\s+/);
    this.take(BLANKS);
    const words = this.sees(/\(/y)
      ? ` in ${this.wordList().replace(/(?:\s#[^\n]*)?\n/g, ' \\\n')}`
      : ` ${this.#words()}`;
    const head = `${keyword === 'select' ? keyword : 'for'} ${name}${words}`;
    // With several names, each is taken to get every word.
    const start = others.map((other) => ` ${other}=\${_:-$${name}};`).join('');
    if (keyword !== 'foreach') return this.#loopBody(head, start);
    return `${head}; do${start} ${ended(this.list().replace(/^\s*;/, ''))}${this.take(/end/y) && 'done'}`;
  }

  #if(): string {
    let text = 'if';
    for (;;) {
      text += ended(this.list());
      if (this.take(/then\b/y)) {
        text += `then${ended(this.list())}`;
        if (this.take(/else\b/y)) text += `else${ended(this.list())}`;
        if (!this.take(/elif\b/y)) return text + this.take(/fi/y);
      } else {
        const isBraced = this.sees(OPEN_BRACE);
        text += `then${this.#shortBody()}`;
        if (isBraced && this.take(/[ \t]*else[ \t]*/y)) return `${text}else${this.#shortBody()}fi`;
        if (!isBraced || !this.take(/[ \t]*elif\b/y)) return `${text}fi`;
      }
      text += 'elif';
    }
  }

  #case(): string {
    let text = `case${this.take(BLANKS)}${this.word()}${this.take(/\s*/y)}${this.take(/in\b|\{/y) && 'in'}`;
    for (;;) {
      text += this.#separators();
      if (this.take(/esac\b|\}/y)) return `${text}esac`;
      // A bracket that opens the item is told from a group in its pattern by what follows its end.
      if (!this.sees(/\([^()\n]*\)[^\s;]*\)/y)) text += this.take(/\(/y);
      for (let part = ' '; part; text += part) part = this.take(/[ \t|]+|\\\n/y) || this.word();
      if (!this.take(/\)/y)) return text;
      text += `)${this.list()}${this.take(/;;&?|;[&|]/y).replace(';|', ';;&')}`;
    }
  }

  #test(): string {
    let text = '[[';
    let startsTest = true;
    while (this.at < this.code.length) {
      text += this.take(/(?:\s|\\\n)*/y);
      if (this.take(/\]\](?![^\s;&|)])/y)) return `${text}]]`;
      const operator: string = this.take(startsTest ? /&&|\|\||[(!]/y : /&&|\|\|/y);
      text += operator || this.word() || this.take(/./sy);
      startsTest = operator !== '';
    }
    return text;
  }

  /** A function without a name is called at once. */
  #function(name: string): string {
    const body = this.#separators() + (this.sees(/[{(]/y) ? this.#command() : `{${this.#shortBody()}}`);
    return name ? `${name}() ${body}` : `{ anonymous() ${body}; anonymous${this.#words()}; }`;
  }

  #group(): string {
    const text = `{${ended(this.list())}${this.take(/\}/y)}`;
    return this.take(/[ \t]+always[ \t]+\{/y) ? `{ ${text}; ${this.nested(() => this.#group())}; }` : text;
  }

  #command(): string {
    const defined = this.take(/[\w:.-]*[ \t]*\([ \t]*\)/y);
    if (defined) return this.#function(defined.replace(/[\s()]/g, ''));
    const keyword = this.take(KEYWORD);
    switch (keyword) {
      case '':
        return this.#words();
      case '{':
        return this.#group();
      case '(':
        return `(${this.list()}${this.take(/\)/y)}`;
      case '((':
        this.at -= 2;
        return this.brackets();
      case '[[':
        return this.#test();
      case 'if':
        return this.#if();
      case 'case':
        return this.#case();
      case 'while':
      case 'until':
        return this.#loopBody(keyword + this.list());
      case 'repeat':
        return this.#loopBody(`for _ in \${_}${this.take(BLANKS) && this.word()}`);
      case 'function':
        return this.#function(this.take(/[ \t]*[\w:.-]*[ \t]*(?:\(\))?/y).replace(/[\s()]/g, ''));
      case 'time':
      case '!':
        return keyword + this.take(BLANKS) + this.nested(() => this.#command());
      default:
        return this.#for(keyword);
    }
  }
}

export const translateZsh = (code: string): string =>
  /[$(){!|&<=]|\b(?:for|repeat)/.test(code) ? new Translator(code).all() : code;
