import { UNKNOWN } from '../../base/unknown.ts';
import type { Context } from '../analysis.ts';
import { invoke, programName } from '../invoke.ts';
import type { StepBuilder } from '../step-builder.ts';
import { EMPTY, guess, isExact, join, NONE, UNKNOWN_VALUE, union, type Value } from '../value.ts';
import { integerOf } from './arithmetic.ts';
import { decideTest } from './conditions.ts';
import { inEachState, jump, setStatus, untilReturn } from './flow.ts';
import { noteFileProbe, settled } from './missing-files.ts';
import { expandRedirects, withRedirects } from './redirects.ts';
import { getVariable, type Scope, type ShellFunction, setVariable, statesOf, withEntry } from './scope.ts';
import type { Assignment, Command } from './syntax.ts';
import { run } from './walk.ts';
import { expandText, expandWord, expandWords } from './words.ts';

/** Performs an assignment in `target`, and returns its value. */
function assign({ name, value, append, index }: Assignment, target: Scope, exports: boolean, context: Context): Value {
  const added = value.type === 'ArrayValue' ? expandWords(value.elements, context) : [expandText(value, context)];
  if (index) expandText(index, context);
  const old = append || index ? (getVariable(name, target, context.analysis.world) ?? NONE) : NONE;
  context.analysis.spend('words', old.length);
  const values = value.type === 'ArrayValue' || index ? [...old, ...added] : [join([...old.slice(0, 1), ...added])];
  context.analysis.spend('expansion', values[0]?.text.length ?? 0);
  context.analysis.spendOnScope(target);
  // An element is added at the end, wherever its index would put it.
  const placed = index ? values.map(guess) : values;
  const isElement = value.type === 'ArrayValue';
  setVariable(
    target,
    name,
    target.dialect === 'zsh' ? placed.map((each) => ({ ...each, isElement })) : placed,
    exports,
  );
  return values[0] ?? EMPTY;
}

function shadow({ args }: Command, scope: Scope): void {
  for (const argument of args) {
    const name = argument.type === 'Assignment' ? argument.name : argument.text;
    if (!scope.shadowed.has(name)) scope.shadowed = withEntry(scope.shadowed, name, scope.variables.get(name));
  }
}

function expandArguments(node: Command, context: Context): Value[] {
  const words: Value[] = [];
  if (node.name) expandWord(node.name, words, context);
  if (node.name?.text === 'local') shadow(node, context.scope);
  for (const argument of node.suffix) {
    if (argument.type === 'Word') expandWord(argument, words, context);
    else if (argument.type === 'Assignment') {
      const value = assign(argument, context.scope, false, context);
      words.push({ ...value, text: `${argument.name}=${value.text}` });
    }
  }
  return words;
}

/** Notes whose words these are, in case the script or function that is given them runs them as a command. */
export const handedOver = (args: readonly Value[], { analysis }: Context): Value[] =>
  args.map((value) => (value.givenAt === undefined ? { ...value, givenAt: analysis.via.length } : value));

function callFunction(definition: ShellFunction, args: readonly Value[], context: Context): Value {
  const { scope, analysis } = context;
  const { positional, calls, shadowed, sourceFile } = scope;
  const { body, source, origin } = definition;
  Object.assign(scope, {
    positional: origin?.text === analysis.origin?.text ? args : handedOver(args, context),
    calls: [...calls, definition],
    shadowed: new Map(),
    sourceFile: definition.sourceFile,
  });
  const output = untilReturn(scope, () => analysis.from(origin, () => run(body, { ...context, source })));
  for (const state of [scope, ...scope.others]) {
    for (const [local, hidden] of state.shadowed) setVariable(state, local, hidden ?? [UNKNOWN_VALUE]);
    Object.assign(state, { positional, calls, shadowed, sourceFile });
  }
  return output;
}

