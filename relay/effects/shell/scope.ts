import { UNKNOWN } from '../../base/unknown.ts';
import type { Origin } from '../analysis.ts';
import { checkLimit } from '../limits.ts';
import { guess, isExact, join, literal, NAME, NONE, plainUnknowns, UNKNOWN_VALUE, type Value } from '../value.ts';
import type { World } from '../world.ts';
import { type Missing, missingInAll, settled } from './missing-files.ts';
import type { FunctionDefinition } from './syntax.ts';

export interface ShellFunction {
  body: FunctionDefinition['body'];
  source: string;
  origin: Origin | undefined;
  /** `$BASH_SOURCE` where it was defined. */
  sourceFile: Value | undefined;
  isExported: boolean;
}

/** A state that has left the code, and where it will go on. */
export interface Jump {
  kind: 'exit' | 'return' | 'break' | 'continue';
  /** Of loops. */
  levels: number;
  state: Scope;
}

/** A shell's state. Its collections are replaced and never changed, so a copy is cheap. */
export interface Scope {
  /** With symlinks as spelt, like `$PWD`. */
  cwd: string;
  previousCwd: string;
  pushedFolders: readonly string[];
  /** A plain variable is an array of one. */
  variables: ReadonlyMap<string, readonly Value[]>;
  exported: ReadonlyMap<string, string>;
  /** `$1` onwards, if known. */
  positional: readonly Value[] | undefined;
  scriptName: Value;
  /** The file being run or sourced, as it was spelt. */
  sourceFile: Value | undefined;
  dialect: 'bash' | 'zsh';
  /** The last command's status, if known. */
  succeeded: boolean | undefined;
  missing: Missing | undefined;
  /** No state gets this far, so nothing runs. */
  isStopped: boolean;
  /** Shared by all the states of one shell. */
  flow: { jumps: Jump[]; loops: number; canReturn: boolean };
  functions: ReadonlyMap<string, ShellFunction>;
  /** The functions and the scripts being run, so that recursion ends. */
  calls: readonly (ShellFunction | string)[];
  /** What the running function's `local` variables hide. */
  shadowed: ReadonlyMap<string, readonly Value[] | undefined>;
  /** On another machine or in a container. */
  elsewhere: boolean;
  /** Other states that the shell may be in, had other branches been taken. */
  others: readonly Scope[];
}

const nothing: ReadonlyMap<string, never> = new Map<string, never>();
const MOST_STATES = 4;

/** `$0` outside a script. */
const SOME_SHELL = literal(`${UNKNOWN}/bash`);

export const newScope = (cwd: string, dialect: Scope['dialect'] = 'bash'): Scope => ({
  cwd,
  previousCwd: UNKNOWN,
  pushedFolders: NONE,
  variables: nothing,
  exported: nothing,
  positional: undefined,
  scriptName: SOME_SHELL,
  sourceFile: undefined,
  dialect,
  succeeded: undefined,
  missing: undefined,
  isStopped: false,
  flow: { jumps: [], loops: 0, canReturn: false },
  functions: nothing,
  calls: NONE,
  shadowed: nothing,
  elsewhere: false,
  others: NONE,
});

/** The state of a subshell. */
export function copyScope(scope: Scope): Scope {
  const flow = { jumps: [], loops: 0, canReturn: scope.flow.canReturn };
  return {
    ...scope,
    flow,
    others: scope.others.length === 0 ? NONE : scope.others.map((other) => ({ ...other, flow })),
  };
}

export const statesOf = (scope: Scope): Scope[] => (scope.isStopped ? [] : [scope, ...scope.others]);

/** What a program started from this shell inherits. */
export function childScope(scope: Scope, cwd: string, env: ReadonlyMap<string, string>): Scope {
  const variables = new Map<string, readonly Value[]>();
  for (const [name, text] of env) {
    const own = scope.variables.get(name);
    variables.set(name, own && plainUnknowns(own[0]?.text ?? '') === text ? own : [literal(text)]);
  }
  const { calls, elsewhere } = scope;
  const functions =
    scope.functions.size === 0 ? nothing : new Map([...scope.functions].filter(([, { isExported }]) => isExported));
  return { ...newScope(cwd), variables, exported: env, functions, calls, elsewhere, missing: settled(scope.missing) };
}

export function withEntry<T>(map: ReadonlyMap<string, T>, name: string, value: T): ReadonlyMap<string, T> {
  checkLimit('variables', map.size + 1);
  return new Map(map).set(name, value);
}

export const withoutEntry = <T>(map: ReadonlyMap<string, T>, name: string): ReadonlyMap<string, T> =>
  map.has(name) ? new Map([...map].filter(([other]) => other !== name)) : map;

