import { type Command, Option } from 'commander';
import { durationText, Id } from '../../../schema/common.ts';
import { describeExtent, Exception, Reason } from '../../../schema/exception.ts';
import { describeOwner } from '../../../schema/owner.ts';
import { createLayerLoader } from '../../agents/policy.ts';
import { UserError } from '../../base/errors.ts';
import { ago } from '../../base/text.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import { currentHome } from '../../host/home.ts';
import { readEnrolment } from '../../policy/enrolment.ts';
import { readExceptions, runningExemptions } from '../../policy/exemption-files.ts';
import { requestException } from '../../sync/exceptions.ts';
import { type ExtentFlags, extentFor, withExtentOptions } from '../appeal-extent.ts';
import { allowanceFor, forOption, reasonOption } from '../appeal-options.ts';
import { currentDevice, currentWorld } from '../context.ts';
import { type JsonFlag, jsonOption, parsedBy } from '../options.ts';
import { print, printJson, printTable } from '../output.ts';
import { ask, list } from './fleet/request.ts';

async function request(
  rule: string,
  options: JsonFlag & ExtentFlags & { reason: string; for?: number },
): Promise<void> {
  const device = currentDevice();
  const enrolment = readEnrolment(device.home);
  if (!enrolment) throw new UserError('This machine is in no fleet, so there is no approver. See `holdgate override`.');
  const layers = await createLayerLoader(device.home).load(currentWorld().roots);
  const { ms, caveat } = allowanceFor(layers.all, rule, 'exception', options.for);
  const { only, forFleet } = extentFor(device.home, layers, rule, options);
  const reason = excerpt(options.reason, 1000);
  const { notice, created } = await requestException(device, enrolment, {
    rule,
    reason,
    seconds: ms / 1000,
    only: forFleet,
  });
  if (options.json) return printJson(notice);
  print(
    created
      ? `Asked to lift ${rule} on this device for ${durationText(ms)}: exception ${notice.id}.`
      : `An earlier request to lift ${rule} still waits: exception ${notice.id}.`,
    `It covers ${describeExtent(only)}.`,
    only && 'To ask for the whole rule, add --whole-rule.',
    forFleet?.[0]?.text === null &&
      "The policy's privacy or scope keeps that from the approver, who sees only its kind and your reason.",
    caveat,
    'The rule holds until an approver grants it. `holdgate sync` fetches the answer, and `holdgate exception status` shows it.',
  );
}

function status({ json }: JsonFlag): void {
  const [home, now] = [currentHome(), Date.now()];
  const running = runningExemptions(home, now);
  const held = readExceptions(home).filter(({ id, from, expires_at }) =>
    from ? running.has(id) : Date.parse(expires_at) > now,
  );
  const rows = held.map(({ id, rule, state, decided_by, note, expires_at, only }) => [
    id,
    rule,
    `${state}${decided_by ? ` by ${decided_by}` : ''}${state === 'granted' ? ` until ${expires_at}` : ''}`,
    note ?? '',
    describeExtent(only),
  ]);
  if (json) printJson(held);
  else printTable(rows, 'This device has no open request, grant or recent refusal.');
}

async function listRequests({ json, state }: JsonFlag & { state: string }): Promise<void> {
  const all = await list('/exceptions', Exception, state === 'all' ? {} : { state });
  if (json) return printJson(all);
  const rows = all.map((one) => [
    one.id,
    one.state,
    one.rule,
    `${describeOwner(one.device)} on ${one.device.hostname}`,
    durationText(1000 * one.requested_seconds),
    ago(one.requested_at),
    describeExtent(one.only),
    one.reason,
  ]);
  if (rows.length === 0) print(state === 'all' ? 'No exception was asked for.' : `No exception is ${state}.`);
  else printTable([['ID', 'STATE', 'RULE', 'WHO', 'FOR', 'ASKED', 'COVERS', 'REASON'], ...rows]);
}

async function decide(verb: string, id: string, options: JsonFlag & { for?: number; note?: string }): Promise<void> {
  const body = { note: options.note, seconds: options.for && options.for / 1000 };
  const decided = (await ask('POST', `/exceptions/${id}/${verb}`, body)).parse(Exception);
  if (options.json) return printJson(decided);
  const { rule, state, device, expires_at, only } = decided;
  const until = state === 'granted' ? ` until ${expires_at}` : '';
  print(
    `The exception to ${rule} for ${describeOwner(device)} on ${device.hostname} is ${state}${until}.`,
    state === 'granted' && `It covers ${describeExtent(only)}.`,
  );
}

export function define(command: Command): void {
  command.description('ask for a rule to be lifted on one device for a time, or decide such requests');
  withExtentOptions(command.command('request'))
    .description('ask an approver to allow what a rule refused, on this device')
    .argument('<rule>', "the rule's id")
    .addOption(reasonOption('why, for the approver').makeOptionMandatory())
    .addOption(forOption("how long (default: 1h, or the rule's limit if that is shorter)"))
    .addOption(jsonOption())
    .action(request);
  command
    .command('status')
    .description("show this device's requests, as of its last poll")
    .addOption(jsonOption())
    .action(status);
  command
    .command('list')
    .description("list the fleet's requests, newest first")
    .addOption(
      new Option('--state <state>', 'which').choices([...Exception.entries.state.options, 'all']).default('pending'),
    )
    .addOption(jsonOption())
    .action(listRequests);
  const decision = (verb: string, description: string): Command =>
    command
      .command(verb)
      .description(description)
      .argument('<id>', 'the exception', parsedBy(Id))
      .option('--note <text>', 'a word for whoever asked', parsedBy(Reason))
      .addOption(jsonOption())
      .action((id, options) => decide(verb, id, options));
  decision('grant', 'grant a request').addOption(forOption('how long, from now (default: as asked)'));
  decision('refuse', 'refuse a request');
  decision('revoke', 'end a grant early');
}
