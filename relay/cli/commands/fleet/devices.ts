import type { Command } from 'commander';
import { Device } from '../../../../schema/api.ts';
import { Id } from '../../../../schema/common.ts';
import { readAdmin } from '../../../admin/session.ts';
import { currentHome } from '../../../host/home.ts';
import { callApi, listAll } from '../../../sync/api-client.ts';
import { type JsonFlag, jsonOption, parsedBy } from '../../options.ts';
import { ago, print, printJson, table } from '../../output.ts';

function hooksOf({ health }: Device): string {
  const wired = health?.agents.filter((agent) => agent.wired).map(({ name }) => name);
  return wired ? wired.join(', ') || 'unwired' : 'unknown';
}

async function devices({ json }: JsonFlag): Promise<void> {
  const all = await listAll(readAdmin(currentHome()), '/devices', Device);
  if (json) return printJson(all);
  if (all.length === 0) return print('No device has joined. Run `holdgate fleet invite`.');
  const rows = all.map((device) => [
    device.id,
    device.owner ?? device.user,
    device.hostname,
    device.team ?? '-',
    device.state,
    `${device.health?.release?.serial ?? '-'}${device.health?.refusal ? ` (refused: ${device.health.refusal.code})` : ''}`,
    hooksOf(device),
    ago(device.last_seen_at),
  ]);
  print(...table([['ID', 'OWNER', 'HOST', 'TEAM', 'STATE', 'RELEASE', 'HOOKS', 'SEEN'], ...rows]));
}

async function revoke(id: string): Promise<void> {
  await callApi(readAdmin(currentHome()), 'DELETE', `/devices/${id}`);
  print(`Device ${id} is revoked. It keeps its last release, and can neither pull nor push.`);
}

export function define(command: Command): void {
  command.command('devices').description("list the fleet's devices").addOption(jsonOption()).action(devices);
  command
    .command('revoke')
    .description("end a device's access")
    .argument('<id>', 'the device', parsedBy(Id))
    .action(revoke);
}
