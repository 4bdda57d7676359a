// Make's functions that only work on text.
import { UNKNOWN } from '../../../base/unknown.ts';
import { hasMark } from '../../value.ts';
import { fields } from '../words.ts';

/** What `%` stands for in a word that matches the pattern. */
export function stemOf(pattern: string, word: string): string | undefined {
  const at = pattern.indexOf('%');
  if (at < 0) return pattern === word ? '' : undefined;
  const [prefix, suffix] = [pattern.slice(0, at), pattern.slice(at + 1)];
  const fits = word.length >= pattern.length - 1 && word.startsWith(prefix) && word.endsWith(suffix);
  return fits ? word.slice(prefix.length, word.length - suffix.length) : undefined;
}

export const withStem = (pattern: string, stem: string): string => pattern.replace('%', () => stem);

const mapWords = (text: string, change: (word: string) => string): string =>
  fields(text).map(change).filter(Boolean).join(' ');

export const patsubst = (pattern: string, replacement: string, text: string): string =>
  mapWords(text, (word) => {
    const stem = stemOf(pattern.trim(), word);
    return stem === undefined ? word : withStem(replacement, stem);
  });

function filter(patterns: string, text: string, keeps: boolean): string {
  const all = fields(patterns);
  const [plain, wild] = [new Set(all), all.filter((pattern) => pattern.includes('%'))];
  return mapWords(text, (word) => {
    const matches = plain.has(word) || wild.some((pattern) => stemOf(pattern, word) !== undefined);
    if (hasMark(word) || matches === keeps) return word;
    return keeps && hasMark(patterns) ? UNKNOWN : '';
  });
}

const suffixAt = (word: string): number =>
  word.lastIndexOf('.') > word.lastIndexOf('/') ? word.lastIndexOf('.') : word.length;

export const dir = (text: string): string =>
  mapWords(text, (word) => word.slice(0, word.lastIndexOf('/') + 1) || (hasMark(word) ? `${UNKNOWN}/` : './'));
export const notdir = (text: string): string => mapWords(text, (word) => word.slice(word.lastIndexOf('/') + 1));

type TextFunction = (...args: string[]) => string;

/** The number of parameters says at which comma the last argument starts. */
export const textFunctions: ReadonlyMap<string, TextFunction> = new Map<string, TextFunction>([
  ['subst', (from, to, text) => (from ? text.split(from).join(to) : text + to)],
  ['patsubst', patsubst],
  ['strip', (text) => fields(text).join(' ')],
  ['findstring', (part, text) => (text.includes(part) ? part : hasMark(part + text) ? UNKNOWN : '')],
  ['filter', (patterns, text) => filter(patterns, text, true)],
  ['filter-out', (patterns, text) => filter(patterns, text, false)],
  ['sort', (text) => [...new Set(fields(text))].sort().join(' ')],
  ['word', (index, text) => fields(text)[Number(index) - 1] ?? (hasMark(index + text) ? UNKNOWN : '')],
  [
    'wordlist',
    (first, last, text) =>
      fields(text)
        .slice(Number(first) - 1, Number(last) || undefined)
        .join(' '),
  ],
  ['words', (text) => (hasMark(text) ? UNKNOWN : String(fields(text).length))],
  ['firstword', (text) => fields(text)[0] ?? ''],
  ['lastword', (text) => fields(text).at(-1) ?? ''],
  ['dir', dir],
  ['notdir', notdir],
  ['suffix', (text) => mapWords(text, (word) => word.slice(suffixAt(word)))],
  ['basename', (text) => mapWords(text, (word) => word.slice(0, suffixAt(word)))],
  ['addprefix', (prefix, text) => mapWords(text, (word) => prefix + word)],
  ['addsuffix', (suffix, text) => mapWords(text, (word) => word + suffix)],
  [
    'join',
    (first, second) =>
      fields(first)
        .map((word, index) => word + (fields(second)[index] ?? ''))
        .join(' '),
  ],
  ['info', (_text) => ''],
  ['warning', (_text) => ''],
  ['error', (_text) => ''],
]);
