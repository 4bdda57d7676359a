import { UNKNOWN } from '../../base/unknown.ts';
import { hasMark, NAME, plainUnknowns } from '../value.ts';
import {
  answer,
  constant,
  isExact,
  itemsOf,
  knownText,
  list,
  numberOf,
  pathThing,
  type Single,
  sourcesOf,
  type Thing,
  text,
  textOf,
  unknownFrom,
} from './things.ts';

function agreed(answers: readonly (boolean | undefined)[]): boolean | undefined {
  return answers.every((one) => one === answers[0]) ? answers[0] : undefined;
}

/** Undefined if it cannot be known. In Python, an empty collection is false. */
export function truthOf(thing: Thing, isPython: boolean): boolean | undefined {
  switch (thing.kind) {
    case 'constant':
      return Boolean(thing.value);
    case 'text':
      return plainUnknowns(thing.text) === UNKNOWN ? undefined : thing.text !== '';
    case 'either':
      return agreed(thing.options.map((option) => truthOf(option, isPython)));
    case 'list':
    case 'object':
      if (!isPython) return true;
      return isExact(thing) ? itemsOf(thing).length > 0 : undefined;
    default:
      return thing.kind === 'function' ? true : undefined;
  }
}

export function isEqual(one: Thing, other: Thing): boolean | undefined {
  if (one.kind === 'foreign' || other.kind === 'foreign' || one.kind === 'either' || other.kind === 'either')
    return undefined;
  if (one.kind === 'constant' && other.kind === 'constant') return one.value === other.value;
  if (one.kind === 'text' && other.kind === 'text')
    return hasMark(one.text) || hasMark(other.text) ? undefined : one.text === other.text;
  if (one.kind === 'text' || other.kind === 'text') {
    // An argument may have been turned into a number, and unknown text may be missing.
    const isDoubtful = [one, other].some(
      (side) => numberOf(side) !== undefined || (side.kind === 'text' && side.text === UNKNOWN),
    );
    return isDoubtful ? undefined : false;
  }
  return one === other ? true : one.kind === other.kind ? undefined : false;
}

export function contains(whole: Thing, part: Thing): boolean | undefined {
  if (whole.kind === 'text') {
    const sought = knownText(part);
    if (sought === undefined) return undefined;
    return whole.text.includes(sought) || (hasMark(whole.text) ? undefined : false);
  }
  if (!isExact(whole)) return undefined;
  const answers = itemsOf(whole).map((item) => isEqual(item, part));
  return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
}

/** As pathlib joins: an absolute part starts again. */
export function joinPaths(parts: readonly string[]): string {
  const joined = parts.reduce(
    (path, part) => (part[0] === '/' || path === '' || path === '.' ? part : `${path}/${part}`),
    '',
  );
  return joined.replace(/\/{2,}/g, '/') || '.';
}

const ARITHMETIC: Readonly<Record<string, (left: number, right: number) => number | boolean>> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '<': (left, right) => left < right,
  '>': (left, right) => left > right,
  '<=': (left, right) => left <= right,
  '>=': (left, right) => left >= right,
};

function percentFormat(format: string, values: Single): string {
  const pending = values.kind === 'list' ? [...values.items] : [values];
  return format.replace(/%(?:\((\w+)\))?([-#\d. +]*[a-z%])/g, (_, key: string | undefined, form: string) => {
    if (form === '%') return '%';
    const value = textOf(key && values.kind === 'object' ? values.fields.get(key) : pending.shift());
    return form === 's' || form === 'd' ? value : form === 'r' ? `'${value}'` : NAME;
  });
}

export function operate(operator: string, operands: readonly Single[]): Thing {
  const [left, right] = operands;
  if (!left) return unknownFrom(operands);
  const [first, second] = [numberOf(left), numberOf(right)];
  if (!right) {
    if (operator === 'formatted') return text(first === undefined ? textOf(left) : NAME, sourcesOf(operands));
    return operator === '-' && first !== undefined ? constant(-first) : unknownFrom(operands);
  }
  const arithmetic = ARITHMETIC[operator];
  if (arithmetic && first !== undefined && second !== undefined) return constant(arithmetic(first, second));
  if (operator === 'in') return answer(contains(right, left));
  if (operator === '==' || operator === '!=') {
    const same = isEqual(left, right);
    return answer(same === undefined ? same : same === (operator === '=='));
  }
  const hasText = left.kind === 'text' || right.kind === 'text';
  if (operator === '+' && hasText) return text(textOf(left) + textOf(right), sourcesOf(operands));
  if (operator === '+' && (left.kind === 'list' || right.kind === 'list'))
    return list([...itemsOf(left), ...itemsOf(right)], !isExact(left) || !isExact(right));
  if (operator === '/' && hasText) return pathThing(joinPaths([textOf(left), textOf(right)]));
  if (operator === '%' && left.kind === 'text') return text(percentFormat(left.text, right), sourcesOf(operands));
  return unknownFrom(operands);
}
