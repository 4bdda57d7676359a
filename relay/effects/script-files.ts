// Reads the scripts and task files that a call runs. Nothing is run to find out what they do.
import type { Running } from './invoke.ts';
import { FILE_LIMITS, LimitError } from './limits.ts';
import type { Via } from './step.ts';
import { hasMark } from './value.ts';

export interface ScriptFile {
  /** Absolute, with symlinks resolved. */
  path: string;
  /** With plain line ends. */
  text: string;
  script?: Via['script'];
}

/** Installed dependencies are not the project's code, and are far too much to read. */
const INSTALLED = /\/(?:node_modules|site-packages|dist-packages|\.?venv\/bin|vendor\/(?:bin|bundle))\//;

/**
 * The text of a file, as an earlier step of the call left it or else as it is on disk.
 * A file that is there but cannot be read, such as a binary, a FIFO or a very large one, makes the step opaque.
 */
export function readScriptFile(
  spelt: string,
  { builder, context }: Pick<Running, 'builder' | 'context'>,
): ScriptFile | undefined {
  if (context.scope.elsewhere || hasMark(spelt)) return undefined;
  const { real: path, kind } = builder.look(spelt);
  const saved = builder.saved(path)?.text;
  if (saved === undefined && (kind === undefined || kind === 'directory')) return undefined;
  const text = saved ?? (INSTALLED.test(path) ? undefined : context.analysis.files.textOnDisk(path));
  if (text !== undefined) return { path, text };
  builder.step.opaque ??= 'file';
  return undefined;
}

/**
 * Does the work as code of that file, so that its steps show how they were reached.
 * Past a limit, the steps found so far stand and the step that ran the file is opaque.
 */
export function inScriptFile<Result>(
  file: ScriptFile,
  running: Pick<Running, 'builder' | 'context'>,
  work: () => Result,
): Result | undefined {
  const { analysis } = running.context;
  const { step } = running.builder;
  try {
    if (analysis.via.length < FILE_LIMITS.depth) return analysis.inFile(file, step.text, work);
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
  }
  step.opaque = 'file';
  return undefined;
}
