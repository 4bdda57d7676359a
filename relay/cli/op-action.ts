import type { Command } from 'commander';
import { type ActionContext, openActionContext, type Reply } from '../ops/action-context.ts';
import { currentDevice, currentWorld, inheritedSession } from './context.ts';
import { type JsonFlag, jsonOption } from './options.ts';
import { print, printJson } from './output.ts';

export const isPersonAtTerminal = (): boolean => Boolean(process.stdin.isTTY) && !inheritedSession();

/** Makes a command act as whoever ran it, and gives it --json. `args` are its operands. */
export function opAction<Options = unknown>(
  command: Command,
  act: (context: ActionContext, args: string[], options: Options) => Reply | Promise<Reply>,
): void {
  command.addOption(jsonOption()).action(async () => {
    const [name = '', ...given] = process.argv.slice(2);
    const call = isPersonAtTerminal() ? undefined : { name, given };
    const context = await openActionContext(currentDevice(), currentWorld(), call, inheritedSession());
    const options = command.opts() as Options & JsonFlag;
    const { lines, data } = await act(context, command.args, options);
    if (options.json) printJson(data);
    else print(...lines);
  });
}
