import type { Analysis } from '../analysis.ts';
import { type Running, withRole } from '../invoke.ts';
import { expandGlob } from '../shell/glob.ts';
import { escapePattern, hasWildcard, markWildcards } from '../shell/pattern.ts';
import type { StepBuilder } from '../step-builder.ts';
import { baseName, FOUND } from '../value.ts';

/** A search narrowed to certain names reads those files on purpose, unlike one of a whole folder. */
export function readMatching(builder: StepBuilder, folder: string, glob: string, analysis: Analysis): void {
  if (glob === '' || glob[0] === '!' || builder.look(folder).kind === 'file') return;
  const [, before = '', choices = '', after = ''] = /^([^{]*)\{([^{}]*)\}([^{]*)$/.exec(glob) ?? [glob, glob];
  for (const choice of choices.split(',')) {
    const name = baseName(before + choice + after);
    analysis.spend('words', 1);
    if (/^\**$/.test(name)) continue;
    builder.read(`${folder}/${FOUND}/${markWildcards(name, FOUND)}`);
    // Unlike the shell's, a search's `*` also matches a leading dot.
    for (const pattern of name[0] === '*' ? [name.slice(1), `.${name}`] : [name]) {
      if (pattern[0] !== '.' || (pattern.startsWith('.*') && !hasWildcard(name.slice(1)))) continue;
      for (const path of expandGlob(`${escapePattern(folder)}/${pattern}`, builder.cwd, analysis)) builder.read(path);
    }
  }
}

export function search(running: Running): void {
  const { builder, context, values } = running;
  for (const glob of [...values('--include'), ...values('--glob')]) {
    for (const { text } of withRole(running, 'read')) readMatching(builder, text, glob, context.analysis);
  }
}
