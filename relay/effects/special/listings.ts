// Programs other than find that list files for another to work on: `grep -rl`, `rg -l`, `git ls-files` and fd.
import { type Running, withRole } from '../invoke.ts';
import { FILE_LIMITS } from '../limits.ts';
import { compilePattern } from '../shell/pattern.ts';
import type { Search } from '../step.ts';
import { baseName, FOUND, hasMark, trimEnd } from '../value.ts';

type TextTest = (text: string) => boolean;

/**
 * Whether a text matches one of a search's patterns. Undefined when a pattern needs a regex engine: one that the agent
 * wrote could take any time. Words, `|`, anchors and escaped punctuation need none.
 */
function plainSearch(
  patterns: readonly string[],
  isFixed: boolean,
  ignoresCase: boolean,
  [before, after] = ['', ''],
): TextTest | undefined {
  const choices = patterns.flatMap((pattern) => (isFixed ? [pattern] : pattern.split(/\\?\|/)));
  const isPlain = (choice: string): boolean => isFixed || /^\^?(?:[^\\[\]()*+?{}^$]|\\[./b<>-])*\$?$/.test(choice);
  if (choices.length === 0 || choices.some((choice) => choice.length > 256 || hasMark(choice) || !isPlain(choice)))
    return undefined;
  const sources = choices.map((choice) =>
    isFixed ? choice.replace(/[^\w\s]/g, '\\$&') : choice.replace(/\\[<>]/g, '\\b'),
  );
  const regex = new RegExp(`${before}(?:${sources.join('|')})${after}`, ignoresCase ? 'im' : 'm');
  return (text) => regex.test(text);
}

/** The same for the patterns of grep, rg or `git grep`. */
export function searchTestOf({ values, has, operands }: Running): TextTest | undefined {
  const patterns = has('-e') ? values('-e') : has('-f') ? [] : operands.slice(0, 1).map(({ text }) => text);
  const isLine = has('-x') || has('--line-regexp');
  const isWord = has('-w') || has('--word-regexp');
  const ignoresCase = has('-i') || has('--ignore-case') || has('-S') || has('--smart-case');
  const bounds: [string, string] = isLine ? ['^', '$'] : isWord ? ['(?<!\\w)', '(?!\\w)'] : ['', ''];
  return plainSearch(patterns, has('-F') || has('--fixed-strings'), ignoresCase, bounds);
}

