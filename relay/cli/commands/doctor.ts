import type { Command } from 'commander';
import { table } from '../../base/text.ts';
import { runChecks } from '../../setup/diagnosis/checks.ts';
import { currentDevice, currentPlace } from '../context.ts';
import { type JsonFlag, jsonOption } from '../options.ts';
import { print, printJson } from '../output.ts';

async function doctor({ json }: JsonFlag): Promise<void> {
  const checks = await runChecks(currentDevice(), currentPlace());
  const ok = checks.every(({ result }) => result !== 'problem');
  if (!ok) process.exitCode = 1;
  if (json) return printJson({ ok, checks });
  print(
    ...table(
      checks.flatMap(({ result, topic, detail, fix }) => [[result, topic, detail], ...(fix ? [['', '', fix]] : [])]),
    ),
  );
}

export function define(command: Command): void {
  command
    .description(
      'run the installed hook, name whatever keeps rules from being enforced, and repair Holdgate’s own files',
    )
    .addOption(jsonOption())
    .action(doctor);
}
