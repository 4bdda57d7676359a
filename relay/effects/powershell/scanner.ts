import { checkLimit } from '../limits.ts';

export class ParseError extends Error {}

// Made once, since a text with many faults would otherwise spend its time on stack traces.
const FAULT = new ParseError('This is not PowerShell.');

const BLANK = /[^\S\n]+|`\n|<#[\s\S]*?(?:#>|$)|#[^\n]*/y;

/** A position in PowerShell code. Its words depend on where they stand, so the parser asks for each by a sticky pattern. */
export class Scanner {
  readonly source: string;
  at = 0;
  #depth = 0;

  constructor(source: string) {
    this.source = source;
  }

  get next(): string {
    return this.source.charAt(this.at);
  }

  sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.source);
  }

  take(pattern: RegExp | string): string | undefined {
    const start = this.at;
    if (typeof pattern === 'string' ? !this.source.startsWith(pattern, start) : !this.sees(pattern)) return undefined;
    this.at = typeof pattern === 'string' ? start + pattern.length : pattern.lastIndex;
    return this.source.slice(start, this.at);
  }

  expect(pattern: RegExp | string): string {
    return this.take(pattern) ?? this.fail();
  }

  fail(): never {
    throw FAULT;
  }

  /** Skips spaces and comments, but no line end. */
  blanks(): this {
    while (this.take(BLANK));
    return this;
  }

  lines(): this {
    while (this.blanks().take('\n'));
    return this;
  }

  /** Takes a word that may stand on a later line, such as `else`, or stays where it is. */
  takeLater(pattern: RegExp | string): string | undefined {
    const { at } = this;
    const word = this.lines().take(pattern);
    if (word === undefined) this.at = at;
    return word;
  }

  nested<T>(work: () => T): T {
    try {
      checkLimit('nesting', ++this.#depth);
      return work();
    } finally {
      this.#depth--;
    }
  }
}
