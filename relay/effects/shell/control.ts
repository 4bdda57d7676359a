// No condition is decided: every branch is taken, and every loop runs.
import type { Context } from '../analysis.ts';
import { split, summarise, UNKNOWN_VALUE, type Value } from '../value.ts';
import { mergeStates, setVariable } from './scope.ts';
import type { AndOr, For, If, Select, SyntaxNode, While } from './syntax.ts';
import { inSubshell, joinOutputs, run } from './walk.ts';
import { expandWords } from './words.ts';

/** A loop's remaining turns are taken as one once the call has this many steps, paths or words, or the loop this much text. */
const UNROLLED = { steps: 2_000, paths: 4_000, words: 50_000, text: 1_000_000 };

function leavesShell(node: SyntaxNode | undefined): boolean {
  if (node?.type === 'BraceGroup') return leavesShell(node.body);
  if (node?.type === 'CompoundList') return leavesShell(node.commands.at(-1)?.command);
  return node?.type === 'Command' && node.name?.value === 'exit';
}

/** Runs each branch from the present state. Afterwards the shell may be in the state that any of them left. */
export function runBranches(branches: readonly SyntaxNode[], isExhaustive: boolean, context: Context): Value {
  const outcomes = isExhaustive ? [] : [context.scope];
  const outputs = branches.map((branch) => {
    const inner = inSubshell(context);
    if (!leavesShell(branch)) outcomes.push(inner.scope);
    return run(branch, inner);
  });
  if (outcomes.length > 0) mergeStates(context.scope, outcomes);
  return joinOutputs(outputs, context);
}

export function runIf(node: If, context: Context): Value {
  const arms = [node, ...node.elif];
  const tested = arms.map((arm) => run(arm.clause, context));
  const branches = [...arms.map((arm) => arm.then), ...(node.else ? [node.else] : [])];
  return joinOutputs([...tested, runBranches(branches, node.else !== undefined, context)], context);
}

/** What follows `&&` is taken to run, and what follows `||` to be a fallback. */
export function runAndOr({ commands, operators }: AndOr, context: Context): Value {
  const outputs: Value[] = [];
  for (const [index, command] of commands.entries()) {
    if (operators[index - 1] !== '||') outputs.push(run(command, context));
    else outputs.push({ text: '', from: runBranches([command], false, context).from });
  }
  return joinOutputs(outputs, context);
}

export function forEachTurn(items: readonly Value[], context: Context, turn: (item: Value) => Value): Value {
  const { spent } = context.analysis;
  const textSpent = (): number => spent.characters + spent.expansion;
  const mostText = textSpent() + UNROLLED.text;
  const outputs: Value[] = [];
  for (const [index, item] of items.entries()) {
    const isSpent =
      (['steps', 'paths', 'words'] as const).some((limit) => spent[limit] > UNROLLED[limit]) || textSpent() > mostText;
    const isSummary = isSpent && index < items.length - 1;
    outputs.push(turn(isSummary ? summarise(items.slice(index)) : item));
    if (isSummary) break;
  }
  return joinOutputs(outputs, context);
}

export function runFor({ name, wordlist, body }: For | Select, context: Context): Value {
  const { scope } = context;
  const items = wordlist ? expandWords(wordlist, context) : (scope.positional ?? []);
  return forEachTurn(items.length > 0 ? items : [UNKNOWN_VALUE], context, (item) => {
    for (const state of [scope, ...scope.others]) setVariable(state, name.value, [item]);
    return run(body, context);
  });
}

/** A `while read` loop takes a turn for each line that is known to reach it. Any other takes one. */
export function runWhile({ clause, body }: While, context: Context): Value {
  const condition = clause.commands[0]?.command;
  const first = condition?.type === 'AndOr' ? condition.commands[0] : condition;
  const lines = first?.type === 'Command' && first.name?.value === 'read' ? split(context.stdin, '\n') : [];
  context.analysis.spend('expansion', context.stdin.text.length);
  return forEachTurn(lines.length > 0 ? lines : [context.stdin], context, (line) => {
    const turn = { ...context, stdin: line };
    run(clause, turn);
    return run(body, turn);
  });
}
