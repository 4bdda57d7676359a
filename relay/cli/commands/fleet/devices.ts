import { type Command, Option } from 'commander';
import { DEVICE_PROBLEMS, Device, type Health } from '../../../../schema/api.ts';
import { Id, TeamName } from '../../../../schema/common.ts';
import { describeLoss, describeStanding } from '../../../../schema/device-state.ts';
import { Owner } from '../../../../schema/health.ts';
import { describeOwner } from '../../../../schema/owner.ts';
import { describeTeams, teamNames } from '../../../../schema/team.ts';
import { Erased } from '../../../../schema/upkeep.ts';
import { UserError } from '../../../base/errors.ts';
import { shellQuote } from '../../../base/shell-quote.ts';
import { ago, plural } from '../../../base/text.ts';
import { type JsonFlag, jsonOption, parsedBy, teamList } from '../../options.ts';
import { print, printJson, printTable } from '../../output.ts';
import { ask, get, list } from './request.ts';

function hooksOf({ health }: Device): string {
  const wired = health?.agents
    .filter((agent) => agent.wired)
    .map(({ name, confined }) => (confined ? `${name} (confined)` : name));
  return wired ? wired.join(', ') || 'unwired' : 'unknown';
}

const standingOf = ({ standing }: Device): string => (standing ? describeStanding(standing) : '-');

async function devices({ json, search, ...filters }: JsonFlag & { search?: string }): Promise<void> {
  const given = { ...filters, q: search };
  const all = await list('/devices', Device, given);
  if (json) return printJson(all);
  const isFiltered = Object.values(given).some(Boolean);
  if (all.length === 0)
    return print(isFiltered ? 'No device matches.' : 'No device has joined. Run `holdgate fleet invite`.');
  const rows = all.map((device) => [
    device.id,
    describeOwner(device),
    device.hostname,
    teamNames(device) ?? '-',
    device.state,
    standingOf(device),
    `${device.health?.release?.serial ?? '-'}${device.health?.refusal ? ` (refused: ${device.health.refusal.code})` : ''}`,
    hooksOf(device),
    ago(device.last_seen_at),
    device.problems.join(', '),
  ]);
  printTable([['ID', 'OWNER', 'HOST', 'TEAM', 'STATE', 'STANDING', 'RELEASE', 'HOOKS', 'SEEN', 'PROBLEMS'], ...rows]);
}

function healthRows({
  version,
  platform,
  release,
  refusal,
  agents,
  outbox,
  activity_waiting,
  latency,
  op_failures = [],
}: Health): string[][] {
  return [
    ['Version', `${version} on ${platform}`],
    ['Release', release ? `${release.serial} (${release.variant})` : 'none'],
    ...(refusal ? [['Refused', refusal.message]] : []),
    ...agents.map(({ name, wired, last_event_at, missed_session, confined }) => [
      'Agent',
      `${name}: ${wired ? 'wired' : 'not wired'}${confined === undefined ? '' : confined ? ', confined' : ', not confined'}, last fired ${ago(last_event_at)}${missed_session ? ', and has since begun a session with no hook call' : ''}`,
    ]),
    ['Outbox', `${outbox.pending} waiting, ${describeLoss(outbox)}`],
    ...(activity_waiting ? [['Activity', `${plural(activity_waiting, 'call')} that the server has not taken`]] : []),
    [
      'Latency',
      latency ? `median ${latency.p50_ms} ms, p95 ${latency.p95_ms} ms, over ${latency.calls} calls` : 'too few calls',
    ],
    ...op_failures.map(({ op, count, last_at }) => ['Op', `${op}: ${plural(count, 'failure')}, last ${ago(last_at)}`]),
  ];
}

async function show(id: string, { json }: JsonFlag): Promise<void> {
  const device = (await get(`/devices/${id}`)).parse(Device);
  if (json) return printJson(device);
  printTable([
    ['Owner', describeOwner(device) + (device.owner === null ? ' (its OS user, since it named no owner)' : '')],
    ['Machine', `${device.user} on ${device.hostname}`],
    ['Team', teamNames(device) ?? 'none'],
    ['State', `${device.state}, last seen ${ago(device.last_seen_at)}`],
    ['Standing', standingOf(device)],
    ...(device.health ? healthRows(device.health) : []),
    ['Problems', device.problems.join(', ') || 'none'],
  ]);
}

async function move(
  id: string,
  teams: string[],
  { none, newTeam }: { none?: boolean; newTeam?: boolean },
): Promise<void> {
  if ((teams.length === 0) === !none) throw new UserError('Give either a team, or --none.');
  // A server of 0.1.0 refuses a move without `team`, where it would have dropped all teams but the first.
  const body = teams.length > 1 ? { teams } : { team: teams[0] ?? null };
  await ask('PUT', `/devices/${id}/team`, { ...body, new_team: newTeam });
  print(`Device ${id} is in ${describeTeams(teams)}. Its rules change at its next poll.`);
}

async function revoke(id: string): Promise<void> {
  await ask('DELETE', `/devices/${id}`);
  print(
    `Device ${id} is revoked. It keeps its last release, and any grant until that runs out, and can neither pull nor push.`,
  );
}

async function erase({
  device,
  owner,
  yes,
  json,
}: JsonFlag & { device?: string; owner?: string; yes?: boolean }): Promise<void> {
  if (!device === !owner) throw new UserError('Give either --device ID or --owner WHO.');
  if (!yes) {
    const look = owner ? `devices --owner ${shellQuote(owner)}` : `device ${device}`;
    throw new UserError(
      `Nothing was erased, since it cannot be undone. Look at \`holdgate fleet ${look}\`, then add --yes.`,
    );
  }
  const erased = (await ask('POST', '/erasures', { device, owner })).parse(Erased);
  if (json) return printJson(erased);
  print(
    `Erased ${plural(erased.devices, 'device')}.`,
    erased.complete
      ? 'No record is left.'
      : 'The server is deleting the remaining records; `holdgate fleet status` says "Erasing" until it has.',
  );
}

export function define(command: Command): void {
  const withId = (name: string, description: string): Command =>
    command.command(name).description(description).argument('<id>', 'the device', parsedBy(Id));
  command
    .command('devices')
    .description("list the fleet's devices, with what is wrong on each")
    .option('--team <name>', "only this team's", parsedBy(TeamName))
    .option('--owner <who>', "only this owner's", parsedBy(Owner))
    .addOption(
      new Option('--verified [whether]', 'only those whose owner signed in, or with false, did not')
        .choices(['true', 'false'])
        .preset('true'),
    )
    .addOption(new Option('--state <state>', 'only those in this state').choices(Device.entries.state.options))
    .addOption(
      new Option('--problem [name]', 'only those with a problem').choices(['any', ...DEVICE_PROBLEMS]).preset('any'),
    )
    .option('--search <words>', 'only those with these in their id, host, user or owner')
    .addOption(jsonOption())
    .action(devices);
  withId('device', "show one device's health").addOption(jsonOption()).action(show);
  withId('move', 'move a device to other teams')
    .argument('[teams...]', 'all the teams that it is to be in', teamList)
    .option('--new-team', 'use that team although the policy does not name it')
    .option('--none', 'take it out of its teams')
    .action(move);
  withId('revoke', "end a device's access").action(revoke);
  command
    .command('erase')
    .description("delete a device, or all of an owner's, with every record")
    .option('--device <id>', 'the device', parsedBy(Id))
    .option('--owner <who>', 'the owner', parsedBy(Owner))
    .option('--yes', 'go ahead; it cannot be undone')
    .addOption(jsonOption())
    .action(erase);
}
