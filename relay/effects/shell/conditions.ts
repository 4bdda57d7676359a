// Decides `test`, `[[ ]]` and `case` patterns. Undefined means that it could go either way.
import { UNKNOWN } from '../../base/unknown.ts';
import type { Context } from '../analysis.ts';
import { absolute } from '../files.ts';
import { hasMark, isExact, plainUnknowns, type Value } from '../value.ts';
import { integerOf, OPERATIONS } from './arithmetic.ts';
import { EXISTENCE_TEST, noteMissingIf } from './missing-files.ts';
import { compilePattern, escapePattern, hasWildcard, unescapePattern } from './pattern.ts';
import { setVariable } from './scope.ts';
import type { TestExpression, Word } from './syntax.ts';
import { expandPattern, expandText } from './words.ts';
import { hasGroup } from './zsh/globs.ts';

export type Truth = boolean | undefined;

export const not = (truth: Truth): Truth => (truth === undefined ? undefined : !truth);
export const anyOf = (truths: readonly Truth[]): Truth =>
  truths.includes(true) ? true : truths.includes(undefined) ? undefined : false;
const allOf = (truths: readonly Truth[]): Truth => not(anyOf(truths.map(not)));

const COMPARISONS = new Map(
  Object.entries({ '-eq': '==', '-ne': '!=', '-lt': '<', '-le': '<=', '-gt': '>', '-ge': '>=' }),
);
const LONGEST_MATCHED = 4096;

/** Whether a partly known text cannot be this one, by how it ends. */
function endsOtherwise(partial: string, whole: string): boolean {
  const plain = plainUnknowns(partial);
  return !hasMark(whole) && !whole.endsWith(plain.slice(plain.lastIndexOf(UNKNOWN) + 1));
}

function matches({ text, isGuess }: Value, pattern: string, { analysis }: Context): Truth {
  if (pattern === '*') return true;
  if (isGuess || text.length > LONGEST_MATCHED || pattern.length > LONGEST_MATCHED) return undefined;
  if (hasGroup(pattern)) return undefined;
  if (hasMark(text) || hasMark(pattern)) {
    const other = unescapePattern(pattern);
    return !hasWildcard(pattern) && (endsOtherwise(text, other) || endsOtherwise(other, text)) ? false : undefined;
  }
  // Named classes and groups are only approximated.
  if (/\[:|[(|<]/.test(pattern)) return undefined;
  analysis.spend('expansion', text.length * pattern.length);
  if (compilePattern(pattern)(text)) return true;
  // The shell may have been told to ignore case.
  return text !== text.toLowerCase() || pattern !== pattern.toLowerCase()
    ? compilePattern(pattern.toLowerCase())(text.toLowerCase()) && undefined
    : false;
}

export function matchesWord(value: Value, word: Word, context: Context): Truth {
  const { doubts } = context.analysis;
  const pattern = expandPattern(word, context);
  return context.analysis.doubts === doubts ? matches(value, pattern, context) : undefined;
}

/** Whether a file exists is left open, since a program that ran earlier in the call may have made or removed it. */
function unary(operator: string, operand: Value, { scope, analysis }: Context): Truth {
  if (!isExact(operand)) return undefined;
  if (operator === '-n' || operator === '-z') return (operand.text === '') === (operator === '-z');
  if ((operator !== '-h' && operator !== '-L') || scope.elsewhere) return undefined;
  const { real, kind } = analysis.files.resolve(absolute(operand.text, scope.cwd), false);
  return kind === 'file' && !analysis.files.isChanged(real) ? false : undefined;
}

function compare(operator: string, left: Value, right: Value): Truth {
  const operation = OPERATIONS.get(COMPARISONS.get(operator) ?? '');
  const [a, b] = [left, right].map((value) => (isExact(value) ? integerOf(value.text) : undefined));
  return operation && a !== undefined && b !== undefined ? Boolean(operation(a, b)) : undefined;
}

const isEquality = (operator: string): boolean => operator === '=' || operator === '==' || operator === '!=';

/** The arguments of `test`, or of `[` without its last. */
export function decideTest(words: readonly Value[], context: Context): Truth {
  const [first, second, third] = words;
  if (!first) return false;
  if (words.length > 32) return undefined;
  if (!second) return unary('-n', first, context);
  if (words.length === 3 && third && isEquality(second.text)) {
    const isEqual = third.isGuess ? undefined : matches(first, escapePattern(third.text), context);
    return second.text === '!=' ? not(isEqual) : isEqual;
  }
  if (words.length === 3 && third && COMPARISONS.has(second.text)) return compare(second.text, first, third);
  for (const [joiner, combine] of [['-o', anyOf] as const, ['-a', allOf] as const]) {
    const at = words.findIndex(({ text }, index) => index > 1 && text === joiner);
    if (at < 0) continue;
    if (!words.every((word) => isExact(word) && word.text !== '(')) return undefined;
    return combine([decideTest(words.slice(0, at), context), decideTest(words.slice(at + 1), context)]);
  }
  if (first.text === '!') return not(decideTest(words.slice(1), context));
  return third ? undefined : unary(first.text, second, context);
}

/** Only alternatives of plain words are decided, since running a script's own regex could take any time. */
function matchesRegex(value: Value, { text }: Word, { scope }: Context): Truth {
  setVariable(scope, 'BASH_REMATCH', [{ ...value, text: UNKNOWN }]);
  const isPlain = /^\^?(?:[\w-]+|\([\w|-]+\))\$?$/.test(text) && text.length < 256;
  return isPlain && isExact(value) && value.text.length < 256 ? new RegExp(text).test(value.text) : undefined;
}

/** The status of the whole test that shows one of its parts to be true, and the one that shows it to be false. */
interface Implied {
  isTrueIf?: boolean | undefined;
  isFalseIf?: boolean | undefined;
}
const WHOLE: Implied = { isTrueIf: true, isFalseIf: false };

/** What is between `[[` and `]]`. */
export function decideExpression(node: TestExpression, context: Context, implied: Implied = WHOLE): Truth {
  const inner = (operand: TestExpression, own = implied): Truth =>
    context.analysis.nested(() => decideExpression(operand, context, own));
  switch (node.type) {
    case 'TestGroup':
      return inner(node.expression);
    case 'TestNot':
      return node.negations.length % 2 === 1
        ? not(inner(node.operand, { isTrueIf: implied.isFalseIf, isFalseIf: implied.isTrueIf }))
        : inner(node.operand);
    case 'TestLogical':
      return node.operator === '&&'
        ? allOf(node.operands.map((operand) => inner(operand, { isTrueIf: implied.isTrueIf })))
        : anyOf(node.operands.map((operand) => inner(operand, { isFalseIf: implied.isFalseIf })));
    case 'TestUnary': {
      const operand = expandText(node.operand, context);
      if (implied.isFalseIf !== undefined && EXISTENCE_TEST.test(node.operator))
        noteMissingIf(implied.isFalseIf, operand, context);
      return unary(node.operator, operand, context);
    }
    default: {
      const left = expandText(node.left, context);
      if (isEquality(node.operator)) {
        const isMatch = matchesWord(left, node.right, context);
        return node.operator === '!=' ? not(isMatch) : isMatch;
      }
      const right = expandText(node.right, context);
      return node.operator === '=~' ? matchesRegex(left, node.right, context) : compare(node.operator, left, right);
    }
  }
}
