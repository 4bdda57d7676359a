// A cmdlet or a command of cmd is judged as the Unix program that does the same, so one rule holds in every shell.
import { UNKNOWN } from '../../base/unknown.ts';
import type { Context } from '../analysis.ts';
import { absolute, type Entry, normalise } from '../files.ts';
import { invoke } from '../invoke.ts';
import { LONGEST_PATH } from '../limits.ts';
import { EMPTY, EVERY, FOUND, literal, NAME, split, union, type Value } from '../value.ts';
import { localArgument, localPath } from './paths.ts';

/** A command as it was written, and where it runs. */
export interface Site {
  text: string;
  context: Context;
}

/** Adds the step of a program, under the text that the agent wrote, and returns what it prints. */
export function runAs({ text, context }: Site, words: readonly (Value | string)[], stdin = EMPTY): Value {
  const { analysis, scope } = context;
  analysis.spend('words', words.length);
  analysis.spend('expansion', text.length);
  const values = words.map((word) => (typeof word === 'string' ? literal(word) : word));
  return analysis.nested(() => invoke(values, analysis.open(text, scope), { ...context, stdin, captured: true }));
}

/** `npm.cmd` and `Git.EXE` are npm and git. A batch file that is there is run as one. */
export function runNative(site: Site, name: Value, args: readonly Value[], stdin: Value): Value {
  const path = localPath(name.text, site.context);
  const isScript =
    /\.(?:cmd|bat|ps1)$/i.test(path) &&
    (look(site, path).kind === 'file' || !!site.context.analysis.files.content(absolute(path, site.context.scope.cwd)));
  const start = path.lastIndexOf('/') + 1;
  const isInstalled = !isScript && (start === 0 || /\.(?:exe|cmd|bat)$/i.test(path));
  const program = isInstalled
    ? path
        .slice(start)
        .toLowerCase()
        .replace(/\.(?:exe|com|cmd|bat)$/, '')
        .replace(/^rscript$/, 'Rscript')
    : start === 0
      ? `./${path}`
      : path;
  // These read Windows' spellings themselves, or hand their words to another system.
  const keepsWords = isScript || /^(?:cmd|pwsh|powershell|wsl|ssh|findstr|sed|robocopy|xcopy)$/.test(program);
  const words = keepsWords ? args : args.map((word) => localArgument(word, site.context));
  return runAs(site, [{ text: program, from: name.from }, ...words], stdin);
}

export const look = ({ context: { analysis, scope } }: Site, path: string): Entry =>
  analysis.files.resolve(absolute(path, scope.cwd));

export function changeFolder({ context: { scope } }: Site, folder: string): void {
  const full = absolute(folder.replaceAll(EVERY, NAME).replaceAll(FOUND, NAME), scope.cwd);
  scope.previousCwd = scope.cwd;
  scope.cwd = full.length > LONGEST_PATH ? UNKNOWN : normalise(full);
}

export function writeFiles(site: Site, paths: readonly Value[], content: Value, appends: boolean): void {
  const { analysis, scope } = site.context;
  for (const path of paths) {
    if (path.text === '/dev/null' || path.text === '') continue;
    const before = appends ? analysis.files.content(absolute(path.text, scope.cwd)) : undefined;
    runAs(site, ['tee', ...(appends ? ['-a'] : []), '--', path], content);
    if (!before) continue;
    analysis.spend('expansion', before.text.length);
    const whole = { text: `${before.text}\n${content.text}`, from: union(before.from, content.from) };
    analysis.files.noteContent(look(site, path.text).real, whole);
  }
}

/** What a search beneath a folder turns up, by any of these names or else by none. */
export function findBeneath(
  site: Site,
  folder: string,
  names: readonly string[],
  tests: readonly string[] = [],
): Value[] {
  const byName = names.some((name) => /^\*(?:\.\*)?$/.test(name))
    ? []
    : names.flatMap((name) => ['-o', '-iname', name]);
  const start = normalise(absolute(folder, site.context.scope.cwd));
  const words = ['find', start, ...tests, ...(byName.length > 0 ? ['(', ...byName.slice(1), ')'] : [])];
  return split(runAs(site, words), '\n');
}
