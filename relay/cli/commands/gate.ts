import type { Command } from 'commander';
import { UserError } from '../../base/errors.ts';
import { shellQuote } from '../../base/shell-quote.ts';
import { CANNOT_RUN } from '../library/child.ts';
import { type JsonFlag, jsonOption } from '../options.ts';
import { printJson } from '../output.ts';
import { currentGate, printDecision } from '../program-gate.ts';

/** One argument is a shell line, and several are the words of one command. */
function commandIn(given: string[]): string | string[] {
  const words = given[0] === '--' ? given.slice(1) : given;
  const [first = ''] = words;
  if (words.length <= 1) return first;
  if (shellQuote(first) === first && !first.includes('=')) return words;
  // Taken as a program's name, a shell line would match no rule.
  throw new UserError('Give the command as one argument in quotes, with nothing after it.');
}

async function gate(gear: string, stage: string, given: string[], options: JsonFlag): Promise<void> {
  const endsInJson = given.length === 2 && given[1] === '--json';
  const json = options.json || endsInJson;
  const command = commandIn(endsInJson ? given.slice(0, 1) : given);
  const decision = await currentGate().check({ command, gear, stage });
  process.exitCode = decision.allowed ? 0 : CANNOT_RUN;
  if (json) printJson(decision);
  else printDecision(decision);
}

export function define(command: Command): void {
  command
    .description('judge a command without running it: exit 0 allows, and 126 denies')
    .argument('<gear>', 'the loop that it belongs to')
    .argument('<stage>', 'its stage')
    .argument('<command...>', 'a shell line as one argument, or the words of one command')
    .addOption(jsonOption())
    // A command of `--help` must be judged, and not answered with exit 0.
    .passThroughOptions()
    .action(gate);
}
