// What a PowerShell command shows to the agent. A printed token leaks, and a file's line count does not.
import type { Step } from '../step.ts';
import type { Items } from './item.ts';

export function noteShown(items: Items): void {
  for (const { printedBy } of items) if (printedBy) printedBy.isShown = true;
}

const READS_LINES = /^(?:get-content|gc|cat|type|select-string|sls)\s[^(){}>]*$/i;
const PASSES_LINES =
  /^(?:(?:where(?:-object)?|\?)\s*\{(?:\s*(?:\$_|-\w+|'[^']*'))*\s*\}|(?:select-string|sls|sort(?:-object)?)(?:\s+(?:'[^']*'|-(?:pattern|notmatch|unique)|\w+))*)$/i;
const SHOWS_NOTHING =
  /^(?:measure(?:-object)?(?:\s+-(?:line|word|character))*|out-null|(?:select-string|sls)\s[^(){}]*\s-quiet)$/i;
const SHOWS_NAMES =
  /^(?:foreach(?:-object)?|%)\{(?:\(\$_-split['"]=['"](?:,2)?\)\[0\]|\$_\.split\(['"]=['"](?:,2)?\)\[0\]|\$_-replace['"]=\.[*+]\$?['"](?:,(?:'[^'$]*'|"[^"$]*"))?)\}$/i;

const SETS_VARIABLE = /SetEnvironmentVariable\(|\b(?:set-item|si|set-content|new-item)\s[^;\n]*env:/i;
/** Statements that print nothing: assignments, the calls that set a variable, and what only steers. */
const SILENT =
  /^(?:\$[\w:]+(?:\s*,\s*\$\w+)*\s*=[^=]|(?:else)?if\s*\(|else$|return$|continue$|\[(?:system\.)?environment\]::SetEnvironmentVariable\(|(?:set-item|si|set-content)\s.*env:|$)/i;

/** Whether a `ForEach-Object` only puts the lines of a .env file into variables, as `source .env` does. */
function loadsSettings(reader: string, stage: string): boolean {
  const block = /^(?:foreach(?:-object)?|%)\s*\{(.{1,1000})\}$/is.exec(stage)?.[1];
  if (!block || !/[\s\\/'"]\.env\b/.test(reader) || !SETS_VARIABLE.test(block)) return false;
  const code = block.replace(/'[^']*'/g, "''");
  if (/write-|out-|echo|invoke-|[|>&]/i.test(code)) return false;
  return code.split(/[;{}\n]/).every((statement) => SILENT.test(statement.trim()));
}

/** Marks the reads of a pipeline that certainly shows none of the values, given its stages as they are written. */
export function noteWhatPipelineShows([first = '', ...rest]: readonly string[], steps: readonly Step[]): void {
  const last = READS_LINES.test(first) ? rest.find((stage) => !PASSES_LINES.test(stage)) : undefined;
  if (last === undefined) return;
  const shows =
    SHOWS_NOTHING.test(last) || loadsSettings(first, last)
      ? 'nothing'
      : SHOWS_NAMES.test(last.replace(/\s/g, ''))
        ? 'names'
        : undefined;
  if (!shows) return;
  for (const { text, paths } of steps)
    for (const effect of paths) if (text === first && effect.access === 'read') effect.shows ??= shows;
}

/** For an expression such as `(Get-Content .env).Count`. */
export function noteOnlyCounted(text: string, steps: readonly Step[]): void {
  const command = /^@?\(([^()|;\n]*)\)\.\w+$/.exec(text)?.[1];
  if (command) noteWhatPipelineShows([command.trim(), 'measure'], steps);
}
