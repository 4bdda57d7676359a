import type { Command } from 'commander';
import { UserError } from '../../base/errors.ts';
import type { ActionContext } from '../../ops/action-context.ts';
import { type Caller, listLosses, restoreLoss, showLoss } from '../../ops/undo/actions.ts';
import { agentVariable } from '../context.ts';
import { opAction } from '../op-action.ts';
import { wholeNumber } from '../options.ts';

const callerOf = (context: ActionContext): Caller => ({
  ...context,
  isAgent: Boolean(context.session || agentVariable()),
});

/** Commander drops the `--` that parts the id from the paths. */
function idAndPaths(operands: readonly string[]): [string | undefined, string[]] {
  const dashes = process.argv.indexOf('--');
  const paths = dashes < 0 ? [] : process.argv.slice(dashes + 1);
  const [id, extra] = operands.slice(0, operands.length - paths.length);
  if (extra !== undefined || (id !== undefined && !/^[\da-f]+$/i.test(id))) {
    throw new UserError(
      `"${extra ?? id}" is not the id of a save. \`holdgate undo list\` shows the ids. If it is a path, put -- before it.`,
    );
  }
  return [id, paths];
}

export function define(command: Command): void {
  command.description('bring back work that an agent destroyed');
  opAction<{ all?: boolean; limit: number }>(
    command
      .command('list', { isDefault: true })
      .description('list what was lost in this project, and by which command, newest first')
      .option('--all', 'in every project')
      .option('--limit <n>', 'how many', wholeNumber, 20),
    (context, _, options) => listLosses(callerOf(context), options),
  );
  const aboutOne = (name: string, description: string): Command =>
    command
      .command(name)
      .description(description)
      .usage('[options] [ID] [-- PATH...]')
      .argument('[id]', 'from `holdgate undo list` (default: the latest loss)')
      .argument('[paths...]', 'only these files or folders');
  opAction(aboutOne('show', 'show what a call took, line by line'), (context, operands) =>
    showLoss(callerOf(context), ...idAndPaths(operands)),
  );
  opAction(
    aboutOne('restore', 'bring it back; what it replaces is saved first, so this can be undone too'),
    async (context, operands) => {
      const reply = await restoreLoss(callerOf(context), ...idAndPaths(operands));
      if (reply.failed) process.exitCode = 1;
      return reply;
    },
  );
}
