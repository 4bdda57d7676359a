// The words of a command that stands anywhere in a text: a shell line, a sentence, JSON or a list of arguments.
// The shell's parser cannot read most of those.
import { reach, type Span } from './span.ts';

const GAP = /(?:[ \t]+|\\\r?\n|(?<=["']),){1,200}/y;
const PARTS = [
  String.raw`[^\s;|&"'\x60\\$,]+`,
  String.raw`\\[^\r\n]`,
  String.raw`(?<=[\s=$,"']|\s-\w)(?:"[^"\\]*(?:\\[\s\S][^"\\]*){0,1000}"|'[^']*')`,
  // Any other quote may be the end of one that encloses the whole command.
  String.raw`"\w[^"\n]*"|'\w[^'\n]*'`,
  String.raw`\$\([^()]*\)|\x60[^\x60\n]*\x60(?<=[\s=]\x60[^\x60]*\x60)`,
  String.raw`[$"']|(?<!["']),|&(?![&\s])`,
];
const WORD = new RegExp(`(?:${PARTS.join('|')}){1,1000}`, 'y');
const REDIRECT = /^[\d&]?[<>]+(?<target>.)?/;

/** From the end of a program's name to the end of its command, without redirects. */
export function wordsAfter(text: string, from: number): { words: Span[]; end: number } {
  const words: Span[] = [];
  let isTarget = false;
  for (let at = from; ; ) {
    const start = reach(text, GAP, at);
    const end = reach(text, WORD, start);
    if (end === start) return { words, end };
    const redirect = REDIRECT.exec(text.slice(start, end));
    if (!redirect && !isTarget) words.push({ start, end });
    isTarget = redirect !== null && !redirect.groups?.target;
    at = end;
  }
}
