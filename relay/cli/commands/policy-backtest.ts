import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { durationMs, durationText } from '../../../schema/common.ts';
import type { CompiledPolicy } from '../../../schema/policy.ts';
import { startBacktest } from '../../admin/backtest.ts';
import { callsInTranscripts } from '../../agents/claude-code/transcripts.ts';
import { createLayerLoader } from '../../agents/policy.ts';
import { UserError } from '../../base/errors.ts';
import { oneLine, plural } from '../../base/text.ts';
import { isActive } from '../../engine/layer.ts';
import { worldOfPast } from '../../hook/call.ts';
import { fileStamp } from '../../host/files.ts';
import { currentHome } from '../../host/home.ts';
import { type Replayed, replay } from '../../policy/backtest.ts';
import { forTeam } from '../../policy/fleet-policy.ts';
import type { Device } from '../../store/device.ts';
import type { PastCall } from '../../store/history.ts';
import { currentDevice, currentWorld } from '../context.ts';
import { type JsonFlag, jsonOption, milliseconds } from '../options.ts';
import { print, printJson, remark } from '../output.ts';
import { compileFile } from '../policy-file.ts';
import { showBacktest, type WaitFlag, waitOption } from './fleet/backtest.ts';

interface Options extends JsonFlag, WaitFlag {
  fleet?: boolean;
  transcripts?: string | true;
  against?: string;
  since: number;
}

/** Time for every active device to poll and answer. */
const ONE_POLL_MS = 90_000;

interface Past {
  source: string;
  calls: PastCall[] | AsyncIterable<PastCall>;
  /** The message for when there are no calls: where they were looked for, and what to try. */
  ifNone?: string;
}

/** Before any hook has run here, the agent's own transcripts are the only history there is. */
function pastCalls({ home, store }: Device, options: Options): Past {
  const since = Date.now() - options.since;
  const history = options.transcripts || !fileStamp(home.database) ? undefined : store.get().history;
  const recent = history?.since(since) ?? [];
  if (recent.length > 0) return { source: "this machine's history", calls: recent };

  const path =
    typeof options.transcripts === 'string' ? options.transcripts : join(currentWorld().agentHome, 'projects');
  const period = `the last ${durationText(options.since)}`;
  if (fileStamp(path)) {
    const places = options.transcripts ? path : `this machine's history or in ${path}`;
    const ifNone = `There are no calls from ${period} in ${places}. Try a longer --since, or --transcripts PATH.`;
    return { source: path, calls: callsInTranscripts(path, since), ifNone };
  }
  if (options.transcripts) throw new UserError(`${path} does not exist. Name a transcript, or a folder of them.`);
  const ifNone = history?.since(0).length
    ? `This machine's history has no calls from ${period}, and ${path} does not exist. Try a longer --since.`
    : `There is nothing to replay: no hook has recorded a call in ${home.root}, and ${path} does not exist. Use an agent after \`holdgate install\`, or name Claude Code's transcripts with --transcripts PATH.`;
  return { source: "this machine's history", calls: [], ifNone };
}

async function baseline(
  { home }: Device,
  file: string | undefined,
): Promise<{ against: string; policy?: CompiledPolicy; team?: string[] }> {
  const { user, fleet } = await createLayerLoader(home).load([]);
  const team = fleet && isActive(fleet) ? fleet.teams : [];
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

async function backtestOnFleet(draft: CompiledPolicy, { since, json, wait }: Options): Promise<void> {
  const now = Date.now();
  const { id } = await startBacktest(currentHome(), draft, now - since, now);
  const rules = [draft, ...Object.values(draft.teams)].flatMap((section) => section.rules);
  const scripted = rules.flatMap((rule) => (rule.script ? [rule.id] : []));
  if (scripted.length > 0) remark(`No script is run, so every call that these match counts: ${scripted.join(', ')}.`);
  const waitMs = wait ?? (process.stdout.isTTY ? ONE_POLL_MS : 0);
  if (waitMs > 0)
    remark(`Sent backtest ${id}. Waiting up to ${durationText(waitMs)} for answers; it goes on without you.`);
  await showBacktest(id, { json, wait: waitMs });
}

async function backtest(file: string, options: Options): Promise<void> {
  const draft = compileFile(file).policy;
  if (options.fleet) return backtestOnFleet(draft, options);
  if (options.wait) throw new UserError('--wait needs --fleet.');
  const device = currentDevice();
  const { against, policy, team } = await baseline(device, options.against);
  const { source, calls, ifNone } = pastCalls(device, options);
  const result = await replay(calls, policy, forTeam(draft, team), (past) => worldOfPast(past, device.home));
  const scripted = forTeam(draft, team).rules.flatMap(({ id, script }) => (script ? [id] : []));
  if (options.json) return printJson({ source, against, ...result, scripted });
  if (result.calls === 0) return print(ifNone);
  print(
    `Replayed ${plural(result.calls, 'call')} from ${source}. ${file} refuses or asks about ${result.refused}.`,
    policy
      ? `Compared with ${against}: ${result.newly_refused} newly refused, ${result.newly_passed} newly passed.`
      : 'No policy is in force here, so every refusal is new.',
    result.unjudged > 0 && `Too large to judge, and left to on_error: ${result.unjudged}.`,
    scripted.length > 0 && `No script was run, so every match counts as refused for: ${scripted.join(', ')}.`,
    ...result.rules.flatMap(ruleLines),
  );
}

export function defineBacktest(command: Command): void {
  command
    .addOption(
      new Option('--fleet', 'have every device of the fleet replay its own history, and send back counts').conflicts([
        'transcripts',
        'against',
      ]),
    )
    .addOption(waitOption('with --fleet: wait this long for answers (default: 90s at a terminal, or else not at all)'))
    .option('--transcripts [path]', "replay Claude Code's transcripts instead, as is done while there is no history")
    .option('--against <file>', "the policy to compare with (default: this user's, or else the fleet's)")
    .addOption(
      new Option('--since <duration>', 'how far back').argParser(milliseconds).default(durationMs('30d'), '30d'),
    )
    .addOption(jsonOption())
    .action(backtest);
}
