import type { Command } from 'commander';
import { Stats } from '../../../../schema/api.ts';
import { TeamName } from '../../../../schema/common.ts';
import { MissingOwner, RosterSummary, RuleHealthReport } from '../../../../schema/health.ts';
import { MINUTE_MS } from '../../../../schema/time.ts';
import { type ArchiveStatus, type DeliveryStatus, ServerStatus } from '../../../../schema/upkeep.ts';
import { parseRoster } from '../../../admin/roster-file.ts';
import { UserError } from '../../../base/errors.ts';
import { ago, plural } from '../../../base/text.ts';
import { readInput } from '../../input.ts';
import { type JsonFlag, jsonOption, parsedBy } from '../../options.ts';
import { print, printJson, printTable } from '../../output.ts';
import { ask, get, list, timeOption } from './request.ts';

/** The server delivers once a minute, so a shorter wait is not reported as a delay. */
const USUAL_WAIT_MS = 2 * MINUTE_MS;

function progressOf({ waiting_since, failures }: DeliveryStatus): string {
  if (!waiting_since) return 'up to date';
  if (Date.now() - Date.parse(waiting_since) >= USUAL_WAIT_MS) {
    return `behind: the oldest waiting came ${ago(waiting_since)}`;
  }
  return failures > 0 ? 'retrying' : 'keeping up: the newest go within a minute';
}

export function describeDelivery(delivery: DeliveryStatus): string {
  const { dropped, error } = delivery;
  return [progressOf(delivery), ...(dropped > 0 ? [`${dropped} dropped`] : []), ...(error ? [error] : [])].join('; ');
}

const reachOf = (oldest: string | null): string => (oldest ? `goes back to ${oldest.slice(0, 10)}` : 'is empty so far');

function archiveRows({ oldest_at, retention_days, error }: ArchiveStatus): string[][] {
  return [
    ['Archive', `${reachOf(oldest_at)}; kept for ${plural(retention_days, 'day')}`],
    ...(error ? [['', `it is failing: ${error}`]] : []),
  ];
}

async function status({ json }: JsonFlag): Promise<void> {
  const server = (await get('/status')).parse(ServerStatus);
  const { devices, totals } = (await get('/stats')).parse(Stats);
  if (json) return printJson({ ...server, devices, last_week: totals });
  const { any = 0, ...problems } = server.problems;
  const { bytes, max_bytes, retention_days, erasing, deleted_early, oldest_record_at } = server.storage;
  printTable([
    ['Devices', `${devices.active} active, ${any} with problems`],
    ...Object.entries(problems).flatMap(([name, count]) => (count > 0 ? [['', `${count} ${name}`]] : [])),
    [
      'Last 7 days',
      `${plural(totals.calls.allowed, 'call')} allowed, ${plural(totals.rejects.enforced, 'reject')}, ${totals.rejects.suppressed} suppressed`,
    ],
    [
      'Database',
      `${(bytes / 1e6).toFixed(1)} of ${Math.round(max_bytes / 1e6)} MB; records are kept for ${plural(retention_days, 'day')}`,
    ],
    ...(oldest_record_at ? [['', `it ${reachOf(oldest_record_at)}`]] : []),
    ...(deleted_early ? [['', `it is full: ${plural(deleted_early, 'record')} deleted early in the last week`]] : []),
    ...(server.archive ? archiveRows(server.archive) : []),
    ...(erasing > 0 ? [['Erasing', `the records of ${plural(erasing, 'device')}`]] : []),
    ...server.deliveries.map((delivery) => [delivery.sink, describeDelivery(delivery)]),
  ]);
  if (problems.ahead) {
    print('Devices hold a newer release than the server. If it was restored, run `holdgate fleet recover FILE`.');
  }
}

async function forgetMissing({ yes }: { yes?: boolean }): Promise<void> {
  if (!yes) {
    throw new UserError(
      'Nothing was forgotten, since exports could never read it again. Look at `holdgate fleet status`, then add --yes.',
    );
  }
  await ask('DELETE', '/archive/missing');
  print('The server no longer looks for what its archive has lost.');
}

async function rules({ json, ...filters }: JsonFlag): Promise<void> {
  const report = (await get('/rules', filters)).parse(RuleHealthReport);
  if (json) return printJson(report);
  if (report.items.length === 0) return print('There are no rules. Run `holdgate policy publish FILE`.');
  const rows = report.items.map(
    ({ rule, in_policy, enforced, suppressed, exceptions, overrides, reports, last_fired_at }) => [
      in_policy ? rule : `${rule} (not in the policy)`,
      ...[enforced, suppressed, exceptions, overrides, reports].map(String),
      last_fired_at?.slice(0, 10) ?? 'never',
    ],
  );
  print(`From ${report.since} to ${report.until}:`);
  printTable([['RULE', 'HITS', 'SUPPRESSED', 'EXCEPTIONS', 'OVERRIDES', 'REPORTS', 'LAST FIRED'], ...rows]);
}

async function roster(file: string | undefined, { clear, json }: JsonFlag & { clear?: boolean }): Promise<void> {
  if (file !== undefined && clear) throw new UserError('Give either a file, or --clear.');
  const owners = file === undefined ? [] : parseRoster(await readInput(file), file);
  if (file !== undefined && owners.length === 0)
    throw new UserError(`${file} names nobody. To drop the roster, use --clear.`);
  const answer = await (owners.length > 0 || clear ? ask('PUT', '/roster', { owners }) : get('/roster'));
  const summary = answer.parse(RosterSummary);
  const missing = (await list('/roster/missing', MissingOwner)).map(({ owner }) => owner);
  if (json) return printJson({ owners: summary.owners, missing });
  if (summary.owners === 0) return print('There is no roster. Run `holdgate fleet roster FILE`.');
  print(`Without an active device: ${missing.length} of ${plural(summary.owners, 'owner')}.`);
  printTable(missing.map((owner) => [owner]));
}

export function define(command: Command): void {
  command
    .command('status')
    .description("show the fleet's problems, how far back records go, and how deliveries are going")
    .addOption(jsonOption())
    .action(status);
  command
    .command('forget-missing')
    .description('give up what the archive has lost, or all of it if the server no longer has a bucket')
    .option('--yes', 'confirm, since it cannot be undone')
    .action(forgetMissing);
  command
    .command('rules')
    .description("count each rule's hits, exceptions, overrides and reports")
    .option('--team <name>', 'only on this team', parsedBy(TeamName))
    .addOption(timeOption('--since', 'from (default: 30d)'))
    .addOption(timeOption('--until', 'before'))
    .addOption(jsonOption())
    .action(rules);
  command
    .command('roster')
    .description('name who should have a device and has none')
    .argument('[file]', "replaces the server's roster: an owner a line, or a CSV of email addresses; - for stdin")
    .option('--clear', 'drop the roster')
    .addOption(jsonOption())
    .action(roster);
}
