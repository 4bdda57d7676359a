import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { durationMs } from '../../../schema/common.ts';
import type { CompiledPolicy } from '../../../schema/policy.ts';
import { callsInTranscripts } from '../../agents/claude-code/transcripts.ts';
import { isActive } from '../../engine/layer.ts';
import { UserError } from '../../errors.ts';
import { worldOfPast } from '../../hook/call.ts';
import { fileStamp } from '../../host/files.ts';
import { type Replayed, replay } from '../../policy/backtest.ts';
import { forTeam } from '../../policy/fleet-policy.ts';
import { LayerLoader } from '../../policy/layers.ts';
import type { PastCall } from '../../store/history.ts';
import type { Device } from '../../sync/device.ts';
import { currentDevice, currentWorld } from '../context.ts';
import { type JsonFlag, jsonOption, milliseconds } from '../options.ts';
import { oneLine, plural, print, printJson } from '../output.ts';
import { compileFile } from '../policy-file.ts';

interface Options extends JsonFlag {
  transcripts?: string | true;
  against?: string;
  since: number;
}

/** Before any hook has run here, the agent's own transcripts are the only history there is. */
function pastCalls(
  { home, store }: Device,
  options: Options,
): { source: string; calls: PastCall[] | AsyncIterable<PastCall> } {
  const since = Date.now() - options.since;
  const history = options.transcripts || !fileStamp(home.database) ? [] : store.get().history.since(since);
  if (history.length > 0) return { source: "this machine's history", calls: history };

  const path =
    typeof options.transcripts === 'string' ? options.transcripts : join(currentWorld().agentHome, 'projects');
  if (fileStamp(path)) return { source: path, calls: callsInTranscripts(path, since) };
  if (options.transcripts) throw new UserError(`${path} does not exist. Name a transcript, or a folder of them.`);
  return { source: "this machine's history", calls: [] };
}

async function baseline(
  { home }: Device,
  file: string | undefined,
): Promise<{ against: string; policy?: CompiledPolicy; team?: string | null }> {
  const { user, fleet } = await new LayerLoader(home).load([]);
  const team = fleet && isActive(fleet) ? fleet.team : null;
  if (file) return { against: file, policy: forTeam(compileFile(file).policy, team), team };
  if (user && isActive(user)) return { against: "this user's policy", policy: user.policy };
  return fleet && isActive(fleet)
    ? { against: `release ${fleet.serial}`, policy: fleet.policy, team }
    : { against: 'no policy' };
}

function ruleLines({ rule, newly_refused, newly_passed, examples }: Replayed['rules'][number]): string[] {
  const counts = [newly_refused && `${newly_refused} newly refused`, newly_passed && `${newly_passed} newly passed`];
  const shown = examples.map(
    ({ change, evidence }) => `  ${change === 'newly_refused' ? 'refused' : 'passed '}  ${oneLine(evidence)}`,
  );
  return ['', `${rule}: ${counts.filter(Boolean).join(', ')}`, ...shown];
}

async function backtest(file: string, options: Options): Promise<void> {
  const draft = compileFile(file).policy;
  const device = currentDevice();
  const { against, policy, team } = await baseline(device, options.against);
  const { source, calls } = pastCalls(device, options);
  const result = await replay(calls, policy, forTeam(draft, team), (past) => worldOfPast(past, device.home));
  const scripted = forTeam(draft, team).rules.flatMap(({ id, script }) => (script ? [id] : []));
  if (options.json) return printJson({ source, against, ...result, scripted });
  if (result.calls === 0)
    return print(`There are no recent calls in ${source}. Try a longer --since, or --transcripts PATH.`);
  print(
    `Replayed ${plural(result.calls, 'call')} from ${source}. ${file} refuses or asks about ${result.refused}.`,
    `Beside ${against}: ${result.newly_refused} newly refused, ${result.newly_passed} newly passed.`,
    result.unjudged > 0 && `Too large to judge, and left to on_error: ${result.unjudged}.`,
    scripted.length > 0 && `No script was run, so every match counts as refused for: ${scripted.join(', ')}.`,
    ...result.rules.flatMap(ruleLines),
  );
}

export function defineBacktest(command: Command): void {
  command
    .option('--transcripts [path]', "replay Claude Code's transcripts instead, as is done while there is no history")
    .option('--against <file>', "the policy to compare with (default: this user's, or else the fleet's)")
    .addOption(
      new Option('--since <duration>', 'how far back').argParser(milliseconds).default(durationMs('30d'), '30d'),
    )
    .addOption(jsonOption())
    .action(backtest);
}
