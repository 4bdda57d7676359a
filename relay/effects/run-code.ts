// Shells and interpreters: finding the code that they run, and where it came from.

import { UNKNOWN } from '../base/unknown.ts';
import type { Context } from './analysis.ts';
import { scanCode } from './code/scan.ts';
import { childContext, type Running, withRole } from './invoke.ts';
import type { Language } from './programs/row.ts';
import { inScriptFile, readScriptFile } from './script-files.ts';
import { handedOver } from './shell/command.ts';
import { resume } from './shell/flow.ts';
import { runCode } from './shell/walk.ts';
import { isStdin } from './step-builder.ts';
import { specOf } from './table.ts';
import { baseName, EMPTY, join, literal, UNKNOWN_VALUE, union, type Value } from './value.ts';

/** An unknown where a statement starts is code. One further in is taken as data: `sh -c "echo $X"`. */
const unknownStatement = new RegExp(`(?:^|[;&|\\n])[ \\t]*${UNKNOWN}`);

function noteSource(code: Value, { run }: Running): boolean {
  const isUnknown = unknownStatement.test(code.text);
  if (isUnknown || !code.text.includes(UNKNOWN)) run.codeFrom = union(run.codeFrom, code.from);
  return isUnknown;
}

export function runShellCode(code: Value, running: Running, context: Context): Value {
  if (noteSource(code, running)) running.builder.step.opaque = 'code';
  if (code.text.trim() === UNKNOWN) return UNKNOWN_VALUE;
  const output = runCode(code.text, context);
  // `exit` ends the caller's shell only in code that it sources or evaluates.
  if (context.scope !== running.context.scope) resume(context.scope);
  return output;
}

function runAs(language: Language, code: Value, running: Running, context: Context): Value {
  if (language === 'shell') return runShellCode(code, running, context);
  noteSource(code, running);
  running.builder.give(code.text);
  if (language === 'unparsed-shell') running.builder.step.opaque = 'shell';
  else scanCode(code.text, language, running, context);
  return UNKNOWN_VALUE;
}

/** Follows a script that is on disk, that an earlier step wrote, or that comes on stdin. */
export function runScriptFile(file: Value, language: Language, running: Running, context: Context): Value {
  if (/^https?:\/\//.test(file.text)) running.builder.fetch(file.text);
  const given = running.builder.contentOf(file, context.stdin);
  const script = file.stream || isStdin(file.text) ? undefined : readScriptFile(file.text, running);
  const code = script ? { text: script.text, from: given.from } : given;
  if (code.text === '' || (code.text === UNKNOWN && code.from.length === 0)) return UNKNOWN_VALUE;
  // A script that runs itself is followed once.
  if (context.scope.calls.includes(code.text)) return UNKNOWN_VALUE;
  const { scope } = context;
  const { calls } = scope;
  if (script) scope.sourceFile = file;
  scope.calls = [...calls, code.text];
  const run = (): Value => runAs(language, code, running, isStdin(file.text) ? { ...context, stdin: EMPTY } : context);
  const output = script ? inScriptFile(script, running, run) : run();
  for (const state of [scope, ...scope.others]) state.calls = calls;
  return output ?? UNKNOWN_VALUE;
}

function withArguments(args: readonly Value[], running: Running): Context {
  const context = childContext(running);
  context.scope.scriptName = args[0] ?? UNKNOWN_VALUE;
  context.scope.positional = handedOver(args.slice(1), context);
  return context;
}

/** For a program that is named by its path, such as `./install.sh`. */
export function runProgramFile(file: Value, running: Running): Value | undefined {
  const code = readScriptFile(file.text, running);
  if (!code) return undefined;
  const interpreter = /^#!\s*(?:\S*\/env\s+(?:-S\s+)?)?(\S+)/.exec(code.text.slice(0, 256))?.[1];
  const language = interpreter ? (specOf(baseName(interpreter)).usage.language ?? 'other') : 'shell';
  return runScriptFile(file, language, running, withArguments([file, ...running.args], running));
}

/** Follows the code that a row's roles point to. Undefined if the program runs none. */
export function runGivenCode(running: Running): Value | undefined {
  const { language } = running.usage;
  if (!language && running.assigned.length === 0) return undefined;
  const line = withRole(running, 'line');
  const shell = line.length > 0 ? [join(line, ' ')] : withRole(running, 'shell');
  const args = withRole(running, 'text');
  if (shell.length > 0) return join(shell.map((code) => runShellCode(code, running, withArguments(args, running))));
  if (!language) return undefined;
  const code = withRole(running, 'code');
  if (code.length > 0) return runAs(language, join(code, '\n'), running, withArguments([EMPTY, ...args], running));
  const [named] = withRole(running, 'script');
  // In `php -- --quiet`, the words are for a script that comes on stdin.
  const script = named && !named.text.startsWith('--') ? named : literal('-');
  return runScriptFile(script, language, running, withArguments([script, ...args], running));
}
