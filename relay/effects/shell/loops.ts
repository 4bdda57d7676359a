// A loop over known words or arguments takes a turn for each. In any other, one turn stands for them all.
import type { Context } from '../analysis.ts';
import { EMPTY, guess, isExact, split, UNKNOWN_VALUE, type Value } from '../value.ts';
import { runArithmetic } from './arithmetic.ts';
import { forEachTurn, isSpent } from './control.ts';
import { arrivals, doubtChanges, inEachState, partByStatus, setStatus, snapshot } from './flow.ts';
import { mergeStates, type Scope, setVariable, statesOf } from './scope.ts';
import type { ArithmeticFor, For, Select, SyntaxNode, While } from './syntax.ts';
import { joinOutputs, run } from './walk.ts';
import { expandWords } from './words.ts';

const MOST_ARGUMENT_TURNS = 256;
/** A turn that stands for many is taken again while it changes what its conditions were decided by. */
const MOST_REPEATS = 4;

/** Runs a whole loop, which `break` leaves. */
function inLoop({ scope }: Context, work: () => Value): Value {
  const { flow } = scope;
  const since = flow.jumps.length;
  flow.loops++;
  const output = work();
  flow.loops--;
  mergeStates(scope, [scope, ...arrivals(scope, since, 'break')]);
  setStatus(scope, undefined);
  return output;
}

function runBody(body: SyntaxNode, context: Context): Value {
  const { scope } = context;
  const since = scope.flow.jumps.length;
  const output = run(body, context);
  const continued = arrivals(scope, since, 'continue');
  if (continued.length > 0) mergeStates(scope, [scope, ...continued]);
  return output;
}

/** Takes a turn that may happen any number of times, or never. */
function anyTurns({ scope, analysis }: Context, turn: () => Value): Value {
  const outputs: Value[] = [];
  for (let repeats = 0; repeats < MOST_REPEATS; repeats++) {
    const before = snapshot(scope);
    const { decisions } = analysis;
    outputs.push(turn());
    if (scope.isStopped) mergeStates(scope, before);
    let isChanged = doubtChanges(scope, before);
    for (const state of statesOf(scope)) {
      if (before.some(({ positional }) => positional === state.positional)) continue;
      state.positional = undefined;
      isChanged = true;
    }
    if (!isChanged || analysis.decisions === decisions) break;
  }
  return outputs.at(-1) ?? EMPTY;
}

function runForInState(node: For | Select, words: readonly Value[], context: Context): Value {
  const { scope } = context;
  // The user of a menu picks any item, any number of times.
  const items = node.type === 'Select' ? words.map(guess) : words;
  return inLoop(context, () =>
    forEachTurn(items, context, (item) => {
      const turn = (): Value => {
        for (const state of statesOf(scope)) setVariable(state, node.name.value, [item]);
        return runBody(node.body, context);
      };
      return isExact(item) ? turn() : anyTurns(context, turn);
    }),
  );
}

export function runFor(node: For | Select, context: Context): Value {
  const { wordlist } = node;
  const inState = (inner: Context): Value => {
    const { doubts } = inner.analysis;
    const words = wordlist ? expandWords(wordlist, inner) : (inner.scope.positional ?? [UNKNOWN_VALUE]);
    return runForInState(node, words.length > 0 || inner.analysis.doubts === doubts ? words : [UNKNOWN_VALUE], inner);
  };
  const differs = !wordlist || wordlist.some(({ text }) => /[$`*?[]/.test(text));
  return differs ? inEachState(context, inState) : inState(context);
}

export function runArithmeticFor({ initialize, test, update, body }: ArithmeticFor, context: Context): Value {
  inEachState(context, (inner) => {
    for (const part of [initialize, test, update]) runArithmetic(part, inner);
    return EMPTY;
  });
  return inLoop(context, () => anyTurns(context, () => runBody(body, context)));
}

/** Changes with each argument that a loop takes by `shift` or `getopts`. */
const placeInArguments = ({ positional, variables }: Scope): string =>
  `${positional?.length} ${variables.get('OPTIND')?.map(({ text }) => text)}`;

/** Takes turns for as long as each uses up an argument, and then one for any that remain. */
function runConditionalLoop({ kind, clause, body }: While, context: Context): Value {
  const { scope, analysis } = context;
  const ended: Scope[] = [];
  const turn = (): Value => {
    run(clause, context);
    const { taken, skipped } = partByStatus(context, kind === 'while');
    ended.push(...skipped);
    mergeStates(scope, taken);
    return runBody(body, context);
  };
  const outputs: Value[] = [];
  const takesArguments = scope.positional && /\b(?:shift|getopts)\b/.test(context.source.slice(clause.pos, body.end));
  for (
    let turns = 0;
    takesArguments && turns < MOST_ARGUMENT_TURNS && !scope.isStopped && !isSpent(analysis);
    turns++
  ) {
    const before = statesOf(scope).map(placeInArguments).join();
    outputs.push(turn());
    if (statesOf(scope).map(placeInArguments).join() === before) break;
  }
  if (scope.isStopped) mergeStates(scope, ended);
  else {
    const known = ended.splice(0);
    const since = scope.flow.jumps.length;
    let isEntered = false;
    const output = anyTurns(context, () => {
      const printed = turn();
      isEntered ||= !scope.isStopped || scope.flow.jumps.length > since;
      return printed;
    });
    outputs.push(output);
    mergeStates(scope, isEntered ? [scope, ...known] : [...ended, ...known]);
  }
  return joinOutputs(outputs, context);
}

/** A `while read` loop takes a turn for each line that is known to reach it. */
export function runWhile(node: While, context: Context): Value {
  const condition = node.clause.commands[0]?.command;
  const first = condition?.type === 'AndOr' ? condition.commands[0] : condition;
  const lines = first?.type === 'Command' && first.name?.value === 'read' ? split(context.stdin, '\n') : [];
  context.analysis.spend('expansion', context.stdin.text.length);
  if (lines.length === 0) return inLoop(context, () => runConditionalLoop(node, context));
  return inLoop(context, () =>
    forEachTurn(lines, context, (stdin) =>
      anyTurns(context, () => {
        run(node.clause, { ...context, stdin });
        return runBody(node.body, { ...context, stdin });
      }),
    ),
  );
}
