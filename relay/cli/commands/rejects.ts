import type { Command } from 'commander';
import { truncate } from '../../base/text.ts';
import { currentDevice } from '../context.ts';
import { type LogFlags, logFilterOf, withLogOptions } from '../options.ts';
import { printJsonLines, printTable } from '../output.ts';

function rejects(flags: LogFlags & { rule?: string }): void {
  const found = currentDevice()
    .store.complete()
    .records.list({ kind: 'reject', rule: flags.rule, ...logFilterOf(flags) })
    .flatMap(({ record }) => (record.kind === 'reject' ? [record] : []));
  const rows = found.map(
    ({ ts, action, suppressed, lifted, after_the_fact, rule: id, op, tool, event, evidence, reason, count = 1 }) => [
      `${ts.slice(0, 19)}Z`,
      suppressed ? `${action} (${lifted?.by ?? 'suppressed'})` : after_the_fact ? 'after the fact' : action,
      id ?? op,
      tool ?? event,
      (count > 1 ? `${count} times: ` : '') + truncate(evidence || reason, 120),
    ],
  );
  if (flags.json) printJsonLines(found);
  else printTable(rows, 'No rejects.');
}

export function define(command: Command): void {
  command
    .description('list what was refused on this machine, or would have been, oldest first')
    .option('--rule <id>', 'only this rule');
  withLogOptions(command).action(rejects);
}
