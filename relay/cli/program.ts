import { Command } from 'commander';
import { hasCode, messageForUser } from '../base/errors.ts';
import { printable } from '../base/text.ts';
import { VERSION } from '../host/installation.ts';

export type CommandModule = () => Promise<{ define(command: Command): void }>;

export async function runProgram(commands: Record<string, CommandModule>, args: readonly string[]): Promise<void> {
  // `holdgate rejects | head` is no error, and a closed pipe turns no denial into exit 0.
  process.stdout.on('error', (error) => process.exit(hasCode(error, 'EPIPE') ? process.exitCode : 1));
  const program = new Command('holdgate')
    .description("Enforces an organisation's rules on coding agents, from signed policy, online or not.")
    .version(VERSION)
    .enablePositionalOptions();
  const all = Object.entries(commands);
  const named = all.filter(([name]) => name === args[0]);
  try {
    for (const [name, load] of named.length > 0 ? named : all) (await load()).define(program.command(name));
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    const message = printable(messageForUser(error));
    console.error(process.env.HOLDGATE_DEBUG ? error : message);
    process.exitCode = 1;
  }
}
