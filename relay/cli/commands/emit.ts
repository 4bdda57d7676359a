import { type Command, Option } from 'commander';
import * as v from 'valibot';
import { GEAR_ENDINGS } from '../../engine/event.ts';
import type { GateEvent } from '../library/types.ts';
import { parsedBy } from '../options.ts';
import { currentGate } from '../program-gate.ts';

const count = parsedBy(v.pipe(v.string(), v.regex(/^\d{1,9}$/, 'Expected a whole number'), v.transform(Number)));

const gear = (): Option => new Option('--gear <name>', 'the loop');
const stage = (): Option => new Option('--stage <name>', 'the stage of the loop');
const summary = (): Option => new Option('--summary <text>', 'what it did or found');

export function define(command: Command): void {
  command.description("tell the policy's ops and notify handlers that something has happened");

  function emits(event: GateEvent['event'], description: string, required: Option[], others: Option[]): void {
    const one = command.command(event).alias(`on_${event}`).description(description);
    for (const option of required) one.addOption(option.makeOptionMandatory());
    for (const option of others) one.addOption(option);
    one.action(({ exitCode, ...fields }) => currentGate().emit({ event, exit_code: exitCode, ...fields }));
  }

  emits('task_complete', 'a task is done', [new Option('--task <title>', 'the task')], [gear(), stage()]);
  emits(
    'gear_stage_complete',
    'a stage has ended',
    [gear(), stage()],
    [new Option('--exit-code <n>', 'how it ended').argParser(count), summary()],
  );
  emits(
    'gear_complete',
    'a gear has ended',
    [gear(), new Option('--reason <why>', 'why it ended').choices(GEAR_ENDINGS)],
    [new Option('--iterations <n>', 'how many times it went round').argParser(count), summary()],
  );
  emits('reject', 'the orchestrator has refused something', [new Option('--reason <text>', 'why')], [gear(), stage()]);
}
