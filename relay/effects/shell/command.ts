import { UNKNOWN } from '../../base/unknown.ts';
import type { Context } from '../analysis.ts';
import { invoke, programName } from '../invoke.ts';
import type { StepBuilder } from '../step-builder.ts';
import { EMPTY, join, NONE, UNKNOWN_VALUE, union, type Value } from '../value.ts';
import { expandRedirects, withRedirects } from './redirects.ts';
import { getVariable, mergeStates, type Scope, type ShellFunction, setVariable, withEntry } from './scope.ts';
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
  setVariable(target, name, values, exports);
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
      const { text, from } = assign(argument, context.scope, false, context);
      words.push({ text: `${argument.name}=${text}`, from });
    }
  }
  return words;
}

function callFunction(definition: ShellFunction, args: readonly Value[], context: Context): Value {
  const { scope } = context;
  const { positional, calls, shadowed } = scope;
  Object.assign(scope, { positional: args, calls: [...calls, definition], shadowed: new Map() });
  const { body, source, origin } = definition;
  const output = context.analysis.from(origin, () => run(body, { ...context, source }));
  for (const state of [scope, ...scope.others]) {
    for (const [local, hidden] of state.shadowed) setVariable(state, local, hidden ?? [UNKNOWN_VALUE]);
    Object.assign(state, { positional, calls, shadowed });
  }
  return output;
}

function dispatch(words: readonly Value[], builder: StepBuilder, context: Context): Value {
  const name = words[0]?.text;
  // `$(< file)` prints the file.
  if (name === undefined) return context.stdin;
  const { functions, calls } = context.scope;
  const definition = functions.get(name);
  // A function that calls itself is followed one level down, where its arguments may differ.
  const isFollowed = definition && calls.indexOf(definition) === calls.lastIndexOf(definition);
  return isFollowed ? callFunction(definition, words.slice(1), context) : invoke(words, builder, context);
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
  const words = expandArguments(node, expanding);
  const redirects = node.redirects.length > 0 ? expandRedirects(node.redirects, expanding) : undefined;
  const { variables, exported } = scope;
  let hasPrefix = false;
  for (const item of node.prefix) {
    if (item.type !== 'Assignment') continue;
    hasPrefix = true;
    assign(item, scope, words.length > 0, context);
  }
  if (words.length === 0 && !redirects) return EMPTY;
  const builder = analysis.open(text, scope);
  const output = redirects
    ? withRedirects(redirects, builder, context, (inner) => dispatch(words, builder, inner))
    : dispatch(words, builder, context);
  if (hasPrefix && words.length > 0) undoPrefix(node, scope, { variables, exported });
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

/** Runs a simple command in each state that the shell may be in, keeping only the steps that differ. */
export function runCommand(node: Command, context: Context): Value {
  const { scope, analysis } = context;
  if (scope.others.length === 0) return runInState(node, context);
  const states = [scope, ...scope.others];
  scope.others = NONE;
  const start = analysis.steps.length;
  const outputs = states.map((state) => runInState(node, { ...context, scope: state }));
  const distinct = new Map(
    analysis.steps.splice(start).map((step) => [JSON.stringify([step, [...(step.run?.env ?? [])]]), step]),
  );
  for (const step of distinct.values()) analysis.steps.push(step);
  mergeStates(scope, states);
  return join([...new Map(outputs.map((output) => [output.text, output])).values()]);
}
