// Shells and interpreters: finding the code that they run, and where it came from.

import { UNKNOWN } from '../base/unknown.ts';
import type { Context } from './analysis.ts';
import { readCode } from './code/interpret.ts';
import { foundFiles } from './found-files.ts';
import { childContext, type Running, withRole } from './invoke.ts';
import type { Language } from './programs/row.ts';
import { asCodeOfGiver, inScriptFile, readScriptFile, scriptBehind } from './script-files.ts';
import { builtins } from './shell/builtins.ts';
import { handedOver } from './shell/command.ts';
import { resume } from './shell/flow.ts';
import { copyScope } from './shell/scope.ts';
import { runCode } from './shell/walk.ts';
import { isStdin } from './step-builder.ts';
import { specOf } from './table.ts';
import { baseName, EMPTY, hasMark, join, literal, UNKNOWN_VALUE, union, type Value } from './value.ts';

/** An unknown where a statement starts is code. One further in is taken as data: `sh -c "echo $X"`. */
const unknownStatement = new RegExp(`(?:^|[;&|\\n])[ \\t]*${UNKNOWN}`);

function noteSource(code: Value, { run }: Running): boolean {
  const isUnknown = unknownStatement.test(code.text);
  if (isUnknown || !code.text.includes(UNKNOWN)) run.codeFrom = union(run.codeFrom, code.from);
  return isUnknown;
}

export function runShellCode(code: Value, running: Running, context: Context): Value {
  const script = code.draft && scriptBehind(code, running, true);
  if (script) {
    const run = (): Value => runShellCode({ text: script.text, from: code.from }, running, context);
    return inScriptFile(script, running, run) ?? UNKNOWN_VALUE;
  }
  if (noteSource(code, running)) running.builder.step.opaque = 'code';
  if (code.text.trim() === UNKNOWN) return UNKNOWN_VALUE;
  const output = asCodeOfGiver(code, context, () => runCode(code.text, context));
  // `exit` ends the caller's shell only in code that it sources or evaluates.
  if (context.scope !== running.context.scope) resume(context.scope);
  return output;
}

function runAs(language: Language, code: Value, running: Running, context: Context): Value {
  if (language === 'shell') return runShellCode(code, running, context);
  noteSource(code, running);
  running.builder.give(code.text);
  if (language === 'unparsed-shell') running.builder.step.opaque = 'shell';
  else readCode(code.text, language, running, context);
  return UNKNOWN_VALUE;
}

/** Follows a script that is on disk, that an earlier step wrote, or that comes on stdin. */
export function runScriptFile(file: Value, language: Language, running: Running, context: Context): Value {
  if (/^https?:\/\//.test(file.text)) running.builder.fetch(file.text);
  const given = running.builder.contentOf(file, context.stdin);
  // A bundle of JavaScript is often past the limit, and its start does not parse.
  const mayBePart = language !== 'javascript';
  const isStream = file.stream || isStdin(file.text);
  const script = isStream ? scriptBehind(given, running, mayBePart) : readScriptFile(file.text, running, mayBePart);
  if (!script && !isStream && hasMark(file.text)) {
    running.builder.step.opaque ??= 'file';
    for (const found of foundFiles(file, running))
      runScriptFile(found, language, running, {
        ...context,
        scope: { ...copyScope(context.scope), scriptName: found },
      });
  }
  const code = script ? { text: script.text, from: given.from } : given;
  if (code.text === '' || (code.text === UNKNOWN && code.from.length === 0)) return UNKNOWN_VALUE;
  // A script that runs itself is followed again only with other arguments, as in `"$0" clean`.
  const call = `${code.text}${context.scope.positional?.map(({ text }) => text).join(' ')}`;
  if (context.scope.calls.includes(call)) return UNKNOWN_VALUE;
  const { scope } = context;
  const { calls } = scope;
  if (script && !isStream) scope.sourceFile = file;
  scope.calls = [...calls, call];
  const run = (): Value => runAs(language, code, running, isStdin(file.text) ? { ...context, stdin: EMPTY } : context);
  const output = script ? inScriptFile(script, running, run) : run();
  for (const state of [scope, ...scope.others]) state.calls = calls;
  return output ?? UNKNOWN_VALUE;
}

function withArguments(args: readonly Value[], running: Running, shell = running.program): Context {
  const context = childContext(running);
  if (shell === 'zsh') context.scope.dialect = 'zsh';
  context.scope.scriptName = args[0] ?? UNKNOWN_VALUE;
  context.scope.positional = handedOver(args.slice(1), context);
  return context;
}

/** For a program that is named by its path, such as `./install.sh`. */
export function runProgramFile(file: Value, running: Running): Value | undefined {
  for (const found of foundFiles(file, running)) {
    running.builder.step.opaque ??= 'file';
    runProgramFile(found, running);
  }
  const code = readScriptFile(file.text, running, true);
  if (!code) return undefined;
  const interpreter = /^#!\s*(?:\S*\/env\s+(?:-S\s+)?)?(\S+)/.exec(code.text.slice(0, 256))?.[1];
  const language = interpreter ? (specOf(baseName(interpreter)).usage.language ?? 'other') : 'shell';
  return runScriptFile(
    file,
    language,
    running,
    withArguments([file, ...running.args], running, baseName(interpreter ?? '')),
  );
}

/** Where a bare name is found in the folders that the call itself has put on PATH. */
export function findOnPath({ text: name }: Value, { builder, context: { scope } }: Running): Value | undefined {
  const { variables, dialect } = scope;
  const folders =
    (dialect === 'zsh' && variables.get('path')?.map(({ text }) => text)) ||
    variables.get('PATH')?.[0]?.text.split(':', 64);
  if (!folders || name.includes('/')) return undefined;
  const at = folders.findIndex(
    (folder) =>
      !hasMark(folder) &&
      (builder.look(`${folder || '.'}/${name}`).kind === 'file' || builder.saved(`${folder || '.'}/${name}`)),
  );
  return at < 0 ? undefined : literal(`${folders[at] || '.'}/${name}`);
}

/** The program's row is used as well, since such a script often stands in front of the real program. */
export function runFromPath(name: Value, running: Running): undefined {
  const file = builtins.has(name.text) ? undefined : findOnPath(name, running);
  if (file) runProgramFile(file, running);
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
