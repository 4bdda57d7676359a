// The way in for code in any language but the shell's.
import type { Context } from '../analysis.ts';
import type { Running } from '../invoke.ts';
import { NONE } from '../value.ts';
import { Interpreter } from './interpreter.ts';
import { javaScriptLibrary } from './library/javascript.ts';
import { pythonLibrary } from './library/python.ts';
import { Modules } from './modules.ts';
import { scanCode } from './scanner/scan.ts';
import { ScriptProcess } from './script-process.ts';

const PRELOADS = ['--require', '--import', '--preload'];

function interpret(code: string, isPython: boolean, process: ScriptProcess, path: string | undefined): void {
  const { running } = process;
  const library = isPython ? pythonLibrary() : javaScriptLibrary();
  const machine = new Interpreter(isPython, process, library, (own) => new Modules(own));
  const { modules, paths } = machine;
  const scope = modules.scopeFor(path, '__main__');
  machine.globals.set('__main__', scope.values.get(isPython ? '__file__' : '__filename') ?? machine.global(''));
  for (const name of isPython ? NONE : PRELOADS.flatMap(running.values)) modules.load(name, { path: undefined });
  // A module's packages are set up before it runs.
  const parent = isPython ? running.values('-m')[0]?.replace(/\.?[^.]*$/, '') : undefined;
  if (parent) modules.load(parent, { path: undefined });
  modules.runCode(code, scope, true);
  for (const work of machine.atEnd) {
    paths.departure = undefined;
    work();
  }
}

export function readCode(
  code: string,
  language: 'python' | 'javascript' | 'perl' | 'ruby' | 'php' | 'other',
  running: Running,
  context: Context,
): void {
  const { analysis } = context;
  const { step } = running.builder;
  const path = analysis.via.length > step.via.length ? analysis.via.at(-1)?.path : undefined;
  if (language === 'other') {
    if (path) step.opaque ??= 'file';
    return;
  }
  const process = new ScriptProcess(running, context);
  try {
    if (language === 'python' || language === 'javascript') interpret(code, language === 'python', process, path);
    else scanCode(code, language, process);
  } catch (error) {
    // Code that is nested thousands deep overflows the stack.
    if (!(error instanceof RangeError)) throw error;
    step.opaque = 'syntax';
  } finally {
    process.finish();
  }
}
