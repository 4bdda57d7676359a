// What PowerShell and cmd share in running code that comes from a text or a file.
import { UNKNOWN } from '../../base/unknown.ts';
import type { Context } from '../analysis.ts';
import { programName, type Running } from '../invoke.ts';
import { inScriptFile, readScriptFile } from '../script-files.ts';
import { hasMark, NONE, union, type Value } from '../value.ts';
import type { Site } from './site.ts';

/** The step that runs the code. */
export type Runner = Pick<Running, 'builder' | 'run'>;

const unknownStatement = new RegExp(`(?:^|[;&|{\\n])[ \\t]*${UNKNOWN}`);

export function runnerAt({ text, context: { analysis, scope } }: Site, name: string): Runner {
  const builder = analysis.open(text, scope);
  builder.step.run = {
    program: programName(name, analysis.world),
    args: NONE,
    operands: NONE,
    subcommandLength: 0,
    doubtful: NONE,
    options: new Map(),
    asksForHelp: false,
    env: scope.exported,
    stdinFrom: NONE,
    codeFrom: NONE,
  };
  return { builder, run: builder.step.run };
}

/** Notes where code came from and whether any of it is unknown. False if there is nothing to read. */
export function noteCode(code: Value, { builder, run }: Runner): boolean {
  const isUnknown = unknownStatement.test(code.text);
  if (isUnknown || !code.text.includes(UNKNOWN)) run.codeFrom = union(run.codeFrom, code.from);
  if (isUnknown) builder.step.opaque = 'code';
  return code.text.trim() !== UNKNOWN;
}

/** Reads a script from the disk or from an earlier step. One that runs itself is followed once. */
export function followScript<Result>(
  file: Value,
  { builder }: Runner,
  context: Context,
  work: (code: Value, path: string) => Result,
): Result | undefined {
  const { scope } = context;
  const script = readScriptFile(file.text, { builder, context });
  if (hasMark(file.text)) builder.step.opaque ??= 'file';
  if (!script || scope.calls.includes(script.path)) return undefined;
  const { calls } = scope;
  scope.calls = [...calls, script.path];
  const code = { text: script.text, from: builder.saved(file.text)?.from ?? NONE };
  const output = inScriptFile(script, { builder, context }, () => work(code, script.path));
  for (const state of [scope, ...scope.others]) state.calls = calls;
  return output;
}
