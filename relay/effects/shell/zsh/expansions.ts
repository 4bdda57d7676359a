// The expansions that only zsh has: flags, subscripts that count from one, modifiers and nesting.
import { posix } from 'node:path';
import { UNKNOWN } from '../../../base/unknown.ts';
import type { Context } from '../../analysis.ts';
import { absolute, normalise } from '../../files.ts';
import { baseName, hasMark, isExact, join, literal, NAME, UNKNOWN_VALUE, type Value } from '../../value.ts';
import { integerOf } from '../arithmetic.ts';
import { expandParameter } from '../parameters.ts';
import { compilePattern } from '../pattern.ts';
import { countOf, getVariable, withEntry } from '../scope.ts';
import { parseWord } from '../syntax.ts';
import { expandText } from '../words.ts';
import { translateZsh } from './translate.ts';
import { endOfBrackets } from './word-reader.ts';

export interface Expanded {
  values: readonly Value[];
  isArray: boolean;
  /** Its elements stay apart even in quotes. */
  staysApart?: boolean;
  isPattern?: boolean;
  /** Each element is joined with the text around the expansion, as braces do. */
  isSpread?: boolean;
}

const NOT_KNOWN: Expanded = { values: [UNKNOWN_VALUE], isArray: false };
const scalar = (value: Value): Expanded => ({ values: [value], isArray: false });

/** zsh tells an array of one element from a text, so its assignments mark which they made. */
export const isArray = (values: readonly (Value & { isElement?: boolean })[]): boolean =>
  values.length !== 1 || values[0]?.isElement === true;

/** Expands zsh text as if it stood in double quotes. */
function textOf(code: string, context: Context): Value {
  context.analysis.spend('characters', code.length);
  const { word, source } = parseWord(translateZsh(code[0] === '"' ? code : `"${code}"`));
  return word ? expandText(word, { ...context, source }) : UNKNOWN_VALUE;
}

function modified(text: string, modifier: string, { scope, analysis }: Context): string {
  if (modifier === 'a') return normalise(absolute(text, scope.cwd));
  if (modifier === 'A' || modifier === 'P') return analysis.files.resolve(absolute(text, scope.cwd)).real;
  if (modifier === 'h') return baseName(text) === UNKNOWN ? UNKNOWN : posix.dirname(text);
  if (modifier === 't') return baseName(text).replaceAll(UNKNOWN, NAME);
  if (modifier === 'r') return text.replace(/\.[^./]*$/, '');
  if (modifier === 'e') return /\.([^./]*)$/.exec(text)?.[1] ?? (hasMark(text) ? NAME : '');
  if (modifier === 'l' || modifier === 'u') return modifier === 'l' ? text.toLowerCase() : text.toUpperCase();
  const [, everywhere, , old, replacement = ''] = /^(g?)s(.)(.+?)\2(.*?)\2?$/.exec(modifier) ?? [];
  if (!old) return UNKNOWN;
  analysis.spend('expansion', text.length * replacement.length);
  return text[everywhere ? 'replaceAll' : 'replace'](old, () => replacement);
}

/** Such as `:h:t`. */
export const withModifiers = (text: string, modifiers: string, context: Context): string =>
  modifiers
    .split(':', 16)
    .slice(1)
    .reduce((result, modifier) => modified(result, modifier, context), text);

function subscripted(whole: Expanded, subscript: string, context: Context): Expanded {
  if (subscript === '@' || subscript === '*') return { ...whole, staysApart: subscript === '@' };
  const bounds = subscript.split(',').map((bound) => textOf(bound.replace(/^(?=[A-Za-z_]\w*$)/, '$'), context).text);
  const [first, last = first] = bounds.map((bound) => integerOf(bound) ?? Number.NaN);
  const text = whole.values[0]?.text ?? '';
  if (first === undefined || last === undefined || Number.isNaN(first + last)) {
    // A key or a search picks one of the elements, so each is judged.
    context.analysis.doubts++;
    return whole.isArray && whole.values.length > 0 ? { ...whole, staysApart: true } : NOT_KNOWN;
  }
  if (!whole.isArray && hasMark(text)) return NOT_KNOWN;
  const items = whole.isArray ? whole.values : [...text].map(literal);
  const place = (bound: number): number => (bound < 0 ? items.length + bound + 1 : bound);
  const values = items.slice(Math.max(0, place(first) - 1), Math.max(0, place(last)));
  return whole.isArray && bounds.length > 1 ? { values, isArray: true } : scalar(join(values));
}

/** Hands an operation that bash has too, such as `:-x` or `%.ts`, to the code for bash. */
function operated(values: readonly Value[] | undefined, operation: string, context: Context): readonly Value[] {
  const { word, source } = parseWord(translateZsh(`\${_[@]${operation}}`));
  const part = word?.parts?.[0];
  if (part?.type !== 'ParameterExpansion') return [UNKNOWN_VALUE];
  const { scope } = context;
  const variables = values ? withEntry(scope.variables, '_', values) : scope.variables;
  return expandParameter(part, { ...context, source, scope: { ...scope, variables } });
}

