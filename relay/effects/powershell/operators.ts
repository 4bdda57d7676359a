import { UNKNOWN } from '../../base/unknown.ts';
import { compilePattern } from '../shell/pattern.ts';
import { hasMark, join, literal, NAME, NONE } from '../value.ts';
import { areKnown, asArray, asText, type Items, isTrue, truth, unknownFrom } from './item.ts';

const LONGEST_RANGE = 32;
const LONGEST_TEXT = 4096;

export const integer = (value: number | string): Items => [{ text: String(value), from: NONE, type: 'int' }];
const isNumber = (items: Items): boolean => items.length === 1 && items[0]?.type === 'int';

export const isLike = (text: string, pattern: string): boolean =>
  compilePattern(pattern.toLowerCase().replaceAll('\\', '\\\\'))(text.toLowerCase());

/** The agent's regular expressions are never run, since one may take for ever. Only plain words with anchors are followed. */
function plainPattern(pattern: string): RegExp | undefined {
  const isPlain = /^(?:[\w /:^$|,=-]|\\[.\\/-])+$/.test(pattern) && pattern.length < 200;
  return isPlain ? new RegExp(pattern, 'gi') : undefined;
}

function compare(operator: string, left: Items, right: Items): boolean | undefined {
  if (!areKnown(left) || !areKnown(right) || [...left, ...right].some(({ text }) => text.length > LONGEST_TEXT))
    return undefined;
  const has = (list: Items, one: Items): boolean => {
    const wanted = asText(one).text.toLowerCase();
    return list.some(({ text }) => text.toLowerCase() === wanted);
  };
  if (operator === 'contains') return has(left, right);
  if (operator === 'in') return has(right, left);
  const [a, b] = [left[0], right[0]];
  if (left.length > 1 || right.length > 1) return undefined;
  if (!a || !b) return operator === 'eq' && (a ?? b)?.type !== 'file' ? a === b : undefined;
  if (operator === 'eq')
    return a.type === 'bool'
      ? isTrue(left) === isTrue(right)
      : a.type === 'int'
        ? Number(a.text) === Number(b.text)
        : has(left, right);
  // A path may be spelt with either slash.
  const [text, pattern] = [a.text.replaceAll('\\', '/'), b.text.replace(operator === 'like' ? /\\/g : /\\\\/g, '/')];
  if (operator === 'like') return isLike(text, pattern);
  return operator === 'match' ? plainPattern(pattern)?.test(text) : undefined;
}

function add(left: Items, right: Items): Items {
  if (isNumber(left) && isNumber(right)) {
    const sum = Number(left[0]?.text) + Number(right[0]?.text);
    return integer(Number.isNaN(sum) ? NAME : sum);
  }
  if (left.length === 1 && !left[0]?.properties && left[0]?.type !== 'element')
    return [join([asText(left), asText(right)])];
  return asArray([...left, ...right]);
}

function format(left: Items, right: Items): Items {
  const { text } = asText(left);
  const filled =
    text.length > LONGEST_TEXT
      ? UNKNOWN
      : text.replace(/\{(\d+)([,:][^{}]*)?\}/g, (_, index: string, style?: string) =>
          style ? NAME : (right[Number(index)]?.text.slice(0, LONGEST_TEXT) ?? UNKNOWN),
        );
  return [{ text: filled, from: join([...left, ...right]).from }];
}

function range(left: Items, right: Items): Items {
  const [low, high] = [Number(asText(left).text), Number(asText(right).text)];
  const isShort = high >= low && high - low < LONGEST_RANGE;
  return isShort ? Array.from({ length: high - low + 1 }, (_, index) => integer(low + index)).flat() : integer(NAME);
}

export function applyOperator(written: string, left: Items, right: Items): Items {
  const operator = written.replace(/^-i(?=eq|ne|not(?!$)|like|match|replace|split|contains|in$)/, '-');
  const [, negation, comparison] =
    /^-(not)?(eq|like|match|contains|in)$/.exec(operator.replace(/^-ne$/, '-noteq')) ?? [];
  if (comparison) {
    const holds = compare(comparison, left, right);
    return holds === undefined ? unknownFrom(left, right) : truth(holds !== !!negation);
  }
  switch (operator) {
    case '-and':
    case '-or': {
      const sides = [isTrue(left), isTrue(right)];
      const decisive = operator === '-or';
      return sides.includes(decisive) ? truth(decisive) : sides.includes(undefined) ? unknownFrom() : truth(!decisive);
    }
    case '+':
      return add(left, right);
    case '??':
      return left.length === 0 || left[0]?.text === UNKNOWN ? right : left;
    case '-f':
      return format(left, right);
    case '..':
      return range(left, right);
    case '-join':
      return [asText(left, asText(right).text.slice(0, 64))];
    case '-as':
      return left;
    case '-split':
    case '-replace': {
      const pattern = plainPattern(right[0]?.text.replaceAll('\n', '\\n') ?? '');
      const replacement = right[1]?.text ?? '';
      if (!pattern || replacement.length > 256 || replacement.includes('$')) return unknownFrom(left, right);
      return left.flatMap(({ text, from }) => {
        if (text.length > LONGEST_TEXT) return [{ text: UNKNOWN, from }];
        if (operator === '-replace') return [{ text: text.replace(pattern, replacement), from }];
        return (hasMark(text) ? [UNKNOWN] : text.split(pattern)).map((piece) => ({ text: piece, from }));
      });
    }
    default:
      return isNumber(left) && /^[-*/%]$/.test(operator) ? [literal(NAME)] : unknownFrom(left, right);
  }
}