/** For the builtins that only give a status or leave the code. A program of the same name, like `./test`, is none. */
function steer([name, ...args]: readonly Value[], context: Context): void {
  const { scope } = context;
  const [first] = args;
  const number = first && isExact(first) ? integerOf(first.text) : undefined;
  switch (name?.isGuess ? undefined : name?.text) {
    case 'true':
    case ':':
    case 'false':
      scope.succeeded = name?.text !== 'false';
      return;
    case 'test':
      scope.succeeded = decideTest(args, context);
      return;
    case '[':
      if (args.at(-1)?.text === ']') scope.succeeded = decideTest(args.slice(0, -1), context);
      return;
    case 'exec':
      if (first && isExact(first) && first.text[0] !== '-') jump(scope, 'exit');
      return;
    case 'exit':
      if (args.length < 2 && first?.text !== '--help') jump(scope, 'exit');
      return;
    case 'return':
      scope.succeeded = number === undefined ? undefined : number % 256 === 0;
      if (scope.flow.canReturn) jump(scope, 'return');
      else scope.succeeded = undefined;
      return;
    case 'break':
    case 'continue':
      if (scope.flow.loops > 0 && (!first || (number ?? 0) > 0))
        jump(scope, name?.text === 'break' ? 'break' : 'continue', Math.min(number ?? 1, scope.flow.loops));
      return;
    default:
  }
}

function dispatch(words: readonly Value[], builder: StepBuilder, context: Context): Value {
  const name = words[0]?.text;
  // `$(< file)` prints the file.
  if (name === undefined) return context.stdin;
  const { functions, calls } = context.scope;
  const definition = functions.get(name);
  // A function that calls itself is followed one level down, where its arguments may differ.
  const isFollowed = definition && calls.indexOf(definition) === calls.lastIndexOf(definition);
  if (isFollowed) return callFunction(definition, words.slice(1), context);
  const output = invoke(words, builder, context);
  if (!definition) steer(words, context);
  return output;
}

/** In `curl URL > >(sh)`, the substitution reads what the command writes. */
function feedingSubstitutions(node: Command, text: string, context: Context): Context {
  if (!node.name || !text.includes('>(')) return context;
  const program = programName(node.name.value, context.analysis.world);
  return { ...context, stdin: { text: UNKNOWN, from: union(context.stdin.from, [program]) } };
}

function runInState(node: Command, context: Context): Value {
  const { analysis, scope } = context;
  const text = context.source.slice(node.pos, node.end);
  const expanding = feedingSubstitutions(node, text, context);
  const { doubts } = analysis;
  scope.missing = settled(scope.missing);
  const words = expandArguments(node, expanding);
  // A guess that expands to nothing leaves no word to carry the doubt.
  const isDoubtful = analysis.doubts !== doubts && /^(?:test|\[)$/.test(words[0]?.text ?? '');
  const redirects = node.redirects.length > 0 ? expandRedirects(node.redirects, expanding) : undefined;
  const { variables, exported } = scope;
  let hasPrefix = false;
  for (const item of node.prefix) {
    if (item.type !== 'Assignment') continue;
    hasPrefix = true;
    assign(item, scope, words.length > 0, context);
  }
  scope.succeeded = words.length === 0 && !redirects && analysis.doubts === doubts ? true : undefined;
  if (words.length === 0 && !redirects) return EMPTY;
  analysis.atOffset(context.source, node.pos);
  const builder = analysis.open(text, scope);
  const output = redirects
    ? withRedirects(redirects, builder, context, (inner) => dispatch(words, builder, inner))
    : dispatch(words, builder, context);
  if (redirects || isDoubtful) setStatus(scope, undefined);
  noteFileProbe(words, context);
  if (analysis.fails?.(analysis.steps.slice(analysis.steps.lastIndexOf(builder.step)))) setStatus(scope, false);
  if (hasPrefix && words.length > 0)
    for (const state of statesOf(scope)) undoPrefix(node, state, { variables, exported });
  return output;
}

/** A prefix lasts for one command, but what that command set stays: `IFS= read line`. */
function undoPrefix(node: Command, scope: Scope, before: Pick<Scope, 'variables' | 'exported'>): void {
  const names = new Set(node.prefix.map((item) => (item.type === 'Assignment' ? item.name : '')));
  const restore = <T>(now: ReadonlyMap<string, T>, old: ReadonlyMap<string, T>): Map<string, T> =>
    new Map([...[...now].filter(([name]) => !names.has(name)), ...[...old].filter(([name]) => names.has(name))]);
  scope.variables = restore(scope.variables, before.variables);
  scope.exported = restore(scope.exported, before.exported);
}

export const runCommand = (node: Command, context: Context): Value =>
  inEachState(context, (inner) => runInState(node, inner));
