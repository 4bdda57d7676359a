import type { Command } from 'commander';
import { describeLoss } from '../../../schema/device-state.ts';
import { describeExtent } from '../../../schema/exception.ts';
import { describeTeams, teamsOf } from '../../../schema/team.ts';
import { installCommand } from '../../agents/wired.ts';
import { ago, plural } from '../../base/text.ts';
import { STALE_AFTER_MS } from '../../daemon/status-line.ts';
import { isOlderVersion } from '../../host/installation.ts';
import { SharedFindings } from '../../ops/knowledge/shared-tables.ts';
import { readEnrolment } from '../../policy/enrolment.ts';
import { gatherStatus, type LayerStatus, type Status } from '../../setup/diagnosis/status.ts';
import type { Device } from '../../store/device.ts';
import { takeInventory } from '../../sync/inventory.ts';
import { currentDevice, currentPlace } from '../context.ts';
import { type JsonFlag, jsonOption, wholeNumber } from '../options.ts';
import { printJson, printJsonLines, printTable } from '../output.ts';

type Row = [label: string, text: string];

function describePolicy(policy: LayerStatus): string {
  if ('problem' in policy) return policy.problem;
  const { layer, source, mode, rules, ops, trusted, caveat } = policy;
  const parts = [mode === 'observe' ? 'observe (blocks nothing)' : mode, plural(rules, 'rule'), ...ops];
  const limits = caveat ? `. ${caveat}` : trusted === false ? ' (not trusted: rules only)' : '';
  return `${layer}: ${parts.join(', ')}; ${source}${limits}`;
}

function describeAgent({ name, wired, files, problems, last_event_at }: Status['agents'][number]): string {
  if (files.length === 0) return `${name}: not wired. Run \`${installCommand(name)}\`.`;
  if (!wired || problems.length > 0) return `${name}: wired, but not working. Run \`holdgate doctor\`.`;
  return `${name}: wired; last event ${ago(last_event_at)}`;
}

function activityRows({ sends, waiting, lost }: NonNullable<NonNullable<Status['fleet']>['activity']>): Row[] {
  return [
    ['Activity', sends ?? 'It is off now. The calls made while it was on still go up.'],
    ['Activity', `${plural(waiting, 'call')} waiting, ${describeLoss({ lost })}`],
  ];
}

function fleetRows({ managed, fleet, outbox }: Status): Row[] {
  if (managed && !fleet)
    return [['Fleet', `${managed.url}, managed; not enrolled yet. ${managed.error ?? 'The next hook enrols.'}`]];
  if (!fleet) return [['Fleet', 'not joined; nothing leaves this machine']];
  const { url, device, team, release, update, pull, push } = fleet;
  const upgrade = managed ? 'Your organisation installs it.' : 'Run `holdgate upgrade`.';
  const remedy = update && isOlderVersion(update) ? 'This copy is newer.' : upgrade;
  const checked = pull?.last_success_at ?? null;
  const stale = checked && Date.now() - Date.parse(checked) > STALE_AFTER_MS ? ' (stale, and still enforced)' : '';
  return [
    [
      'Fleet',
      `${url}, device ${device}${team ? `, ${describeTeams(teamsOf(fleet))}` : ''}${managed ? ', managed' : ''}`,
    ],
    ...(fleet.verified_owner ? [['Owner', `verified by signing in as ${fleet.verified_owner}`] satisfies Row] : []),
    [
      'Release',
      `${release?.serial ?? 'none yet'}${release?.variant === 'candidate' ? ' (candidate)' : ''}; checked ${ago(checked)}${stale}`,
    ],
    ...(update ? [['Update', `the fleet is on Holdgate ${update}. ${remedy}`] satisfies Row] : []),
    ...(fleet.sharing ? [['Sharing', fleet.sharing] satisfies Row] : []),
    ...(fleet.activity ? activityRows(fleet.activity) : []),
    ['Outbox', `${outbox.pending} pending, ${describeLoss(outbox)}; pushed ${ago(push?.last_success_at ?? null)}`],
    ...[...new Set([pull?.error ?? fleet.refusal?.message, push?.error, fleet.activity?.problem])].flatMap(
      (error): Row[] => (error ? [['Problem', error]] : []),
    ),
  ];
}

export function rowsOf(status: Status): Row[] {
  const { policies, agents, relay, problems, op_failures } = status;
  const none = 'none is set, so everything passes. Run `holdgate policy use FILE` or `holdgate join CODE`.';
  return [
    ...(policies.length > 0 ? policies.map(describePolicy) : [none]).map((text): Row => ['Policy', text]),
    ...status.lifted.map(
      ({ rule, by, until, only }): Row => ['Lifted', `${rule}, by an ${by}, until ${until}: ${describeExtent(only)}`],
    ),
    ...agents.map((agent): Row => ['Agent', describeAgent(agent)]),
    ['Relay', relay.pid ? `running (pid ${relay.pid})` : 'stopped; the next hook starts it'],
    ...fleetRows(status),
    ...Object.entries(op_failures).map(
      ([op, { count, last }]): Row => ['Problem', `${op} failed ${plural(count, 'time')}: ${last}`],
    ),
    ...problems.map((problem): Row => ['Problem', `${problem} Run \`holdgate doctor\`.`]),
  ];
}

/** The inventory is no record, but it goes up too. */
function inventoryUpload(device: Device): { record: object; delivery: string }[] {
  if (!readEnrolment(device.home)) return [];
  const { digest, items } = takeInventory(device);
  const delivery = device.store.get().facts.get('inventory_held') === digest ? 'sent' : 'pending';
  return items.length > 0 ? [{ record: { kind: 'inventory', items }, delivery }] : [];
}

function showUploads(limit: number, json: boolean | undefined): void {
  const device = currentDevice();
  const uploads = [
    ...device.store.complete().records.list({ uploads: true, limit }),
    ...device.store.get().tables(SharedFindings).uploads(limit),
    ...device.store.get().activity.uploads(limit),
    ...inventoryUpload(device),
  ];
  const rows = uploads.map(({ record, delivery }) => [delivery, JSON.stringify(record)]);
  if (json) printJsonLines(uploads.map(({ record, delivery }) => ({ ...record, delivery })));
  else printTable(rows, 'No record has left this machine, and none is waiting to.');
}

async function status({ json, uploads, limit }: JsonFlag & { uploads?: boolean; limit: number }): Promise<void> {
  if (uploads) return showUploads(limit, json);
  const gathered = await gatherStatus(currentDevice(), currentPlace());
  if (json) printJson(gathered);
  else printTable(rowsOf(gathered));
}

export function define(command: Command): void {
  command
    .description('show the policies in force, the hooks, the relay and the sync')
    .option(
      '--uploads',
      'show the records, findings, activity and inventory that went to the fleet or are waiting to, as sent',
    )
    .option('--limit <n>', 'how many of the newest uploads', wholeNumber, 100)
    .addOption(jsonOption())
    .action(status);
}
