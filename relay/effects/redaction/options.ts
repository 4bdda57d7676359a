// Secrets known by their place in a command, such as after `curl -u`. The table of programs says which places those are.

import { lazy } from '../../base/lazy.ts';
import { Arguments, assignRoles } from '../arguments.ts';
import { families } from '../programs/index.ts';
import type { Row } from '../programs/row.ts';
import { type Spec, specOf } from '../table.ts';
import type { Value } from '../value.ts';
import { endOf, type Finder, type Span, spansOf, startsWord } from './span.ts';
import { anyValue, valueAt } from './value.ts';
import { wordsAfter } from './words.ts';

/** The arguments, or the ends of arguments, that a program's row marks as secret. */
export function secretsAmong(args: readonly Value[], spec: Spec): Value[] {
  const parsed = new Arguments(args, spec);
  const usage = parsed.spec.when.find(({ has }) => parsed.hasAny(has)) ?? parsed.spec.usage;
  return [...parsed.assigned, ...assignRoles(parsed.operands, usage, false)]
    .filter(({ role, value }) => role === 'secret' || (role === 'cookies' && value.text.includes('=')))
    .map(({ value }) => value);
}

const marksSecrets = ({ options = '', operands = '', when = [], subcommands = {} }: Row): boolean =>
  /[=?]secret/.test(options) ||
  operands.includes('secret') ||
  [...when, ...Object.values(subcommands)].some(marksSecrets);

/** Any program's `login` is read as Docker's, since `-p` is nearly always its password. */
const LOGIN = 'login';
const specFor = (name: string): Spec => (name === LOGIN && specOf('docker').subcommand(LOGIN)?.spec) || specOf(name);

/** A name may end in `.exe`, a version or an image's tag. */
const programNames = lazy(() => {
  const rows = families.flatMap((family) => Object.entries(family));
  const names = new Set(rows.flatMap(([key, row]) => (marksSecrets(row) ? key.split(' ') : [])));
  return new RegExp(String.raw`(${[...names, LOGIN].join('|')})(?:[.:@][\w.]{1,10})?["']?(?=[ \t\\,])`, 'g');
});

const CLOSERS = /^["'\\,)\]}]*$/;

/** The secret is the last `length` characters of the word, not counting quotes. */
function spanIn(text: string, word: Span, length: number): Span | undefined {
  const written = text.slice(word.start, word.end);
  const optionLength = unquoted(written).length - length;
  const wrapping = optionLength > 0 && /^["']/.test(written) ? 1 : 0;
  const start = word.start + wrapping + optionLength;
  const span = valueAt(text, start, anyValue);
  // A word that joins quoted parts goes whole.
  return span && !CLOSERS.test(text.slice(span.end, word.end)) ? { start, end: word.end - wrapping } : span;
}

const unquoted = (word: string): string => word.replace(/["']/g, '');

function secretsIn(text: string, words: readonly Span[], spec: Spec): Span[] {
  // A value that is cut from an option keeps its word's `from`, which leads back to the word.
  const places = new Map<Value['from'], Span>();
  const args = words.map((word) => {
    const value = { text: unquoted(text.slice(word.start, word.end)), from: [] };
    places.set(value.from, word);
    return value;
  });
  return secretsAmong(args, spec).flatMap((secret) => {
    const word = places.get(secret.from);
    return (word && spanIn(text, word, secret.text.length)) ?? [];
  });
}

/** A command may repeat its program's name this often, as `docker login -u docker` does once. */
const MAX_MENTIONS = 3;
/** Commands overlap, so a text may be read twice and this many characters more. What is left then is redacted unread. */
const SPARE_READING = 300_000;

export const programOptions: Finder = (text) => {
  const uses = [...text.matchAll(programNames())].filter((match) => startsWord(text, match.index));
  const spans: Span[] = [];
  let allowance = 2 * text.length + SPARE_READING;
  for (const [name = '', mentions] of Map.groupBy(uses, (match) => match[1])) {
    for (const [index, mention] of mentions.entries()) {
      const from = endOf(mention);
      const { words, end } = wordsAfter(text.slice(0, mentions[index + MAX_MENTIONS + 1]?.index), from);
      allowance -= end - from;
      if (allowance < 0) return [{ start: uses[0]?.index ?? 0, end: text.length }];
      for (const span of secretsIn(text, words, specFor(name))) spans.push(span);
    }
  }
  return spans;
};

const READS_SECRET = String.raw`--(?:password|passphrase|token)-stdin|--with-token|\bsudo -\w*S|\bchpasswd|\bsecret (?:set|put|create)`;
const PIPED = new RegExp(
  String.raw`(?:echo|printf)(?: -n| ["']?%s(?:\\n)?["']?)? +(?=[^\n|;]{1,500}\|[^\n|;]{0,200}?(?:${READS_SECRET}))`,
  'g',
);
const HERE_STRING = new RegExp(String.raw`(?:${READS_SECRET})[^\n|;<]{0,200}<<< *`, 'g');

/** What is fed to a program that reads a secret from its stdin. */
export const fedSecrets: Finder = (text) =>
  [PIPED, HERE_STRING].flatMap((pattern) => spansOf(text, pattern, (match) => valueAt(text, endOf(match), anyValue)));
