import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import { describeRemark, importedYaml, importPolicy, type Source } from '../import/import-policy.ts';
import { readInput } from '../input.ts';
import { type JsonFlag, jsonOption } from '../options.ts';
import { print, printJson, remark } from '../output.ts';

const MAX_LENGTH = 1_000_000;

async function sourceOf(file: string): Promise<Source> {
  const text = await readInput(file);
  if (text.length > MAX_LENGTH) throw new UserError(`${file} is longer than ${MAX_LENGTH} characters, the limit.`);
  if (text.includes('\0')) throw new UserError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  return { file, text, isUserSettings: resolve(file) === join(homedir(), '.claude/settings.json') };
}

async function importFiles(files: string[], { json }: JsonFlag): Promise<void> {
  const imported = importPolicy(await Promise.all(files.map(sourceOf)));
  if (json) return printJson(imported);
  const { policy, skipped, differences } = imported;
  print(importedYaml(imported).trimEnd());
  for (const one of differences) remark(`Differs: ${describeRemark(one)}`);
  for (const one of skipped) remark(`Not carried over: ${describeRemark(one)}`);
  remark(`Made ${plural(policy.rules.length, 'rule')}; ${skipped.length} not carried over.`);
}

export function defineImport(command: Command): void {
  command
    .description("print a policy made of Claude Code's deny and ask entries and Codex's prefix rules")
    .argument('<files...>', "Claude Code's settings.json, or Codex's .rules files")
    .addOption(jsonOption())
    .action(importFiles);
}
