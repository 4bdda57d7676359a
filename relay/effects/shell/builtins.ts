// The commands that change the shell that runs them.

import { UNKNOWN } from '../../base/unknown.ts';
import { absolute, normalise } from '../files.ts';
import type { Running } from '../invoke.ts';
import { LONGEST_PATH } from '../limits.ts';
import { findOnPath, runScriptFile, runShellCode } from '../run-code.ts';
import {
  EMPTY,
  EVERY,
  FOUND,
  guess,
  isExact,
  join,
  literal,
  NAME,
  split,
  UNKNOWN_VALUE,
  type Value,
} from '../value.ts';
import { forgetNumbers, integerOf } from './arithmetic.ts';
import { doubtChanges, resume, setStatus, untilReturn } from './flow.ts';
import { getopts } from './getopts.ts';
import { formatPrintf } from './printf.ts';
import { getVariable, newScope, setVariable, unexport, withEntry, withoutEntry } from './scope.ts';
import { setOptions } from './zsh/options.ts';

function moveTo(folder: string, { context: { scope, analysis }, has }: Running): void {
  // Entering each of the folders that a search finds is entering one of them.
  const full = absolute(folder.replaceAll(EVERY, NAME).replaceAll(FOUND, NAME), scope.cwd);
  scope.previousCwd = scope.cwd;
  scope.cwd = full.length > LONGEST_PATH ? UNKNOWN : has('-P') ? analysis.files.resolve(full).real : normalise(full);
}

function cd(running: Running): void {
  const { scope, analysis } = running.context;
  const folder = running.operands[0] ?? getVariable('HOME', scope, analysis.world)?.[0] ?? UNKNOWN_VALUE;
  moveTo(folder.text === '-' ? scope.previousCwd : folder.text, running);
}

function pushd(running: Running): void {
  const { scope } = running.context;
  const folder = running.operands[0]?.text;
  const stack = scope.pushedFolders;
  scope.pushedFolders = [scope.cwd, ...stack.slice(folder === undefined ? 1 : 0, 64)];
  moveTo(folder === undefined ? (stack[0] ?? UNKNOWN) : /^\+\d+$/.test(folder) ? UNKNOWN : folder, running);
}

function popd(running: Running): void {
  const { scope } = running.context;
  const [top = UNKNOWN, ...rest] = scope.pushedFolders;
  scope.pushedFolders = rest;
  moveTo(top, running);
}

function exportFunctions({ operands, context: { scope } }: Running): void {
  for (const { text } of operands) {
    const definition = scope.functions.get(text);
    if (definition) scope.functions = withEntry(scope.functions, text, { ...definition, isExported: true });
  }
}

function declare(running: Running): void {
  const { program, operands, has } = running;
  const { scope, analysis } = running.context;
  if (has('-f') && (program === 'export' || has('-x'))) exportFunctions(running);
  if (has('-f') || has('-p')) return;
  for (const operand of operands) {
    const { text } = operand;
    const [, name, assigned] = /^(\w+)(?:=(.*))?$/s.exec(text) ?? [];
    if (!name) continue;
    const known = getVariable(name, scope, analysis.world);
    // An assignment that the parser saw as one has been made already, and may hold an array.
    const isMade = assigned === undefined || known?.[0]?.text === assigned;
    const values = isMade ? (known ?? [UNKNOWN_VALUE]) : [{ ...operand, text: assigned }];
    // These options change what is assigned later, and a bare `local` hides the old value.
    const isChanged = ['-n', '-i', '-l', '-u', '-A'].some(has) || (program === 'local' && assigned === undefined);
    if (program !== 'export' && has('-n') && assigned) setVariable(scope, assigned, [UNKNOWN_VALUE]);
    setVariable(scope, name, isChanged ? values.map(guess) : values, program === 'export' || has('-x'));
    if (program === 'export' && has('-n')) unexport(scope, name);
  }
}

function unset({ operands, has, context: { scope } }: Running): void {
  for (const { text } of operands) {
    const isFunction = has('-f') || (!has('-v') && !scope.variables.has(text));
    if (isFunction) scope.functions = withoutEntry(scope.functions, text);
    if (has('-f')) continue;
    unexport(scope, text);
    setVariable(scope, text, text === 'IFS' ? [UNKNOWN_VALUE] : []);
  }
}

function read({ operands, values, context: { scope, stdin } }: Running): void {
  const line = { text: stdin.text.split('\n', 1)[0]?.trim() || UNKNOWN, from: stdin.from };
  const fields = operands.length === 1 || scope.variables.has('IFS') ? [] : split(line, /\s+/);
  const [array] = values('-a');
  if (array) setVariable(scope, array, fields.length > 0 ? fields : [UNKNOWN_VALUE]);
  for (const [index, { text: name }] of operands.entries()) {
    const own = index === operands.length - 1 ? join(fields.slice(index), ' ') : fields[index];
    setVariable(scope, name, [operands.length === 1 ? line : own?.text ? own : { ...line, text: UNKNOWN }]);
  }
}