export function setVariable(scope: Scope, name: string, values: readonly Value[], exports = false): void {
  scope.variables = withEntry(scope.variables, name, values);
  if (exports || scope.exported.has(name)) {
    scope.exported = withEntry(scope.exported, name, plainUnknowns(values[0]?.text ?? ''));
  }
}

export function unexport(scope: Scope, name: string): void {
  scope.exported = withoutEntry(scope.exported, name);
}

const nameLike = new Set(['$', '!', '?', 'RANDOM', 'PPID', 'BASHPID', 'UID', 'USER', 'LOGNAME', 'HOSTNAME']);

function inherited(name: string, scope: Scope, world: World): string | undefined {
  if (nameLike.has(name)) return NAME;
  switch (name) {
    case 'PWD':
      return scope.cwd;
    case 'OLDPWD':
      return scope.previousCwd;
    case 'HOME':
      return world.home;
    case 'TMPDIR':
      return world.tempDirs[0];
    case 'HOLDGATE_HOME':
      return world.holdgateHome;
    case world.shellVariables?.agentHome:
      return world.agentHome;
    case world.shellVariables?.project:
      return world.roots.at(-1);
    case 'SHELL':
      return `${UNKNOWN}/${scope.dialect === 'zsh' ? 'zsh' : 'sh'}`;
    case 'OPTIND':
      return '1';
    case 'IFS':
      return ' \t\n';
    default:
      return undefined;
  }
}

const isOneWord = (value: Value): boolean => value.isOneWord || isExact(value);

/** An unknown among the words may stand for several or for none, so it makes their count a guess. */
export function countOf(values: readonly Value[] | undefined): Value {
  if (!values) return literal(NAME);
  const count = literal(String(values.length));
  return values.every(isOneWord) ? count : guess(count);
}

/** For the same reason, which word comes after an unknown one is a guess. */
export function elementAt(values: readonly Value[], index: number): readonly Value[] {
  const found = values.slice(index, index + 1);
  if (values.every((value, at) => at >= index || isOneWord(value))) return found;
  return [guess(found[0] ?? literal(''))];
}

/** Undefined for a variable that neither the call nor the world sets. */
export function getVariable(name: string, scope: Scope, world: World): readonly Value[] | undefined {
  if (name === '@' || name === '*' || (name === 'argv' && scope.dialect === 'zsh')) return scope.positional;
  if (name === '0') return [scope.scriptName];
  if (name === '#') return [countOf(scope.positional)];
  if (name === 'BASH_SOURCE' && scope.sourceFile) return [scope.sourceFile, UNKNOWN_VALUE];
  if (/^\d/.test(name)) return scope.positional && elementAt(scope.positional, Number(name) - 1);
  const own = scope.variables.get(name);
  if (own) return own;
  const text = inherited(name, scope, world);
  return text === undefined ? undefined : [literal(text)];
}

const areSame = (a: readonly Value[] | undefined, b: readonly Value[] | undefined): boolean =>
  a === b ||
  (a !== undefined &&
    a.length === b?.length &&
    a.every(({ text, isGuess }, index) => text === b[index]?.text && isGuess === b[index].isGuess));

const isSameState = (a: Scope, b: Scope): boolean =>
  a.cwd === b.cwd && a.variables === b.variables && a.functions === b.functions && areSame(a.positional, b.positional);

/** Makes `state` stand for `other` too, by forgetting where they differ. */
function blur(state: Scope, other: Scope): void {
  if (state.cwd !== other.cwd) state.cwd = UNKNOWN;
  if (!areSame(state.positional, other.positional)) state.positional = undefined;
  if (state.functions !== other.functions) state.functions = new Map([...other.functions, ...state.functions]);
  const variables = new Map(state.variables);
  for (const name of new Set([...variables.keys(), ...other.variables.keys()])) {
    const [own, values] = [variables.get(name), other.variables.get(name)];
    if (areSame(own, values)) continue;
    const kept = own && values && join(own).text !== join(values).text ? NONE : (own ?? values ?? NONE);
    variables.set(name, kept.length > 0 ? kept.map(guess) : [UNKNOWN_VALUE]);
  }
  state.variables = variables;
}

/** Leaves the scope in any of these states. With none, it is stopped. */
export function mergeStates(scope: Scope, outcomes: readonly Scope[]): void {
  const states: Scope[] = [];
  for (const state of outcomes.flatMap(statesOf)) {
    const same = states.find((kept) => isSameState(kept, state));
    const kept = same ?? states[MOST_STATES - 1];
    if (kept) kept.missing = missingInAll([kept, state]);
    if (!kept) states.push({ ...state, others: NONE });
    else if (kept.succeeded !== state.succeeded) kept.succeeded = undefined;
    if (kept && !same) blur(kept, state);
  }
  Object.assign(scope, states[0], { others: states.slice(1), isStopped: states.length === 0 });
}
