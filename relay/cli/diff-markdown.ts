// A policy's changes for a pull request. All that users wrote is inside code, where it cannot link, mention or format.
import { Option } from 'commander';
import type { PolicyChange } from '../../schema/policy-diff.ts';
import { oneLine, plural } from '../base/text.ts';
import { diffLines } from './diff-lines.ts';

/** GitHub takes 65,536 characters in a comment. */
const MAX_DIFF_LENGTH = 50_000;

export const markdownOption = (): Option =>
  new Option('--markdown', 'print Markdown, for a pull request').conflicts('json');

/** The fence is longer than any run of backticks inside, so nothing there can close it. */
function fenced(language: string, lines: readonly string[]): string {
  const text = lines.map(oneLine).join('\n');
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

function summaryOf(changes: readonly PolicyChange[]): string {
  const counts = (['rule', 'op', 'lead', 'setting'] as const).flatMap((kind) =>
    (['added', 'changed', 'removed'] as const).flatMap((change) => {
      const count = changes.filter((one) => one.kind === kind && one.change === change).length;
      return count > 0 ? `${plural(count, kind)} ${change}` : [];
    }),
  );
  return counts.length > 0 ? `${counts.join(', ')}.` : 'None.';
}

export function diffMarkdown(title: string, changes: readonly PolicyChange[], warnings: readonly string[]): string {
  // Renderers colour a line by its first character.
  const lines = diffLines(changes, { full: true }).map((line) => line.replace(/^( +)([+-]) /, '$2$1 '));
  let length = 0;
  const shown = lines.filter((line) => {
    length += line.length + 1;
    return length <= MAX_DIFF_LENGTH;
  });
  const omitted = lines.length - shown.length;
  return [
    '### Changes to the Holdgate policy',
    summaryOf(changes),
    fenced('diff', [`@@ ${title} @@`, ...shown]),
    ...(omitted > 0
      ? [`**This leaves out ${plural(omitted, 'line')}.** \`holdgate policy diff\` prints them all.`]
      : []),
    ...(warnings.length > 0 ? ['**Before this is published**', fenced('text', warnings)] : []),
  ].join('\n\n');
}