function subjectOf(text: string, inQuotes: boolean, context: Context): [Expanded | undefined, string] {
  const quote = text[0] === '"' ? 1 : 0;
  if (/^"?\$[{(]/.test(text)) {
    const end = endOfBrackets(text, quote + 1);
    const inner = text.slice(quote, end);
    const rest = text.slice(end + quote);
    if (inner[1] === '{') return [expandZsh(inner, inQuotes || quote > 0, context), rest];
    const output = textOf(inner, context);
    return [quote || inQuotes ? scalar(output) : { values: splitAt([output], /\s+/), isArray: true }, rest];
  }
  const name = /^(?:\w+|[@*#?$!])?/.exec(text)?.[0] ?? '';
  const values = name ? getVariable(name, context.scope, context.analysis.world) : [];
  const found = values && { values, isArray: /[@*]/.test(name) || isArray(values), staysApart: name === '@' };
  return [found, text.slice(name.length)];
}

const splitAt = (values: readonly Value[], separator: string | RegExp): Value[] =>
  values.flatMap((value) =>
    value.text
      .split(separator)
      .filter(Boolean)
      .map((text) => ({ ...value, text })),
  );

function withFlags(given: Expanded, flags: string, context: Context): Expanded {
  const argumentOf = (letter: string): string | undefined =>
    new RegExp(`${letter}([^\\w@])(.*?)\\1`).exec(flags)?.[2]?.replace('\\n', '\n');
  const letters = flags.replace(/[sj]([^\w@]).*?\1/g, '');
  let { values, isArray, staysApart = false } = given;
  const joiner = letters.includes('F') ? '\n' : argumentOf('j');
  if (joiner !== undefined) [values, isArray] = [[join(values, joiner)], false];
  const separator = letters.includes('f') ? '\n' : /[z=]/.test(letters) ? /\s+/ : argumentOf('s');
  if (separator !== undefined) [values, isArray, staysApart] = [splitAt([join(values, ' ')], separator), true, true];
  if (/[UL]/.test(letters))
    values = values.map((value) => ({
      ...value,
      text: modified(value.text, letters.includes('U') ? 'u' : 'l', context),
    }));
  if (letters.includes('u')) values = [...new Map(values.map((value) => [value.text, value])).values()];
  if (/[oO]/.test(letters) && !letters.includes('a')) values = values.toSorted((a, b) => (a.text < b.text ? -1 : 1));
  if (letters.includes('O')) values = values.toReversed();
  if (letters.includes('e')) values = values.map(({ text }) => textOf(text, context));
  if (/[^@fFzULuoOaeMPp=~^#%]/.test(letters)) context.analysis.doubts++;
  return { values, isArray, staysApart: staysApart || letters.includes('@') };
}

function expand(written: string, inQuotes: boolean, context: Context): Expanded {
  const body = written[1] === '{' ? written.slice(2, -1) : written.slice(1);
  // This is how a script names its own file.
  if (/^\(%\):-%[xN]$/.test(body)) return scalar(context.scope.sourceFile ?? UNKNOWN_VALUE);
  const [head = '', flags = '', prefix = ''] = /^(?:\(([^)]*)\))?([=~^+#]*(?!$))?/.exec(body) ?? [];
  let [subject, rest] = subjectOf(body.slice(head.length), inQuotes, context);
  if (subject && flags.includes('P'))
    [subject] = subjectOf(join(subject.values).text.replace(/\W.*/s, '_'), inQuotes, context);
  if (!subject?.values.every(isExact)) context.analysis.doubts++;
  context.analysis.spend('expansion', join(subject?.values ?? []).text.length);
  while (rest[0] === '[') {
    const end = endOfBrackets(rest, 0);
    subject &&= subscripted(subject, rest.slice(1, end - 1), context);
    rest = rest.slice(end);
  }
  if (prefix.includes('+')) return scalar(literal(NAME));
  let result = subject ?? NOT_KNOWN;
  const staysApart = result.staysApart || flags.includes('@');
  if (inQuotes && !staysApart && !prefix.includes('#') && !/[jF]/.test(flags) && subject)
    result = scalar(join(result.values, ' '));
  const { values } = result;
  if (rest.startsWith(':#')) {
    const matches = compilePattern(textOf(rest.slice(2), context).text.slice(0, 256));
    result = { ...result, values: values.filter(({ text }) => hasMark(text) || matches(text) === flags.includes('M')) };
  } else if (/^:[a-zA-Z]/.test(rest)) {
    result = {
      ...result,
      values: values.map((value) => ({ ...value, text: withModifiers(value.text, rest, context) })),
    };
  } else if (rest) result = { ...result, values: operated(subject && values, rest, context) };
  if (prefix.includes('#')) {
    const { text } = join(result.values);
    return scalar(result.isArray ? countOf(result.values) : literal(hasMark(text) ? NAME : String(text.length)));
  }
  return {
    ...withFlags(result, flags + prefix, context),
    isPattern: prefix.includes('~'),
    isSpread: prefix.includes('^'),
  };
}

/** From the `$` to the end of the expansion. */
export const expandZsh = (written: string, inQuotes: boolean, context: Context): Expanded =>
  context.analysis.nested(() => expand(written, inQuotes, context));
