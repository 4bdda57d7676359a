import type { Analysis } from '../analysis.ts';
import { type Running, withRole } from '../invoke.ts';
import { expandGlob } from '../shell/glob.ts';
import { escapePattern, hasWildcard, markWildcards } from '../shell/pattern.ts';
import type { StepBuilder } from '../step-builder.ts';
import { baseName, FOUND, trimEnd } from '../value.ts';
import { globsTest, isUsuallyIgnored } from './listings.ts';

function readAsSpelt(builder: StepBuilder, folder: string, glob: string, analysis: Analysis): void {
  const [, before = '', choices = '', after = ''] = /^([^{]*)\{([^{}]*)\}([^{]*)$/.exec(glob) ?? [glob, glob];
  for (const choice of choices.split(',')) {
    const spelt = before + choice + after;
    const name = baseName(spelt);
    analysis.spend('words', 1);
    const names = spelt.split('/').filter((one) => !/^(?:\**|\.\.?|~)$/.test(one));
    if (names.length > 0) builder.read(`${folder}/${FOUND}/${markWildcards(names.join('/'), FOUND)}`);
    if (/^\**$/.test(name)) continue;
    // Unlike the shell's, a search's `*` also matches a leading dot.
    for (const pattern of name[0] === '*' ? [name.slice(1), `.${name}`] : [name]) {
      if (pattern[0] !== '.' || (pattern.startsWith('.*') && !hasWildcard(name.slice(1)))) continue;
      for (const path of expandGlob(`${escapePattern(folder)}/${pattern}`, builder.cwd, analysis)) builder.read(path);
    }
  }
}

/** A rule that names a folder is not met by the glob's spelling, so it looks there for the files that the glob selects. */
function readSelected(builder: StepBuilder, folder: string, globs: readonly string[], analysis: Analysis): void {
  const sought = globs.filter((glob) => glob[0] !== '!');
  if (sought.length === 0 || sought.some((glob) => /^(?:\.\/)?[*/]+$/.test(glob))) return;
  // Tools differ in the folder from which a glob with a slash starts.
  const isSought = globsTest(sought.map((glob) => (glob.includes('/') ? glob.replace(/^[.~]?\/|^/, '**/') : glob)));
  const isExcluded = globsTest(globs.filter((glob) => glob[0] === '!').map((glob) => glob.slice(1)));
  const start = `${trimEnd(folder, '/')}/`;
  const selected = analysis.files.summaries.tag(start + FOUND, {
    start,
    isAimed: true,
    onlyWhereNamed: true,
    takes: ({ path, relative, kind }) => kind === 'file' && isSought(path) && !isExcluded(relative),
    enters: ({ relative }) => !isExcluded(relative) && !isUsuallyIgnored(relative),
  });
  builder.read(selected);
}

/** A search narrowed to certain names reads those files on purpose, unlike one of a whole folder. `!` excludes. */
export function readMatching(builder: StepBuilder, folder: string, globs: readonly string[], analysis: Analysis): void {
  if (builder.look(folder).kind === 'file') return;
  for (const glob of globs) if (glob && glob[0] !== '!') readAsSpelt(builder, folder, glob, analysis);
  readSelected(builder, folder, globs.filter(Boolean), analysis);
}

export function search(running: Running): void {
  const { builder, context, values } = running;
  const globs = [
    ...values('--include'),
    ...values('--glob'),
    ...values('--type').map((type) => `*.${type}`),
    ...[...values('--exclude'), ...values('--exclude-dir')].map((glob) => `!${glob}`),
  ];
  if (globs.length === 0) return;
  for (const { text } of withRole(running, 'read')) readMatching(builder, text, globs, context.analysis);
}
