import { isatty } from 'node:tty';
import type { Command } from 'commander';
import type { Within } from '../library/types.ts';
import { remark } from '../output.ts';
import { currentGate, printDecision } from '../program-gate.ts';
import { runConfined } from '../run-confined.ts';

const FORWARDED = ['SIGTERM', 'SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2', 'SIGALRM'] as const;

/** A terminal sends these to the command itself, and many programs take a second Ctrl-C to mean "abort at once". */
const isFromKeyboard = (signal: string): boolean => isatty(0) && (signal === 'SIGINT' || signal === 'SIGQUIT');

async function run(argv: string[], { gear, stage, confine }: Within & { confine?: boolean }): Promise<void> {
  let kill: ((signal: NodeJS.Signals) => void) | undefined;
  const forward = (signal: NodeJS.Signals): void => {
    if (!isFromKeyboard(signal)) kill?.(signal);
  };
  const result = await currentGate().run(argv, {
    gear,
    stage,
    onAllowed(decision) {
      printDecision(decision);
      // Handlers are set before the command starts, so that no signal can end this process and orphan the command.
      for (const signal of FORWARDED) process.on(signal, forward);
    },
    onStart(started) {
      kill = (signal) => started.kill(signal);
    },
    ...(confine && {
      start: runConfined((toCommand) => {
        kill = toCommand;
      }),
    }),
  });
  process.exitCode = result.exitCode;
  if (!result.allowed) printDecision(result);
  if (result.error) remark(result.error);
  for (const signal of FORWARDED) process.off(signal, forward);
  // End by the same signal as the command, so that the caller sees how it ended.
  if (result.signal && [...FORWARDED, 'SIGKILL'].includes(result.signal)) process.kill(process.pid, result.signal);
}

export function define(command: Command): void {
  command
    .description('judge a command, and run it if it is allowed; if not, exit with 126')
    .usage('[options] -- COMMAND...')
    .argument('<command...>', 'a program and its arguments; no shell reads them')
    .option('--gear <name>', 'the loop that it belongs to')
    .option('--stage <name>', 'its stage; with --gear, its end raises on_gear_stage_complete')
    .option('--confine', "run it in a sandbox that enforces the policy's rules about paths and hosts, or not at all")
    .passThroughOptions()
    .action(run);
}
