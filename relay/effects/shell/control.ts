// Branches. A condition that is known takes one branch, and any other takes them all.
import type { Analysis, Context } from '../analysis.ts';
import type { LineFacts } from '../line-facts.ts';
import { EMPTY, NONE, type Value } from '../value.ts';
import { anyOf, matchesWord, type Truth } from './conditions.ts';
import { doubtChanges, inEachState, partByStatus, setStatus, snapshot } from './flow.ts';
import { missingInAll } from './missing-files.ts';
import { mergeStates, type Scope, statesOf } from './scope.ts';
import type { AndOr, Case, CaseItem, If, SyntaxNode } from './syntax.ts';
import { joinOutputs, run } from './walk.ts';
import { expandText } from './words.ts';

/** A loop's remaining turns are taken as one once the call has this many steps, paths or words, or the loop this much text. */
const UNROLLED = { steps: 2_000, paths: 4_000, words: 50_000, text: 1_000_000 };

export const isSpent = ({ spent }: Analysis): boolean =>
  (['steps', 'paths', 'words'] as const).some((limit) => spent[limit] > UNROLLED[limit]);

export function forEachTurn(items: readonly Value[], context: Context, turn: (item: Value) => Value): Value {
  const { spent } = context.analysis;
  const textSpent = (): number => spent.characters + spent.expansion;
  const mostText = textSpent() + UNROLLED.text;
  const outputs: Value[] = [];
  for (const [index, item] of items.entries()) {
    const isSummary = (isSpent(context.analysis) || textSpent() > mostText) && index < items.length - 1;
    for (const each of isSummary ? context.analysis.files.summaries.ofTurns(items.slice(index)) : [item])
      outputs.push(turn(each));
    if (isSummary) break;
  }
  return joinOutputs(outputs, context);
}

/** Runs a branch from these states, and adds those that it leaves to the outcomes. */
function runFrom(states: readonly Scope[], branch: SyntaxNode, outcomes: Scope[], context: Context): Value {
  mergeStates(context.scope, states);
  const output = run(branch, context);
  outcomes.push(...snapshot(context.scope));
  return output;
}

export function runIf(node: If, context: Context): Value {
  const { scope } = context;
  const outputs: Value[] = [];
  const outcomes: Scope[] = [];
  const { facts } = context.analysis.files;
  const left: LineFacts['state'][] = [];
  let mayFallThrough = true;
  for (const arm of [node, ...node.elif]) {
    outputs.push(run(arm.clause, context));
    const { taken, skipped } = partByStatus(context, true);
    const before = facts.state;
    outputs.push(runFrom(taken, arm.then, outcomes, context));
    if (taken.length > 0) left.push(facts.state);
    facts.merge([before]);
    mayFallThrough &&= skipped.length > 0;
    mergeStates(scope, skipped);
  }
  if (node.else) outputs.push(run(node.else, context));
  else setStatus(scope, true);
  facts.merge(mayFallThrough ? [...left, facts.state] : left);
  mergeStates(scope, node.else ? [...outcomes, scope] : [scope, ...outcomes]);
  return joinOutputs(outputs, context);
}

/** Which items each state enters, and which states may enter none. */
function chooseItems({ word, items }: Case, context: Context): { entering: Map<CaseItem, Scope[]>; passing: Scope[] } {
  const entering = new Map<CaseItem, Scope[]>(items.map((item) => [item, []]));
  const passing: Scope[] = [];
  inEachState(context, (inner) => {
    const value = expandText(word, inner);
    for (const item of items) {
      const isMatch: Truth = anyOf(item.pattern.map((pattern) => matchesWord(value, pattern, inner)));
      if (isMatch !== undefined) context.analysis.decisions++;
      if (isMatch !== false) entering.get(item)?.push({ ...inner.scope, others: NONE });
      if (isMatch && item.terminator !== ';;&') return EMPTY;
    }
    passing.push({ ...inner.scope, others: NONE, succeeded: true });
    return EMPTY;
  });
  return { entering, passing };
}

export function runCase(node: Case, context: Context): Value {
  const { entering, passing: outcomes } = chooseItems(node, context);
  const outputs: Value[] = [];
  let carried: Scope[] = [];
  let fallsThrough = false;
  const { facts } = context.analysis.files;
  const before = facts.state;
  const factsLeft = outcomes.length > 0 ? [before] : [];
  for (const [item, states] of entering) {
    const left: Scope[] = [];
    const from = states.length > 0 || fallsThrough ? [...states, ...carried] : [];
    if (from.length === 0) continue;
    fallsThrough = item.terminator === ';&';
    if (carried.length === 0) facts.merge([before]);
    outputs.push(runFrom(from, item.body, left, context));
    factsLeft.push(facts.state);
    // After `;;&` the later patterns are tried too, so the state may enter the next item or none.
    carried = item.terminator === ';&' || item.terminator === ';;&' ? left : [];
    if (item.terminator !== ';&') outcomes.push(...left);
  }
  facts.merge(factsLeft);
  mergeStates(context.scope, [...outcomes, ...carried]);
  return joinOutputs(outputs, context);
}

function isTest(node: SyntaxNode | undefined): boolean {
  if (node?.type === 'Command') return node.name?.value === '[' || node.name?.value === 'test';
  return node?.type === 'TestCommand' || node?.type === 'ArithmeticCommand';
}

/**
 * A program before `&&` is taken to succeed, so that `mkdir x && cd x` leaves the shell in one folder. That is only a
 * guess, so it decides no later condition and hides nothing behind an `exit`. What follows `||` is a fallback.
 */
export function runAndOr({ commands, operators }: AndOr, context: Context): Value {
  const { scope } = context;
  const outputs: Value[] = [];
  for (const [index, command] of commands.entries()) {
    if (index === 0) {
      outputs.push(run(command, context));
      continue;
    }
    const isAnd = operators[index - 1] === '&&';
    const isAssumed =
      isAnd &&
      !context.analysis.fails &&
      !isTest(commands[index - 1]) &&
      statesOf(scope).every((state) => state.succeeded === undefined);
    const { taken, skipped } = partByStatus(context, isAnd);
    const jumps = scope.flow.jumps.length;
    const outcomes: Scope[] = [];
    const { facts } = context.analysis.files;
    const before = facts.state;
    const output = runFrom(taken, command, outcomes, context);
    if (skipped.length > 0 && (!isAnd || isTest(commands[index - 1]))) facts.merge([before, facts.state]);
    outputs.push(isAnd || skipped.length === 0 ? output : { text: '', from: output.from });
    const keepsArguments = outcomes.every((state) => skipped.some(({ positional }) => positional === state.positional));
    if (isAssumed && scope.flow.jumps.length === jumps && keepsArguments) {
      doubtChanges(scope, skipped);
      setStatus(scope, undefined);
      const missing = missingInAll([...outcomes, ...skipped]);
      for (const state of statesOf(scope)) state.missing = missing;
    } else mergeStates(scope, isAnd ? [...outcomes, ...skipped] : [...skipped, ...outcomes]);
  }
  return joinOutputs(outputs, context);
}
