/** Where a secret lies in a text. */
export interface Span {
  start: number;
  end: number;
}

/** Takes time in proportion to the text, whatever the text. */
export type Finder = (text: string) => Span[];

/** Finds a span, or none, for each match of a global pattern. No span is searched again. */
export function spansOf(text: string, pattern: RegExp, spanOf: (match: RegExpExecArray) => Span | undefined): Span[] {
  const spans: Span[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const span = spanOf(match);
    if (!span) continue;
    spans.push(span);
    pattern.lastIndex = Math.max(pattern.lastIndex, span.end);
  }
  return spans;
}

export const endOf = (match: RegExpExecArray): number => match.index + match[0].length;

/** For a pattern whose match ends with the secret, in group 1. */
export const finderOf =
  (pattern: RegExp): Finder =>
  (text) =>
    spansOf(text, pattern, (match) =>
      match[1] ? { start: endOf(match) - match[1].length, end: endOf(match) } : undefined,
    );

/** How far a sticky pattern reaches from an index. */
export function reach(text: string, pattern: RegExp, from: number): number {
  pattern.lastIndex = from;
  return pattern.test(text) ? pattern.lastIndex : from;
}

/** A terminal's colour code, raw or as JSON and shells spell it. */
export const COLOUR = String.raw`(?:\x1b|\\(?:u001[bB]|x1[bB]|033|e))\[[\d;]{0,20}[mK]`;

/** Escapes end in a letter or digit, so `\b` would take what follows one for the middle of a word. */
const ESCAPE = String.raw`\[[\d;]{0,20}[mK]|\\(?:[a-z]|u[\da-fA-F]{4}|x[\da-fA-F]{2}|[0-7]{3})|%(?:25)?[\da-fA-F]{2}`;
const WORD_START = new RegExp(String.raw`(?<!\w)|(?<=${ESCAPE})`, 'y');

export function startsWord(text: string, index: number): boolean {
  WORD_START.lastIndex = index;
  return WORD_START.test(text);
}