/** Globs as ignore files have them: one without a slash is for a name at any depth. */
export function globsTest(globs: readonly string[]): TextTest {
  const tests = globs.flatMap((glob) => {
    const [, before = '', choices = '', after = ''] = /^([^{]*)\{([^{}]*)\}([^{]*)$/.exec(glob) ?? [glob, glob];
    return choices.split(',').map((choice) => {
      const whole = trimEnd(before + choice + after, '/');
      const pattern = whole.replace(/^(?:\.\/|\*\*\/|\/)|\/\*\*$/g, '');
      // `**` stands for any number of folders, or none.
      const spellings = [...new Set([pattern, pattern.replaceAll('/**/', '/')])]
        .flatMap((one) => (whole.startsWith('**/') ? [one, `*/${one}`] : one))
        .flatMap((one) => (whole.endsWith('/**') ? [one, `${one}/*`] : one))
        .map(compilePattern);
      return (relative: string) => spellings.some((matches) => matches(relative) || matches(baseName(relative)));
    });
  });
  return (relative) => tests.some((test) => test(relative));
}

/** Tools that honour .gitignore are taken to skip these. */
export const isUsuallyIgnored = (relative: string): boolean => /(?:^|\/)(?:\.git|node_modules)$/.test(relative);
const isHidden = (relative: string): boolean => baseName(relative)[0] === '.';

/** The line that stands for the files beneath a folder that a search lists. */
export function filesWithMatches(folder: string, running: Running): string {
  const { program, values, has, context } = running;
  const globs = [...values('--include'), ...values('--glob'), ...values('--type').map((type) => `*.${type}`)];
  const sought = globs.filter((glob) => glob[0] !== '!');
  const negated = globs.filter((glob) => glob[0] === '!').map((glob) => glob.slice(1));
  const isSought = globsTest(sought);
  const isExcluded = globsTest([...values('--exclude'), ...values('--exclude-dir'), ...negated]);
  const skipsHidden = !/grep|git/.test(program) && !has('--hidden');
  const isSkipped = (relative: string): boolean =>
    isExcluded(relative) ||
    (skipsHidden && isHidden(relative)) ||
    (!/grep/.test(program) && isUsuallyIgnored(relative));
  const holds = has('--files') || has('-v') ? undefined : searchTestOf(running);
  const wanted = !has('--files-without-match');
  const takes: Search['takes'] = ({ path, relative, kind }, disk) => {
    if (kind !== 'file' || isSkipped(relative) || (sought.length > 0 && !isSought(relative))) return false;
    const text = holds && disk.readText(path, FILE_LIMITS.bytes);
    return text === undefined ? !/(?:^|\/)\.git\//.test(relative) : holds?.(text) === wanted;
  };
  const start = `${trimEnd(folder, '/')}/`;
  const search = {
    start,
    isAimed: sought.length > 0,
    takes,
    enters: ({ relative }: { relative: string }) => !isSkipped(relative),
  };
  return context.analysis.files.summaries.tag(start + FOUND, search);
}

/** The line that stands for what `git ls-files` or `git grep -l` lists. Git's index is not read. */
export function trackedFiles(running: Running): string {
  const { parsed, operands, context } = running;
  if (parsed.subcommand[0] === 'grep') {
    const folders = withRole(running, 'read').map(({ text }) => text);
    if (folders.length === 0) return filesWithMatches('.', running);
    const areFolders = folders.every((folder) => running.builder.isFolder(folder));
    if (areFolders) return folders.map((folder) => filesWithMatches(folder, running)).join('\n');
  }
  if (parsed.hasAny(['-o', '--others', '-m', '--modified', '-d', '--deleted', '-i', '--ignored', '-u', '--unmerged']))
    return FOUND;
  const isGrep = parsed.subcommand[0] === 'grep';
  const pathspecs = (isGrep ? withRole(running, 'read') : operands).map(({ text }) => text);
  const holds = isGrep ? searchTestOf(running) : undefined;
  const exclusion = /^:(?:[!^]|\(exclude\))/;
  const anyOf = (specs: readonly string[]): TextTest => {
    const patterns = specs.map((spec) => trimEnd(spec.replace(exclusion, '').replace(/^\.(?:\/|$)/, ''), '/') || '*');
    const tests = patterns.flatMap((pattern) => [pattern, `${pattern}/*`]).map(compilePattern);
    return (relative) => tests.some((test) => test(relative));
  };
  const sought = pathspecs.filter((spec) => !exclusion.test(spec));
  const [isSought, isExcluded] = [anyOf(sought), anyOf(pathspecs.filter((spec) => exclusion.test(spec)))];
  return context.analysis.files.summaries.tag(FOUND, {
    start: '',
    // Ignored files are on the disk too, so a listing of everything is not taken to read the secrets among them.
    isAimed: sought.some((spec) => spec.includes('*.')),
    takes: ({ path, relative, kind }, disk) =>
      kind !== 'directory' &&
      (sought.length === 0 || isSought(relative)) &&
      !isExcluded(relative) &&
      (holds?.(disk.readText(path, FILE_LIMITS.bytes) ?? '') ?? true),
    enters: ({ relative }) => !isUsuallyIgnored(relative),
  });
}

export function fdSearch({ operands, values, has }: Running): Search {
  const pattern = operands[0]?.text ?? '';
  const isNamed = has('-g')
    ? compilePattern(pattern)
    : plainSearch([pattern.replace(/^\.?\*/, '')], has('-F'), pattern === pattern.toLowerCase());
  const extensions = values('-e').map((extension) => `.${extension.replace(/^\./, '')}`);
  const types = values('-t').map((type) => type[0]);
  const isExcluded = globsTest(values('-E'));
  const maxDepth = Number(values('-d')[0] ?? Number.POSITIVE_INFINITY);
  const showsHidden = has('-H') || has('-u');
  const matchesPath = has('-p');
  const isSkipped = (relative: string): boolean => isExcluded(relative) || (!showsHidden && isHidden(relative));
  return {
    isAimed: extensions.length > 0 || (isNamed !== undefined && /\w/.test(pattern)),
    takes: ({ path, relative, kind }) =>
      !isSkipped(relative) &&
      (extensions.length === 0 || extensions.some((extension) => relative.endsWith(extension))) &&
      (types.length === 0 || types.includes(kind === 'symlink' ? 'l' : kind?.[0])) &&
      (isNamed?.(matchesPath ? path : baseName(relative)) ?? true),
    enters: ({ relative }) => !isSkipped(relative) && relative.split('/').length < maxDepth,
  };
}

/** With any of these, only the run can tell which files rsync takes. */
export const RSYNC_FILTERS: string[] = ['--exclude-from', '--files-from', '--filter', '-F', '-C', '--cvs-exclude'];
