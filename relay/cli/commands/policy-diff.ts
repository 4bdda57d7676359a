import type { Command } from 'commander';
import type { CompiledPolicy } from '../../../schema/policy.ts';
import { diffPolicies } from '../../../schema/policy-diff.ts';
import { readStanding } from '../../admin/publish.ts';
import { currentHome } from '../../host/home.ts';
import { diffLines } from '../diff-lines.ts';
import { diffMarkdown, markdownOption } from '../diff-markdown.ts';
import { type JsonFlag, jsonOption } from '../options.ts';
import { print, printJson } from '../output.ts';
import { compileFile } from '../policy-file.ts';

interface Baseline {
  name: string;
  policy: CompiledPolicy | undefined;
  serial?: number | undefined;
  warnings: string[];
}

async function baselineOf(other: string | undefined): Promise<Baseline> {
  // The earlier file may hold the very rule that could never match, and that the change mends.
  if (other) return { name: other, policy: compileFile(other, { allowsDead: true }).policy, warnings: [] };
  const { release, rollout, settled } = await readStanding(currentHome());
  const isRolling = rollout?.state === 'running';
  return {
    name: release ? `the fleet's release ${release.serial}` : 'a fleet that has no release',
    policy: settled,
    serial: release?.serial,
    warnings: isRolling ? ['A rollout is running. This compares with the policy that it would replace.'] : [],
  };
}

async function diff(
  file: string,
  other: string | undefined,
  options: JsonFlag & { markdown?: boolean },
): Promise<void> {
  const { policy } = compileFile(file);
  const { name, policy: before, serial = null, warnings } = await baselineOf(other);
  const changes = diffPolicies(before, policy);
  const title = `From ${name} to ${file}`;
  if (options.json) printJson({ file, other: other ?? null, serial, changes, warnings });
  else if (options.markdown) print(diffMarkdown(title, changes, warnings));
  else print(`${title}:`, ...diffLines(changes, { full: true }), ...warnings);
}

export function defineDiff(command: Command): void {
  command
    .argument('[other]', "the policy that it replaces (default: the fleet's release, which any API token can read)")
    .addOption(markdownOption())
    .addOption(jsonOption())
    .action(diff);
}
