import type { Command } from 'commander';
import { timestamp } from '../../../schema/common.ts';
import { truncate } from '../../base/text.ts';
import { currentDevice } from '../context.ts';
import { type JsonFlag, jsonOption, milliseconds, wholeNumber } from '../options.ts';
import { printJsonLines, printTable } from '../output.ts';

interface Options extends JsonFlag {
  rule?: string;
  session?: string;
  since?: number;
  limit?: number;
}

const SHOWN_BY_DEFAULT = 50;

function rejects({ json, rule, session, since, limit }: Options): void {
  const found = currentDevice()
    .store.complete()
    .records.list({
      kind: 'reject',
      rule,
      session,
      since: since === undefined ? undefined : timestamp(Date.now() - since),
      limit: limit ?? (json ? Number.MAX_SAFE_INTEGER : SHOWN_BY_DEFAULT),
    })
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
  if (json) printJsonLines(found);
  else printTable(rows, 'No rejects.');
}

export function define(command: Command): void {
  command
    .description('list what was refused on this machine, or would have been, oldest first')
    .option('--rule <id>', 'only this rule')
    .option('--session <id>', 'only this session')
    .option('--since <duration>', 'only this far back, such as 4h or 7d', milliseconds)
    .option('--limit <n>', `only the newest (default: ${SHOWN_BY_DEFAULT}, or all with --json)`, wholeNumber)
    .addOption(jsonOption('JSON Lines'))
    .action(rejects);
}
