import { UNKNOWN } from '../../base/unknown.ts';
import type { Context } from '../analysis.ts';
import { hasMark, join, literal, NAME, UNKNOWN_VALUE, type Value } from '../value.ts';
import { compilePattern, hasWildcard, unescapePattern } from './pattern.ts';
import { getVariable, setVariable } from './scope.ts';
import type { ParameterExpansionPart } from './syntax.ts';
import { runSubstitutionsIn } from './walk.ts';
import { expandPattern, expandText } from './words.ts';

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
  const fallback = expandText(operand, context);
  const isSet = values !== undefined && values.length > 0 && (operator[0] !== ':' || join(values).text !== '');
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
  return /^\d+$/.test(position) ? values.slice(Number(position), Number(position) + 1) : undefined;
}

/** The value of `${...}`: several for `${list[@]}`. */
export function expandParameter(part: ParameterExpansionPart, context: Context): readonly Value[] {
  const { operation, prefix } = part;
  const values = elementsOf(part, context);
  if (!prefix && operation?.type === 'Default') return orDefault(part.parameter, values, operation, context);
  if (values && !prefix) {
    if (!operation) return values;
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
