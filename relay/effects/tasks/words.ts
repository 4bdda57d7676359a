// The words of a task runner's command line.
import { compilePattern } from '../shell/pattern.ts';
import type { Value } from '../value.ts';

export const fields = (text: string): string[] => text.split(/\s+/).filter(Boolean);
export const wordSet = (text: string): ReadonlySet<string> => new Set(fields(text));
export const textsOf = (values: readonly Value[]): string[] => values.map(({ text }) => text);

export const shellQuote = (text: string): string =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

export const withArguments = (code: string, args: readonly string[]): string =>
  [code, ...args.map(shellQuote)].join(' ');

/** Splits at white space and removes quotes, with no expansion. */
export const shellWords = (text: string): string[] =>
  (text.match(/(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\])+/gs) ?? []).map((word) =>
    word.replace(/"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)/gs, (_, double?: string, single?: string, escaped?: string) =>
      double === undefined ? (single ?? escaped ?? '') : double.replace(/\\(.)/gs, '$1'),
    ),
  );

/** Task names have parts, as in `build:css`. A `*` stays within one part unless the pattern has `**`. */
export function matchesTask(pattern: string, name: string): boolean {
  const hasSameParts = pattern.split(':').length === name.split(':').length;
  return (hasSameParts || pattern.includes('**')) && compilePattern(pattern)(name);
}

export interface CommandLine {
  operands: string[];
  /** What follows `--`, or the operand at which the options end. */
  passed: string[];
  has(...names: string[]): boolean;
  values(...names: string[]): string[];
}

/**
 * Runners differ from other programs in where their options end, and that decides what a task is passed.
 * `valued` holds the options that take a value. `endsOptions` is asked after each operand.
 */
export function readCommandLine(
  words: readonly string[],
  valued: ReadonlySet<string>,
  endsOptions: (operands: readonly string[]) => boolean = () => false,
): CommandLine {
  const operands: string[] = [];
  const options: [name: string, value: string][] = [];
  let at = 0;
  while (at < words.length) {
    const word = words[at++] as string;
    if (word === '--') break;
    if (word[0] !== '-' || word === '-') {
      operands.push(word);
      if (endsOptions(operands)) break;
      continue;
    }
    const [name = '', attached] = word.split(/=(.*)/s);
    options.push([name, attached ?? (valued.has(name) ? words[at++] : undefined) ?? '']);
  }
  const values = (...names: string[]): string[] =>
    options.filter(([name]) => names.includes(name)).map(([, value]) => value);
  const has = (...names: string[]): boolean => values(...names).some((value) => value !== 'false');
  return { operands, passed: words.slice(at), has, values };
}
