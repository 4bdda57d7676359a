import type { Analysis } from '../analysis.ts';
import { parseWord, type Word } from './syntax.ts';

/** A longer run of numbers is summarised as one name. */
const LONGEST_RANGE = 32;

function range(body: string, { files }: Analysis): string[] | undefined {
  const [, from, to, by] = /^(-?\d+|[a-z])\.\.(-?\d+|[a-z])(?:\.\.-?(\d+))?$/i.exec(body) ?? [];
  if (from === undefined || to === undefined) return undefined;
  const isNumeric = /\d/.test(from);
  if (isNumeric !== /\d/.test(to)) return undefined;
  const [first, last] = isNumeric ? [Number(from), Number(to)] : [from.charCodeAt(0), to.charCodeAt(0)];
  const stride = Number(by) || 1;
  const length = Math.floor(Math.abs(last - first) / stride) + 1;
  const width = /^0\d/.test(from) ? from.length : 0;
  if (isNumeric && !(length <= LONGEST_RANGE)) return [files.summaries.ofRange(first, last, stride, width)];
  return Array.from({ length }, (_, index) => {
    const item = first + index * stride * Math.sign(last - first);
    return isNumeric ? String(item).padStart(width, '0') : String.fromCharCode(item);
  });
}

/** Splits at the commas that are neither quoted nor inside other brackets. */
function alternatives(body: string): string[] {
  const pieces: string[] = [];
  let start = 0;
  let depth = 0;
  let quote = '';
  for (let at = 0; at < body.length; at++) {
    const character = body.charAt(at);
    if (character === '\\' && quote !== "'") at++;
    else if (quote) quote = character === quote ? '' : quote;
    else if ('"\'`'.includes(character)) quote = character;
    else if ('{('.includes(character)) depth++;
    else if ('})'.includes(character)) depth--;
    else if (character === ',' && depth === 0) {
      pieces.push(body.slice(start, at));
      start = at + 1;
    }
  }
  return [...pieces, body.slice(start)];
}

function expandNested(text: string, analysis: Analysis): string[] {
  if (!text.includes('{')) return [text];
  analysis.spend('characters', text.length);
  const { word } = parseWord(text);
  return word ? analysis.nested(() => expandBraces(word, analysis)) : [text];
}

function choicesOf(braces: string, analysis: Analysis): string[] {
  const body = braces.slice(1, -1);
  const pieces = alternatives(body);
  if (pieces.length > 1) return pieces.flatMap((piece) => expandNested(piece, analysis));
  return range(body, analysis) ?? expandNested(body, analysis).map((inner) => `\\{${inner}\\}`);
}

/** The source text of each word that this one becomes. Braces go before every other expansion. */
export function expandBraces(word: Word, analysis: Analysis): string[] {
  if (!word.parts) return [word.text];
  let texts = [''];
  for (const part of word.parts) {
    const choices = part.type === 'BraceExpansion' ? choicesOf(part.text, analysis) : [part.text];
    analysis.spend('words', texts.length * choices.length);
    texts = texts.flatMap((text) => choices.map((choice) => text + choice));
  }
  return texts;
}
