import { isatty } from 'node:tty';
import { isDeepStrictEqual } from 'node:util';
import type { Command } from 'commander';
import { timePrefixedId } from '../../../schema/bytes.ts';
import { durationText, timestamp } from '../../../schema/common.ts';
import { describeExtent } from '../../../schema/exception.ts';
import { MAX_REASON_LENGTH, RECORD_FORMAT } from '../../../schema/record.ts';
import { createLayerLoader } from '../../agents/policy.ts';
import { UserError } from '../../base/errors.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import { readOverrides, runningExemptions, writeOverrides } from '../../policy/exemption-files.ts';
import { logOutsideHooks } from '../../store/store-handle.ts';
import { type ExtentFlags, extentFor, withExtentOptions } from '../appeal-extent.ts';
import { allowanceFor, forOption, reasonOption } from '../appeal-options.ts';
import { agentVariable, currentDevice, currentWorld } from '../context.ts';
import { type JsonFlag, jsonOption } from '../options.ts';
import { print, printJson } from '../output.ts';

interface Options extends JsonFlag, ExtentFlags {
  reason?: string;
  for?: number;
  end?: boolean;
}

function requirePerson(): void {
  const variable = agentVariable();
  if (isatty(0) && !variable) return;
  const sign = variable ? `${variable} is set here` : 'this is no terminal';
  throw new UserError(
    `Only a person may override a rule, and ${sign}. The user must run this in a terminal of their own.`,
  );
}

async function override(rule: string, options: Options): Promise<void> {
  const { reason, end, json, for: askedMs } = options;
  const { home, store } = currentDevice();
  const now = Date.now();
  const running = runningExemptions(home, now);
  const current = readOverrides(home).filter(({ id }) => running.has(id));
  const others = current.filter((one) => one.rule !== rule);
  if (end) {
    if (others.length === current.length) throw new UserError(`${rule} is not overridden. See \`holdgate status\`.`);
    writeOverrides(home, others);
    return json ? printJson({ rule, expires_at: timestamp(now) }) : print(`The override of ${rule} has ended.`);
  }

  if (!reason) throw new UserError('Say why, with --reason "TEXT". It is logged.');
  requirePerson();
  const loaded = await createLayerLoader(home).load(currentWorld().roots);
  const { ms, layers, caveat } = allowanceFor(loaded.all, rule, 'override', askedMs);
  const { only, forFleet } = extentFor(home, loaded, rule, options);
  const taken = { id: timePrefixedId(now), rule, expires_at: timestamp(now + ms) };
  const upload = layers.includes('fleet');
  // Logged first, so that no override is in force without its record.
  const body = {
    kind: 'override',
    reason: excerpt(reason, MAX_REASON_LENGTH),
    only: upload ? forFleet : only,
  } as const;
  logOutsideHooks(home, store, { ...taken, format: RECORD_FORMAT, ts: timestamp(now), ...body }, upload);
  // Narrow overrides of one rule add up.
  const kept = current.filter((one) => one.rule !== rule || (only && one.only && !isDeepStrictEqual(one.only, only)));
  writeOverrides(home, [...kept, { ...taken, from: timestamp(now), only }]);
  if (json) return printJson({ ...taken, only });
  print(
    `${rule} is lifted on this machine for ${durationText(ms)}, until ${taken.expires_at}.`,
    `It covers ${describeExtent(only)}.`,
    caveat,
    `Your reason and each use are logged${upload ? ', and go to the fleet' : ''}. To end it sooner, run this with --end.`,
  );
}

export function define(command: Command): void {
  withExtentOptions(command)
    .description('lift a rule that says `by: user` for a time; only a person at a terminal can')
    .argument('<rule>', "the rule's id")
    .addOption(reasonOption('why; it is logged'))
    .addOption(forOption("how long (default: 1h, or the rule's limit if that is shorter)"))
    .option('--end', 'put the rule back in force now')
    .addOption(jsonOption())
    .action(override);
}
