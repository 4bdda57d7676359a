import type { Command } from 'commander';
import { confirmFinding, forgetFinding, listFindings, showFinding } from '../../ops/knowledge/actions.ts';
import { opAction } from '../op-action.ts';
import { wholeNumber } from '../options.ts';

export function define(command: Command): void {
  command.description('what earlier sessions found in this project');
  opAction(
    command
      .command('list [words...]', { isDefault: true })
      .alias('search')
      .description('list findings: the strongest first, or those that best match the words')
      .option('--limit <n>', 'how many', wholeNumber, 20),
    listFindings,
  );
  opAction(command.command('show <id>').description('print a finding whole'), showFinding);
  opAction(command.command('confirm <id>').description('strengthen a finding that proved right'), confirmFinding);
  opAction(command.command('forget <id>').description('remove a finding that is wrong'), forgetFinding);
}
