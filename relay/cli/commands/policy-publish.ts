import type { Command } from 'commander';
import * as v from 'valibot';
import { describeIssues } from '../../../schema/common.ts';
import { diffPolicies } from '../../../schema/policy-diff.ts';
import { Percent, type Readiness, RolloutPlan, Stages } from '../../../schema/rollout.ts';
import {
  contentFor,
  fetchReadiness,
  fetchRollout,
  hasDevicesAhead,
  publishOn,
  readBase,
  readForDryRun,
} from '../../admin/publish.ts';
import { UserError } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import { currentHome } from '../../host/home.ts';
import { diffLines } from '../diff-lines.ts';
import { diffMarkdown, markdownOption } from '../diff-markdown.ts';
import { type MessageFlag, messageOption } from '../message-option.ts';
import { type JsonFlag, jsonOption, milliseconds, parsedBy, wholeNumber } from '../options.ts';
import { print, printJson, remark } from '../output.ts';
import { compileForFleet, summarise } from '../policy-file.ts';
import { reportProposal } from '../proposal-report.ts';
import { rolloutLines } from '../rollout-lines.ts';

interface Options extends JsonFlag, MessageFlag {
  rollout?: RolloutPlan['stages'];
  stageTime?: number;
  minDevices?: number;
  tolerance?: number;
  replace?: boolean;
  dryRun?: boolean;
  markdown?: boolean;
}

const NUMBER = /^-?(\d+\.?\d*|\.\d+) *%?$/;

const stageOf = (word: string): unknown =>
  NUMBER.test(word) ? { percent: Number.parseFloat(word) } : { team: word.replace(/^team: */i, '') };

const stageList = parsedBy(
  v.pipe(
    v.string(),
    v.transform((list): unknown =>
      list
        .split(',')
        .map((word) => word.trim())
        .filter(Boolean)
        .map(stageOf),
    ),
    Stages,
  ),
);

const points = parsedBy(
  v.pipe(v.string(), v.regex(NUMBER, 'Expected a number'), v.transform(Number.parseFloat), Percent),
);

function planOf({ rollout: stages, stageTime, minDevices, tolerance }: Options): RolloutPlan | undefined {
  if (!stages) {
    if ((stageTime ?? minDevices ?? tolerance) === undefined) return undefined;
    throw new UserError('--stage-time, --min-devices and --tolerance need --rollout, as in --rollout 1,10,50,100.');
  }
  const asked = { stages, stage_seconds: stageTime && stageTime / 1000, min_devices: minDevices, tolerance };
  const plan = v.safeParse(RolloutPlan, asked);
  if (!plan.success) throw new UserError(`Nothing was published: ${describeIssues(plan.issues)}.`);
  return plan.output;
}

function warnOfOldDevices({ devices, too_old }: Readiness, warn: (text: string) => void): void {
  if (too_old === 0) return;
  warn(
    `Warning: ${too_old} of ${plural(devices, 'device')} ${too_old === 1 ? 'is' : 'are'} too old for this policy, and will keep an earlier release until \`holdgate upgrade\` is run there.`,
  );
}

async function publishFile(file: string, options: Options): Promise<void> {
  const { json, markdown, dryRun, replace } = options;
  if (markdown && !dryRun) throw new UserError('Nothing was published: --markdown needs --dry-run.');
  const warnings: string[] = [];
  function warn(text: string): void {
    warnings.push(text);
    remark(text);
  }
  const asked = planOf(options);
  const { policy, provenance } = compileForFleet(file, options.message);
  const signing = dryRun ? undefined : await readBase(currentHome());
  const base = signing ?? (await readForDryRun(currentHome()));
  const { endpoint, rollout: last } = base;
  const running = last?.state === 'running' ? last : undefined;
  const changes = diffPolicies(base.settled, policy);
  const readiness = await fetchReadiness(endpoint, contentFor(base, policy, asked));
  if (!json && !markdown) print(...diffLines(changes, { full: dryRun }));
  warnOfOldDevices(readiness, warn);
  if (await hasDevicesAhead(endpoint)) {
    warn(
      'Warning: devices hold a newer release than the server, and may refuse this one. If the server was restored from a backup, run `holdgate fleet recover FILE`.',
    );
  }

  function publishNothing(why?: string): void {
    if (json) printJson({ serial: null, changes, readiness, rollout: null });
    else if (markdown)
      print(diffMarkdown(`From the fleet's policy to ${file}`, changes, why ? [...warnings, why] : warnings));
    else print(why, 'Nothing was published.');
  }

  // CI publishes on every push, whether or not the file has changed.
  if (asked && !running && changes.length === 0) return publishNothing('There is nothing to roll out.');
  if (running && !replace) {
    if (asked && diffPolicies(base.release?.candidate, policy).length === 0) {
      return publishNothing(`Release ${running.serial} is rolling this out already. --replace starts it again.`);
    }
    const problem = `${running.started_by} is rolling out release ${running.serial}. Wait for it, or end it with --replace.`;
    if (!dryRun) throw new UserError(`Nothing was published: ${problem}`);
    warn(problem);
  }
  if (asked && !base.settled)
    warn('A first release goes to every device at once, since there is no policy to keep the others on.');
  if (!signing) return publishNothing();

  // Stages would compare the stable policy with itself, or in a first release leave most devices without rules.
  const plan = changes.length > 0 && base.settled ? asked : undefined;
  const content = { ...contentFor(base, policy, plan), provenance };
  const { serial, proposal } = await publishOn(signing, content, Date.now(), plan);
  if (proposal) return reportProposal(proposal, options, { changes, readiness, rollout: null });
  if (!json) print(`Published release ${serial} to ${endpoint.url}: ${summarise(policy)}.`);
  if (!json && running) print(`That ends the rollout of release ${running.serial}.`);
  const rollout = plan ? await fetchRollout(endpoint, serial) : null;
  if (json) printJson({ serial, changes, readiness, rollout });
  else if (rollout) print(...rolloutLines(rollout));
}

export function definePublish(command: Command): void {
  command
    .option(
      '--rollout <stages>',
      'release it in stages: percentages and teams, such as team:infra,10,50,100',
      stageList,
    )
    .option('--stage-time <duration>', 'the least time in each stage (default: 1h)', milliseconds)
    .option('--min-devices <n>', 'the least size of a stage (default: 10, or half of a smaller fleet)', wholeNumber)
    .option(
      '--tolerance <points>',
      "how far a device's share of refused calls may rise, in percentage points (default: 1)",
      points,
    )
    .option('--replace', 'end a rollout that is still running')
    .option('--dry-run', 'show what would change, and publish nothing; any API token will do, without the signing key')
    .addOption(messageOption())
    .addOption(markdownOption())
    .addOption(jsonOption())
    .action(publishFile);
}
