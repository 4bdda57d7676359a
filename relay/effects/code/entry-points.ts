// The file that Python or Node runs when it is not named in full.
import { childContext, type Running, withRole } from '../invoke.ts';
import type { Language } from '../programs/row.ts';
import { runScriptFile } from '../run-code.ts';
import { hasMark, literal, NONE, type Value } from '../value.ts';
import { javaScriptCandidates } from './modules.ts';

function runFirst(
  candidates: readonly string[],
  args: readonly Value[],
  language: Language,
  running: Running,
): Value | undefined {
  const { builder } = running;
  if (running.context.scope.elsewhere) return undefined;
  const path = candidates.find((one) => !hasMark(one) && (builder.look(one).kind === 'file' || builder.saved(one)));
  if (!path) return undefined;
  const context = childContext(running);
  Object.assign(context.scope, { scriptName: literal(path), positional: args });
  return runScriptFile(literal(path), language, running, context);
}

/** For `python -m project.module` and `python folder`. An installed module is left to be a program of that name. */
export function runPythonEntry(running: Running): Value | undefined {
  // For `uv run` and its like, the operands are a command that may also be a script or a module.
  const [module, ...args] = running.parsed.command ?? withRole(running, 'command');
  if (!module) {
    const [script] = withRole(running, 'script');
    return script && runFirst([`${script.text}/__main__.py`], withRole(running, 'text'), 'python', running);
  }
  if (!running.has('-m'))
    return module.text.endsWith('.py') ? runFirst([module.text], args, 'python', running) : undefined;
  const roots = ['.', ...(running.run.env.get('PYTHONPATH')?.split(':') ?? NONE), 'src'];
  const paths = roots.map((root) => `${root || '.'}/${module.text.replaceAll('.', '/')}`);
  return runFirst(
    paths.flatMap((path) => [`${path}/__main__.py`, `${path}.py`]),
    args,
    'python',
    running,
  );
}

function mainOf(folder: string, { builder, context }: Running): string[] {
  const manifest = context.analysis.files.textOnDisk(builder.look(`${folder}/package.json`).real);
  const main = /"main"\s*:\s*"([^"]+)"/.exec(manifest ?? '')?.[1];
  return main ? javaScriptCandidates(`${folder}/${main}`) : [];
}

/** For `node scripts/build` and `node .`. */
export function runNodeEntry(running: Running): Value | undefined {
  const [script] = withRole(running, 'script');
  const { builder } = running;
  if (!script || script.text === '-' || builder.look(script.text).kind === 'file' || builder.saved(script.text))
    return undefined;
  const main = builder.isFolder(script.text) ? mainOf(script.text, running) : NONE;
  return runFirst([...main, ...javaScriptCandidates(script.text)], withRole(running, 'text'), 'javascript', running);
}
