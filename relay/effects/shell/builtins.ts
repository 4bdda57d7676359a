// The commands that change the shell that runs them.

import { UNKNOWN } from '../../base/unknown.ts';
import { absolute, normalise } from '../files.ts';
import type { Running } from '../invoke.ts';
import { LONGEST_PATH } from '../limits.ts';
import { runScriptFile, runShellCode } from '../run-code.ts';
import { EMPTY, EVERY, FOUND, join, literal, NAME, split, UNKNOWN_VALUE, type Value } from '../value.ts';
import { formatPrintf } from './printf.ts';
import { getVariable, setVariable, unexport, withEntry, withoutEntry } from './scope.ts';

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
  for (const { text, from } of operands) {
    const [, name, assigned] = /^(\w+)(?:=(.*))?$/s.exec(text) ?? [];
    if (!name) continue;
    const known = getVariable(name, scope, analysis.world);
    // An assignment that the parser saw as one has been made already, and may hold an array.
    const isMade = assigned === undefined || known?.[0]?.text === assigned;
    const values = isMade ? (known ?? [UNKNOWN_VALUE]) : [{ text: assigned, from }];
    setVariable(scope, name, values, program === 'export' || has('-x'));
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

function set({ args, operands, context: { scope } }: Running): void {
  if (args[0]?.text === '--' || /^[^+-]/.test(args[0]?.text ?? '')) scope.positional = operands;
}

function shift({ operands, context: { scope, analysis } }: Running): void {
  analysis.spend('words', scope.positional?.length ?? 0);
  scope.positional = scope.positional?.slice(Number(operands[0]?.text ?? 1));
}

function trap(running: Running): void {
  const [code, signal] = running.operands;
  if (!code || !signal || code.text === '-') return;
  const { analysis } = running.context;
  const { origin } = analysis;
  analysis.atExit.push(() => analysis.from(origin, () => runShellCode(code, running, running.context)));
}

function printf({ operands, values, context: { scope, analysis } }: Running): Value | undefined {
  const [name] = values('-v');
  if (!name) return undefined;
  setVariable(scope, name, [literal(formatPrintf(operands, analysis))]);
  return EMPTY;
}

function source(running: Running): Value {
  const [file] = running.operands;
  return file ? runScriptFile(file, 'shell', running, running.context) : EMPTY;
}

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
  ['read', naming(read)],
  ['mapfile', silent(mapfile)],
  ['readarray', silent(mapfile)],
  ['set', silent(set)],
  ['shift', silent(shift)],
  ['trap', silent(trap)],
  ['printf', printf],
  ['source', source],
  ['.', source],
  ['eval', (running) => runShellCode(join(running.operands, ' '), running, running.context)],
]);