function mapfile({ operands, context: { scope, stdin } }: Running): void {
  setVariable(scope, operands[0]?.text ?? 'MAPFILE', stdin.text ? split(stdin, '\n') : [UNKNOWN_VALUE]);
}

function set({ args, context: { scope } }: Running): void {
  const end = args.findIndex(({ text }) => text === '--');
  if (end >= 0) scope.positional = args.slice(end + 1);
  else if (/^[^+-]/.test(args[0]?.text ?? '')) scope.positional = args;
}

function shift({ operands: [given], context: { scope, analysis } }: Running): void {
  const { positional } = scope;
  analysis.spend('words', positional?.length ?? 0);
  const count = given ? integerOf(given.text) : 1;
  if (!positional || count === undefined) scope.positional = undefined;
  else if (count <= positional.length) scope.positional = positional.slice(count);
  if (positional?.every(isExact) && count !== undefined) scope.succeeded = count <= positional.length;
}

function trap(running: Running): void {
  const [code, signal] = running.operands;
  if (!code || !signal || code.text === '-') return;
  const { analysis } = running.context;
  const { origin } = analysis;
  analysis.atExit.push(() => {
    resume(running.context.scope);
    analysis.from(origin, () => runShellCode(code, running, running.context));
  });
}

function printf({ operands, values, context: { scope, analysis } }: Running): Value | undefined {
  const [name] = values('-v');
  if (!name) return undefined;
  setVariable(scope, name, [literal(formatPrintf(operands, analysis))]);
  return EMPTY;
}

/** Code that is not all read may set any variable. */
function runInThisShell({ builder, context: { scope, analysis } }: Running, work: () => Value): Value {
  const { length } = analysis.steps;
  const output = work();
  if (builder.step.opaque || (output === UNKNOWN_VALUE && analysis.steps.length === length)) {
    doubtChanges(scope, [newScope(scope.cwd)]);
    setStatus(scope, undefined);
  }
  return output;
}

function source(running: Running): Value {
  const { scope, analysis } = running.context;
  const [named, ...args] = running.operands;
  if (!named) return EMPTY;
  const file = findOnPath(named, running) ?? named;
  const { positional, sourceFile, scriptName } = scope;
  if (args.length > 0) scope.positional = args.map((value) => ({ givenAt: analysis.via.length, ...value }));
  if (scope.dialect === 'zsh') scope.scriptName = file;
  scope.sourceFile = file;
  return runInThisShell(running, () => {
    const output = untilReturn(scope, () => runScriptFile(file, 'shell', running, running.context));
    for (const state of [scope, ...scope.others])
      Object.assign(state, { sourceFile, scriptName }, args.length > 0 && { positional });
    return output;
  });
}

function evaluate(running: Running): Value {
  const code = join(running.operands, ' ');
  return runInThisShell(running, () => runShellCode(code, running, running.context));
}

/** For those that set variables from input, which is never known for certain. */
const guessing =
  (change: (running: Running) => Value | undefined) =>
  (running: Running): Value | undefined => {
    const before = { ...running.context.scope };
    const output = change(running);
    doubtChanges(running.context.scope, [before]);
    return output;
  };

const silent =
  (change: (running: Running) => void) =>
  (running: Running): Value => {
    change(running);
    return EMPTY;
  };

/** For those that change one variable for each operand. */
const naming = (change: (running: Running) => void): ((running: Running) => Value) =>
  silent((running) => {
    running.context.analysis.spendOnScope(running.context.scope, running.operands.length);
    change(running);
  });

/** Each returns what it prints, or undefined to be treated as any other program. */
export const builtins = new Map<string, (running: Running) => Value | undefined>([
  ['cd', silent(cd)],
  ['pushd', silent(pushd)],
  ['popd', silent(popd)],
  ...['export', 'declare', 'typeset', 'local', 'readonly'].map((name) => [name, naming(declare)] as const),
  ['unset', naming(unset)],
  ['read', guessing(naming(read))],
  ['mapfile', guessing(silent(mapfile))],
  ['readarray', guessing(silent(mapfile))],
  ['getopts', silent(getopts)],
  ['let', silent(({ args, context }) => forgetNumbers(join(args, ' ').text, context))],
  ['set', silent(set)],
  ...['setopt', 'unsetopt', 'emulate'].map((name) => [name, naming(setOptions)] as const),
  ['shift', silent(shift)],
  ['trap', silent(trap)],
  ['printf', guessing(printf)],
  ['source', source],
  ['.', source],
  ['eval', evaluate],
]);
