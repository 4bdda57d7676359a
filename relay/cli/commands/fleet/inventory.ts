import type { Command } from 'commander';
import { Id, TeamName } from '../../../../schema/common.ts';
import {
  DeviceInventory,
  describeItem,
  INVENTORY_KINDS,
  type InventoryKind,
  InventoryName,
  InventorySummary,
  itemsOfKind,
  MAX_SUMMARY_ITEMS,
} from '../../../../schema/inventory.ts';
import { UserError } from '../../../base/errors.ts';
import { plural, truncate } from '../../../base/text.ts';
import { ApiFailure } from '../../../sync/api-client.ts';
import { type JsonFlag, jsonOption, parsedBy } from '../../options.ts';
import { print, printJson, printJsonLines, printTable } from '../../output.ts';
import { get, list } from './request.ts';

interface Options extends JsonFlag {
  team?: string;
  devices?: boolean;
  device?: string;
  uses?: string;
}

const HEADINGS: Record<InventoryKind, string> = {
  agent: 'AGENT',
  permission_mode: 'PERMISSION MODE',
  mcp_server: 'MCP SERVER',
};

async function showSummary({ team, json }: Options): Promise<void> {
  const summary = (await get('/inventory', { team })).parse(InventorySummary);
  if (json) return printJson(summary);
  const { reporting, not_reporting } = summary.devices;
  print(
    `Reporting: ${reporting} of ${plural(reporting + not_reporting, 'active device')}.`,
    not_reporting > 0 && 'The others have not synced yet, or need `holdgate upgrade`. --devices names them.',
    summary.truncated && `Only the ${MAX_SUMMARY_ITEMS} most used items are listed.`,
  );
  for (const kind of INVENTORY_KINDS) {
    const rows = itemsOfKind(summary.items, kind).map((item) => [
      describeItem(item),
      `${item.devices}${item.new_devices > 0 && !item.new ? ` (+${item.new_devices} this week)` : ''}`,
      `${item.first_seen_at.slice(0, 10)}${item.new ? ' (new)' : ''}`,
      truncate(item.teams.join(', '), 60),
    ]);
    if (rows.length > 0) printTable([[], [HEADINGS[kind], 'DEVICES', 'FIRST SEEN', 'TEAMS'], ...rows]);
  }
}

function cellsOf({ items }: DeviceInventory): string[] {
  if (!items) return ['not reporting'];
  return INVENTORY_KINDS.map((kind) => {
    const names = itemsOfKind(items, kind).map((item) => `${describeItem(item)}${item.new ? ' (new)' : ''}`);
    return names.join(', ') || '-';
  });
}

async function showDevices({ team, device, uses, json }: Options): Promise<void> {
  const found = await list('/inventory/devices', DeviceInventory, { team, device, name: uses });
  if (json) return printJsonLines(found);
  if (found.length === 0) return print('No device matches. `holdgate fleet devices` lists them all.');
  printTable([
    ['ID', 'HOST', 'TEAM', ...INVENTORY_KINDS.map((kind) => `${HEADINGS[kind]}S`)],
    ...found.map((one) => [one.id, one.hostname, one.teams?.join(', ') || '-', ...cellsOf(one)]),
  ]);
}

async function show(options: Options): Promise<void> {
  const isByDevice = options.devices ?? options.device ?? options.uses;
  await (isByDevice ? showDevices(options) : showSummary(options)).catch((error: unknown) => {
    if (!(error instanceof ApiFailure && error.code === 'not_found')) throw error;
    throw new UserError('The server is too old to keep an inventory. Deploy this version of it first.');
  });
}

export function define(command: Command): void {
  command
    .command('inventory')
    .description('show the agents, permission modes and MCP servers in use, and what is new this week')
    .option('--team <name>', 'only on this team', parsedBy(TeamName))
    .option('--devices', 'one line for each device')
    .option('--device <id>', 'only this device', parsedBy(Id))
    .option('--uses <name>', 'only the devices that use this agent, mode or server', parsedBy(InventoryName))
    .addOption(jsonOption())
    .action(show);
}
