// Enough arithmetic to count arguments and compare numbers. Undefined stands for a number that is not known.
import type { Context } from '../analysis.ts';
import { isExact, literal, NAME } from '../value.ts';
import { getVariable, setVariable } from './scope.ts';
import { type ArithmeticExpression, nodesWithin } from './syntax.ts';
import { runSubstitutionsIn } from './walk.ts';

/** A leading zero makes a number octal, so such numbers are left unknown. */
export const integerOf = (text: string): number | undefined =>
  /^-?(?:0|[1-9]\d{0,8})$/.test(text) ? Number(text) : undefined;

export const OPERATIONS = new Map<string, (a: number, b: number) => number | boolean>([
  ['+', (a, b) => a + b],
  ['-', (a, b) => a - b],
  ['==', (a, b) => a === b],
  ['!=', (a, b) => a !== b],
  ['<', (a, b) => a < b],
  ['<=', (a, b) => a <= b],
  ['>', (a, b) => a > b],
  ['>=', (a, b) => a >= b],
  ['&&', (a, b) => a !== 0 && b !== 0],
  ['||', (a, b) => a !== 0 || b !== 0],
]);

const ASSIGNING = /^(?:\+\+|--|(?:[-+*/%&|^]|<<|>>)?=)$/;

function numberNamed(word: string, { scope, analysis }: Context): number | undefined {
  if (/^-?\d/.test(word)) return integerOf(word);
  const name = /^\$?(\w+|#)$|^\$\{(\w+|#)\}$/.exec(word);
  const value = name && getVariable(name[1] ?? name[2] ?? '', scope, analysis.world)?.[0];
  return value && isExact(value) ? integerOf(value.text) : undefined;
}

function evaluate(node: ArithmeticExpression, context: Context, depth: number): number | undefined {
  if (depth > 16) return undefined;
  const inner = (operand: ArithmeticExpression): number | undefined => evaluate(operand, context, depth + 1);
  if (node.type === 'ArithmeticWord') return numberNamed(node.value, context);
  if (node.type === 'ArithmeticGroup') return inner(node.expression);
  if (node.type === 'ArithmeticUnary') {
    const operand = inner(node.operand);
    if (operand === undefined) return undefined;
    return node.operator === '!' ? Number(operand === 0) : node.operator === '-' ? -operand : undefined;
  }
  if (node.type !== 'ArithmeticBinary') return undefined;
  const [left, right, operation] = [inner(node.left), inner(node.right), OPERATIONS.get(node.operator)];
  return operation && left !== undefined && right !== undefined ? Number(operation(left, right)) : undefined;
}

/** For arithmetic that may assign to any variable that it names. */
export function forgetNumbers(text: string, { scope, analysis }: Context): void {
  for (const name of new Set(text.match(/[A-Za-z_]\w*/g))) {
    analysis.spendOnScope(scope);
    setVariable(scope, name, [literal(NAME)]);
  }
}

export function runArithmetic(expression: ArithmeticExpression | undefined, context: Context): number | undefined {
  if (!expression) return undefined;
  runSubstitutionsIn(expression, context);
  let assigns = false;
  for (const node of nodesWithin(expression, ({ type }) => type.startsWith('Arithmetic'))) {
    if ((node.type !== 'ArithmeticBinary' && node.type !== 'ArithmeticUnary') || !ASSIGNING.test(node.operator))
      continue;
    const target = node.type === 'ArithmeticBinary' ? node.left : node.operand;
    if (target.type === 'ArithmeticWord') forgetNumbers(target.value, context);
    assigns = true;
  }
  return assigns ? undefined : evaluate(expression, context, 0);
}
