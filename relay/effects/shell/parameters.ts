import { UNKNOWN } from '../../base/unknown.ts';
import type { Context } from '../analysis.ts';
import { guess, hasMark, isExact, join, literal, NAME, UNKNOWN_VALUE, type Value } from '../value.ts';
import { integerOf } from './arithmetic.ts';
import { compilePattern, hasWildcard, unescapePattern } from './pattern.ts';
import { countOf, elementAt, getVariable, setVariable } from './scope.ts';
import type { ParameterExpansionPart } from './syntax.ts';
import { runSubstitutionsIn } from './walk.ts';
import { expandPattern, expandText } from './words.ts';
import { isArray } from './zsh/expansions.ts';

type Operation = NonNullable<ParameterExpansionPart['operation']>;

/** Trimming tries every length, so it is kept to values of the size of paths. */
const LONGEST_TRIMMED = 512;

function trim(text: string, operator: string, pattern: string, { analysis }: Context): string {
  if (text.length > LONGEST_TRIMMED || hasMark(pattern)) return UNKNOWN;
  analysis.spend('expansion', text.length ** 2 + pattern.length);
  const matches = compilePattern(pattern);
  const fromStart = operator[0] === '#';
  for (let tried = 0; tried <= text.length; tried++) {
    const length = operator.length === 1 ? tried : text.length - tried;
    const cut = fromStart ? length : text.length - length;
    const [removed, kept] = fromStart ? [text.slice(0, cut), text.slice(cut)] : [text.slice(cut), text.slice(0, cut)];
    if (matches(removed)) return hasMark(removed) && !hasMark(kept) ? UNKNOWN : kept;
  }
  return text;
}

function replace(text: string, operation: Operation & { type: 'Replace' }, context: Context): string {
  const pattern = expandPattern(operation.pattern, context);
  const replacement = expandText(operation.replacement, context).text;
  if (hasWildcard(pattern) || hasMark(pattern) || !/^\/+$/.test(operation.operator)) return UNKNOWN;
  if (pattern === '') return text;
  const pieces = text.split(unescapePattern(pattern));
  context.analysis.spend('expansion', pieces.length * replacement.length);
  return operation.operator === '//'
    ? pieces.join(replacement)
    : text.replace(unescapePattern(pattern), () => replacement);
}

/** A variable that the call does not set is taken to be unset when there is a default to fall back on. */
function orDefault(
  name: string,
  values: readonly Value[] | undefined,
  { operator, operand }: Operation & { type: 'Default' },
  context: Context,
): readonly Value[] {
  const isSet = values !== undefined && values.length > 0 && (operator[0] !== ':' || join(values).text !== '');
  if (isSet && values.every(isExact) && !operator.endsWith('+')) return values;
  const fallback = values ? expandText(operand, context) : guess(expandText(operand, context));
  if (operator.endsWith('?')) return values ?? [UNKNOWN_VALUE];
  if (operator.endsWith('+')) return isSet ? [fallback] : values ? [] : [UNKNOWN_VALUE];
  if (isSet) return values;
  if (!values && fallback.text === '') return [UNKNOWN_VALUE];
  if (operator.endsWith('=')) setVariable(context.scope, name, [fallback]);
  return [fallback];
}

function elementsOf({ parameter, index }: ParameterExpansionPart, context: Context): readonly Value[] | undefined {
  const values = getVariable(parameter, context.scope, context.analysis.world);
  const position = index ? (index.text === '*' ? '@' : expandText(index, context).text) : '0';
  if (!values || position === '@' || parameter === '@' || parameter === '*') return values;
  if (!index && context.scope.dialect === 'zsh') return values;
  return /^\d+$/.test(position) ? elementAt(values, Number(position)) : undefined;
}

/** `${@:2}`, `${list[@]:1:2}` and `${text:0:1}`. */
function slice(part: ParameterExpansionPart, values: readonly Value[], context: Context): readonly Value[] | undefined {
  if (part.operation?.type !== 'Slice') return undefined;
  const { offset, length } = part.operation;
  const start = integerOf(expandText(offset, context).text.trim());
  const count = length ? integerOf(expandText(length, context).text.trim()) : Number.POSITIVE_INFINITY;
  if (start === undefined || count === undefined || count < 0) return [UNKNOWN_VALUE];
  const cut = <T>(items: readonly T[]): T[] => (-start > items.length ? [] : items.slice(start).slice(0, count));
  if (/^[@*]$/.test(part.parameter)) return cut([context.scope.scriptName, ...values]);
  if (/^[@*]$/.test(part.index?.text ?? '') || values.length > 1) return cut(values);
  return values.map(({ text, from }) => ({ text: hasMark(text) ? UNKNOWN : cut([...text]).join(''), from }));
}

/** The value of `${...}`: several for `${list[@]}`. */
export function expandParameter(part: ParameterExpansionPart, context: Context): readonly Value[] {
  const { operation, prefix } = part;
  const values = elementsOf(part, context);
  if (operation && values && !values.every(isExact)) context.analysis.doubts++;
  const isList =
    /^[@*]$/.test(part.index?.text ?? part.parameter) || (context.scope.dialect === 'zsh' && values && isArray(values));
  if (prefix === '#' && !operation && isList) return [countOf(values)];
  if (!prefix && operation?.type === 'Default') return orDefault(part.parameter, values, operation, context);
  if (values && !prefix) {
    if (!operation) return values;
    const sliced = slice(part, values, context);
    if (sliced) return sliced;
    if (operation.type === 'CaseModification' && !operation.operand && operation.operator.length === 2) {
      const isUpper = operation.operator === '^^';
      return values.map(({ text, from }) => ({ text: isUpper ? text.toUpperCase() : text.toLowerCase(), from }));
    }
    if (operation.type === 'Remove') {
      const pattern = expandPattern(operation.operand, context);
      return values.map(({ text, from }) => ({ text: trim(text, operation.operator, pattern, context), from }));
    }
    if (operation.type === 'Replace') {
      return values.map(({ text, from }) => ({ text: replace(text, operation, context), from }));
    }
  }
  if (operation) runSubstitutionsIn(operation, context);
  return [prefix === '#' ? literal(NAME) : UNKNOWN_VALUE];
}
