// The ways into PowerShell code: a tool's command, text that is run, and script files.

import type { Analysis, Context } from '../analysis.ts';
import { newScope } from '../shell/scope.ts';
import { EMPTY, literal, NONE, type Value } from '../value.ts';
import { followScript, noteCode, type Runner, runnerAt } from '../windows/code.ts';
import { localPath } from '../windows/paths.ts';
import type { Site } from '../windows/site.ts';
import { type Call, callClosure, compile } from './control.ts';
import { type Item, type Items, type Shell, unknownFrom } from './item.ts';
import { noteShown } from './shown.ts';

export const newShell = (context: Context): Shell => ({
  context,
  file: undefined,
  process: { functions: new Map(), aliases: new Map(), running: [], hasLeft: false, copies: 1 },
});

export function runPowerShell(code: string, cwd: string, analysis: Analysis): void {
  const shell = newShell({ analysis, scope: newScope(cwd), source: '', stdin: EMPTY, captured: false });
  noteShown(callClosure(compile(code, shell), shell));
}

/** Runs text as code, and notes on the step that runs it where the text came from. */
export function runGiven(code: Value, runner: Runner, shell: Shell, call: Call = {}): Items {
  if (!noteCode(code, runner)) return unknownFrom([code]);
  return shell.context.analysis.nested(() => callClosure(compile(code.text, shell), shell, call));
}

/** Calls a script block, whether it was written as one or made from text. */
export const invokeItem = (item: Item, call: Call, site: Site, shell: Shell): Items =>
  item.closure ? callClosure(item.closure, shell, call) : runGiven(item, runnerAt(site, 'Invoke-Command'), shell, call);

export function runScript(written: string, call: Call, site: Site, shell: Shell, given?: Runner): Items {
  const path = localPath(written, shell.context);
  const runner = given ?? runnerAt(site, path);
  const { running, copies } = shell.process;
  const depth = running.length;
  const output = followScript(literal(path), runner, shell.context, (code, file) =>
    runGiven(code, runner, { ...shell, file }, { args: NONE, ...call }),
  );
  // A script that passes a limit is left in the middle.
  running.length = depth;
  Object.assign(shell.process, { copies, hasLeft: false });
  return output ?? unknownFrom();
}
