import { isKnown } from '../../base/unknown.ts';
import { type Running, withRole } from '../invoke.ts';
import { addedByPatch, notePackages } from '../packages/edits.ts';
import { join } from '../value.ts';
import { changesInPatch } from './apply-patch.ts';
import { undoDiff } from './git-discard.ts';

interface Target {
  path: string;
  isDeleted: boolean;
}

// Unified diffs, and git's renames.
const header = /^(?:--- (.+)\n\+\+\+ (.+)|rename from (.+)\nrename to (.+))$/gm;

function targetsOf(diff: string, strip: number | undefined): Target[] {
  const pathIn = (line: string): string => {
    const path = (line.split('\t', 1)[0] ?? '').trim().replace(/^"(.*)"$/, '$1');
    return strip === undefined ? path.replace(/^[ab]\//, '') : path.split('/').slice(strip).join('/');
  };
  return [...diff.matchAll(header)].flatMap(([, before, after, from = '', to = '']) => {
    if (before && after) {
      const isDeleted = after.startsWith('/dev/null');
      return [{ path: pathIn(isDeleted ? before : after), isDeleted }];
    }
    return [
      { path: from, isDeleted: true },
      { path: to, isDeleted: false },
    ];
  });
}

/** The targets are known when the call holds the patch. Otherwise they are some files in the folder. */
export function patch(running: Running): void {
  const { builder, context, values, has, program, operands } = running;
  const files = withRole(running, 'patch');
  for (const { text } of files) if (text !== '-') builder.read(text);
  if (has('--output') || withRole(running, 'edit').length > 0) return;
  const given = files.length > 0 ? join(files.map((file) => builder.contentOf(file, context.stdin))) : context.stdin;
  // A patch that was saved to a file is a copy of the work.
  const isPiped = files.every((file) => file.stream || file.text === '-');
  if (isPiped && !builder.step.paths.some(({ access }) => access === 'read')) undoDiff(given.from, running);
  const diff = program.startsWith('apply') && operands[0] ? operands[0].text : given.text;
  context.analysis.spend('expansion', diff.length);
  const strip = values('-p').at(-1);
  const targets = [...targetsOf(diff, strip === undefined ? undefined : Number(strip)), ...changesInPatch(diff)];
  const folder = values('--directory').find(() => program === 'git');
  for (const { path, isDeleted } of targets) {
    const target = folder ? `${folder}/${path}` : path;
    if (isDeleted) builder.delete(target);
    else {
      builder.amend(target);
      notePackages(builder.step, addedByPatch(builder.look(target).real, path, diff, context.analysis));
    }
  }
  if (targets.length === 0 || !isKnown(diff)) builder.fill(folder ?? '.');
}
