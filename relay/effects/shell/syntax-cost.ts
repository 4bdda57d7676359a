// Counts the syntax that is slow to parse, before the code is parsed, without counting quoted text and heredoc bodies.
import { LIMITS } from '../limits.ts';
import { literalTexts, parseScript } from './syntax.ts';

export type SyntaxCost = Record<'heredocs' | 'operators', number>;

/** Stands for a costly character in what seems to be data. */
const MASK = '\ue000';

const IN_CODE =
  /\\.|(?<![^\s;&|(])#[^\n]*|\$'[^'\\]*(?:\\.[^'\\]*)*'?|'[^']*'?|<<<|<<-?[ \t]*((?:'[^'\n]*'|"[^"\n]*"|[^\s;&|()<>]){1,200})|\(\([^\n]{0,200}?\)\)|["()\n]/gs;
const IN_DOUBLE_QUOTES = /\\.|\$\(|"/gs;
/** Substitutions come first, so that they are passed over. */
const IN_EXPANDED_TEXT = /\\[$`\\]|\$\{[^}\n]{0,200}\}?|\$\([^)\n]{0,200}\)?|`[^`]{0,200}`|([<;&|({])/g;

const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;
const masksIn = (text: string): number => text.length - text.replaceAll(MASK, '').length;
const costOf = (code: string): SyntaxCost => ({ heredocs: count(code, /<<+/g), operators: count(code, /[;&|({]/g) });

const maskLiteral = (text: string): string => text.replace(/(?<!\$)[<;&|({]/g, MASK);
const maskExpanded = (text: string): string =>
  text.replace(IN_EXPANDED_TEXT, (found, costly) => (costly ? MASK : found));

/** Where the line that holds only the delimiter starts and ends. A heredoc that is never closed runs to the end. */
function closingLine(code: string, from: number, delimiter: string): { start: number; end: number } {
  for (let start = from; start < code.length; ) {
    const end = code.indexOf('\n', start) + 1 || code.length;
    if (code.slice(start, end).replace(/^\t+|\n$/g, '') === delimiter) return { start, end };
    start = end;
  }
  return { start: code.length, end: code.length };
}

/** A quick guess at which text is data, with the costly characters in it masked. */
function maskData(code: string): string {
  const pieces: string[] = [];
  const open: string[] = [];
  const delimiters: string[] = [];
  let at = 0;

  function take(end: number, mask: (text: string) => string = String): void {
    pieces.push(mask(code.slice(at, end)));
    at = end;
  }

  while (at < code.length) {
    const inQuotes = open.at(-1) === '"';
    const tokens = inQuotes ? IN_DOUBLE_QUOTES : IN_CODE;
    tokens.lastIndex = at;
    const { 0: token = '', 1: delimiter, index = code.length } = tokens.exec(code) ?? ({} as Partial<RegExpExecArray>);
    take(index, inQuotes ? maskExpanded : String);
    take(index + token.length, /^\$?'/.test(token) ? maskLiteral : String);
    if (delimiter) delimiters.push(delimiter);
    else if (token === ')' || (token === '"' && inQuotes)) open.pop();
    else if (['"', '(', '$('].includes(token)) open.push(token);
    else if (token === '\n') {
      for (const written of delimiters.splice(0)) {
        const bare = written.replace(/['"\\]/g, '');
        const { start, end } = closingLine(code, at, bare);
        take(start, bare === written ? maskExpanded : maskLiteral);
        take(end);
      }
    }
  }
  return pieces.join('');
}

const isWithin = ({ heredocs, operators }: SyntaxCost, share: number): boolean =>
  heredocs <= LIMITS.heredocs * share && operators <= LIMITS.operators * share;

/**
 * Most code is far from the limits with its data counted too. Otherwise the masked code, which is cheap to parse, is
 * given to the parser, and its count holds only if the parser agrees that every mask lies in data.
 */
export function syntaxCost(code: string): SyntaxCost {
  const withData = costOf(code);
  if (isWithin(withData, 0.1)) return withData;
  const masked = maskData(code);
  const withoutData = costOf(masked);
  if (!isWithin(withoutData, 1)) return withoutData;
  const masks = masksIn(masked);
  return masks > 0 && masksIn(literalTexts(parseScript(masked)).join('')) === masks ? withoutData : withData;
}
