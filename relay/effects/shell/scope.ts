import { UNKNOWN } from '../../base/unknown.ts';
import type { Origin } from '../analysis.ts';
import { checkLimit } from '../limits.ts';
import { join, literal, NAME, NONE, plainUnknowns, UNKNOWN_VALUE, type Value } from '../value.ts';
import type { World } from '../world.ts';
import type { FunctionDefinition } from './syntax.ts';

export interface ShellFunction {
  body: FunctionDefinition['body'];
  source: string;
  origin: Origin | undefined;
  isExported: boolean;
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

export const newScope = (cwd: string): Scope => ({
  cwd,
  previousCwd: UNKNOWN,
  pushedFolders: NONE,
  variables: nothing,
  exported: nothing,
  positional: undefined,
  scriptName: UNKNOWN_VALUE,
  functions: nothing,
  calls: NONE,
  shadowed: nothing,
  elsewhere: false,
  others: NONE,
});

export const copyScope = (scope: Scope): Scope => ({
  ...scope,
  others: scope.others.length === 0 ? NONE : scope.others.map((other) => ({ ...other })),
});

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
  return { ...newScope(cwd), variables, exported: env, functions, calls, elsewhere };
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

const nameLike = new Set(['$', '!', '?', '#', 'RANDOM', 'PPID', 'BASHPID', 'UID', 'USER', 'LOGNAME', 'HOSTNAME']);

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
      return `${UNKNOWN}/sh`;
    case 'IFS':
      return ' \t\n';
    default:
      return undefined;
  }
}

/** Undefined for a variable that neither the call nor the world sets. */
export function getVariable(name: string, scope: Scope, world: World): readonly Value[] | undefined {
  if (name === '@' || name === '*') return scope.positional;
  if (name === '0') return [scope.scriptName];
  if (/^\d/.test(name)) return scope.positional?.slice(Number(name) - 1, Number(name));
  const own = scope.variables.get(name);
  if (own) return own;
  const text = inherited(name, scope, world);
  return text === undefined ? undefined : [literal(text)];
}

const isSameState = (a: Scope, b: Scope): boolean =>
  a.cwd === b.cwd && a.variables === b.variables && a.positional === b.positional && a.functions === b.functions;

/** Makes `state` stand for `other` too, by forgetting where they differ. */
function blur(state: Scope, other: Scope): void {
  if (state.cwd !== other.cwd) state.cwd = UNKNOWN;
  if (state.positional !== other.positional) state.positional = undefined;
  const variables = new Map(state.variables);
  for (const [name, values] of other.variables) {
    const own = variables.get(name);
    if (!own) variables.set(name, values);
    else if (own !== values && join(own).text !== join(values).text) variables.set(name, [UNKNOWN_VALUE]);
  }
  state.variables = variables;
}

/** Leaves the scope in any of these states. */
export function mergeStates(scope: Scope, outcomes: readonly Scope[]): void {
  const states: Scope[] = [];
  for (const state of outcomes.flatMap((outcome) => [outcome, ...outcome.others])) {
    if (states.some((kept) => isSameState(kept, state))) continue;
    const last = states[MOST_STATES - 1];
    if (last) blur(last, state);
    else states.push({ ...state, others: NONE });
  }
  Object.assign(scope, states[0], { others: states.slice(1) });
}
