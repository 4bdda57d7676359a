// The value that follows a label or an option: where it ends, and whether it could be a secret.
import { reach, type Span } from './span.ts';

/** A value is judged by its head alone, so that one which is left costs no more than this. */
const HEAD_LENGTH = 80;

export const headAt = (text: string, index: number): string => text.slice(index, index + HEAD_LENGTH);

/** Is given the head of a value, without its quote. */
export type ValueTest = (head: string) => boolean;

export const anyValue: ValueTest = () => true;

/** Twelve letters and digits in a row, with both among them. */
export const looksGenerated: ValueTest = (head) =>
  (/^[\w+/=.:~-]*/.exec(head)?.[0].match(/[a-z\d]{12,}/gi) ?? []).some((run) => /\d/.test(run) && /\D/.test(run));

/** Has a digit or a symbol in it, as a word of prose or a name in code has not. */
export const looksChosen: ValueTest = (head) => /^(?=[^\s"'(]{6})[a-z_.-]*[\d!@#%^&+]/i.test(head);

const ENDS = String.raw`(?:$|[\s"'\x60\\,;&|)}\]])`;
const REFERENCE = String.raw`\$(?:[A-Z_][A-Z\d_]*|[a-z_]+|\d|\{\w+(?::-|:\?[^}]*)?\})`;
/** Holds no literal: `$USER:$PASS` does not, and `$USER:hunter2` does. */
const VARIABLE = new RegExp(String.raw`^(?:\$\(|\$\{\{|(?:${REFERENCE}:?)+(?:${ENDS}|/))`);
const PLACEHOLDER = new RegExp(`^(?:true|false|null|None|nil|undefined|str|string|String)${ENDS}`);
const PATH = new RegExp(
  String.raw`^(?:~|\.\.?|/(?:home|Users|root|etc|run|var|tmp|opt|usr|mnt|srv|dev|app|data|work\w*|secrets?))/|^/[\w./-]+\.[a-z]{2,4}${ENDS}`,
);

/** With a prefix as in `$'…'` and `b"…"`, and escaped as in JSON within a string. */
const OPENING_QUOTE = /[$@bfru]?("""|\\{0,7}["']|`)/y;
const QUOTED = new Map([
  ['"', /[^"\\\n]*(?:\\.[^"\\\n]*){0,1000}(?=")/y],
  ["'", /[^'\n]*(?:(?:'\\''|(?<=\\)'(?=\w))[^'\n]*){0,1000}(?=')/y],
  ['`', /[^`\n]*(?=`)/y],
]);
const UP_TO_ESCAPED_QUOTE = /.*?(?=\\{1,7}["']|""")/y;

const runOf = (plain: string, joint: string): RegExp => new RegExp(`${plain}*(?:(?:${joint})${plain}*){0,1000}`, 'y');
const INNER = String.raw`\\[^\r\n"']|["'](?=\w)`;
/** After `&`, `;` or `|`: another parameter, another command, or nothing. Anything else is more of the value. */
const NEXT_PART = String.raw`$|[\s&;|"']|[A-Za-z][\w.-]{0,30}(?: \w{1,20})?=|[a-z./_-]{1,40}(?:$|[\s"');])`;
const BARE = runOf(String.raw`[^\s"'\\&;|]`, `${INNER}|[&;|](?!${NEXT_PART})`);
const BARE_WITHIN_QUOTES = runOf(String.raw`[^\s"'\\;]`, String.raw`${INNER}|;(?!\s)`);
const CLOSERS = ',)}`';

/** What encloses a label and its value together: no quotes, those of a command, or those of one setting. */
export type Enclosure = 'none' | 'quotes' | 'setting';

const SETTING = runOf(String.raw`[^\n"'\\]`, INNER);
const UNQUOTED: Record<Enclosure, RegExp> = { none: BARE, quotes: BARE_WITHIN_QUOTES, setting: SETTING };

/** What follows a quote that closes, as in `grep "token=" file` and `grep "my token=" file "other"`. */
const AFTER_WORD = /^(?:[\s)|;,]|$)/;
const AFTER_PHRASE = /^(?:$|\s(?![^\n"']*[^\s"'=]["']))/;

/** Quotes and closing brackets stay, so that a command in the history still parses. */
export function valueAt(text: string, at: number, test: ValueTest, enclosure: Enclosure = 'none'): Span | undefined {
  OPENING_QUOTE.lastIndex = at;
  const [opening = '', quote] = OPENING_QUOTE.exec(text) ?? [];
  const start = at + opening.length;
  const head = headAt(text, start);
  // This one is a command's output.
  if (quote === '`' && /\S=/.test(text.slice(at - 2, at))) return undefined;
  if (quote && (enclosure === 'none' ? AFTER_PHRASE : AFTER_WORD).test(head)) return undefined;
  if ((quote !== "'" && VARIABLE.test(head)) || (!quote && PLACEHOLDER.test(head)) || PATH.test(head)) return undefined;
  if (!test(head)) return undefined;

  if (quote) {
    if (head.startsWith(quote)) return undefined;
    const end = reach(text, QUOTED.get(quote) ?? UP_TO_ESCAPED_QUOTE, start);
    if (end > start) return { start, end };
  }
  const last = reach(text, UNQUOTED[enclosure], start);
  let end = last;
  while (end > start && CLOSERS.includes(text.charAt(end - 1))) end--;
  return end > start ? { start, end } : undefined;
}
