import { Command } from 'commander';
import { hasCode, messageForUser } from '../base/errors.ts';
import { printable } from '../base/text.ts';
import { VERSION } from '../host/installation.ts';

type CommandModule = () => Promise<{ define(command: Command): void }>;
export type CommandGroups = Record<string, Record<string, CommandModule>>;

export async function runProgram(groups: CommandGroups, args: readonly string[]): Promise<void> {
  // `holdgate rejects | head` is not an error. The exit code is kept, so a closed pipe cannot hide a denial.
  process.stdout.on('error', (error) => process.exit(hasCode(error, 'EPIPE') ? process.exitCode : 1));
  const program = new Command('holdgate')
    .description("Enforces an organisation's rules on coding agents, from signed policy, online or not.")
    .version(VERSION)
    .enablePositionalOptions();
  const all = Object.entries(groups).flatMap(([heading, commands]) =>
    Object.entries(commands).map(([name, load]) => ({ heading, name, load })),
  );
  const named = all.filter(({ name }) => name === args[0]);
  try {
    for (const { heading, name, load } of named.length > 0 ? named : all)
      (await load()).define(program.command(name).helpGroup(heading));
    program.commandsGroup('Help:').helpCommand(true);
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    const message = printable(messageForUser(error));
    console.error(process.env.HOLDGATE_DEBUG ? error : message);
    process.exitCode = 1;
  }
}
