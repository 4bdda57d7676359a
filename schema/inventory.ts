// Which agents, permission modes and MCP servers a device uses. It travels with the health report.

import * as v from 'valibot';
import { cursorLike, Health, PageSize, queryOf } from './api.ts';
import { Count, Id, Timestamp } from './common.ts';
import { OwnerVerified } from './owner.ts';
import { AllTeams, TeamKey } from './team.ts';

export const INVENTORY_KINDS = ['agent', 'permission_mode', 'mcp_server'] as const;
const InventoryKind = v.picklist(INVENTORY_KINDS);
export type InventoryKind = v.InferOutput<typeof InventoryKind>;

/** The most items of each kind that one device reports. */
export const MAX_INVENTORY_ITEMS = { agent: 32, permission_mode: 16, mcp_server: 100 };
/** The most items that the fleet's summary lists. */
export const MAX_SUMMARY_ITEMS = 2000;

/** It has no room for an address or a path. */
export const InventoryName = v.pipe(
  v.string(),
  v.regex(/^[\p{L}\p{N}_][\p{L}\p{N}_.+ -]{0,63}$/u, 'Expected up to 64 letters, digits, spaces, ".", "+", "_" or "-"'),
);

/** Only an agent has a version, and only where the device can tell it. */
const InventoryItem = v.object({ kind: InventoryKind, name: InventoryName, version: v.optional(InventoryName) });
export type InventoryItem = v.InferOutput<typeof InventoryItem>;

/** No name has a slash, so the key can be split again. */
export const inventoryKey = ({ kind, name, version = '' }: InventoryItem): string => `${kind}/${name}/${version}`;

export function itemOfKey(key: string): InventoryItem {
  const [kind, name = '', version] = key.split('/');
  return { kind: kind as InventoryKind, name, ...(version && { version }) };
}

/** On the answer to a health report that has an inventory's digest: `held`, or `wanted` if the server has another. */
export const INVENTORY_HEADER = 'holdgate-inventory';

const ReportedInventory = v.object({
  digest: Id,
  /** Sent only when the server has asked for them. */
  items: v.optional(
    v.pipe(v.array(InventoryItem), v.maxLength(Object.values(MAX_INVENTORY_ITEMS).reduce((sum, most) => sum + most))),
  ),
});
export type ReportedInventory = v.InferOutput<typeof ReportedInventory>;

/** PUT /device/health. */
export const HealthReport = v.object({ ...Health.entries, inventory: v.optional(ReportedInventory) });
export type HealthReport = v.InferOutput<typeof HealthReport>;

/** `new` is true for a week from `first_seen_at`. */
const SeenItem = v.object({ ...InventoryItem.entries, first_seen_at: Timestamp, new: v.boolean() });
export type SeenItem = v.InferOutput<typeof SeenItem>;

export const InventoryQuery = queryOf({ team: v.optional(TeamKey) });

/** `new_devices` counts those of `devices` that first reported the item in the last week. */
const FleetItem = v.object({ ...SeenItem.entries, devices: Count, new_devices: Count, teams: v.array(v.string()) });
export type FleetItem = v.InferOutput<typeof FleetItem>;

/** Answers GET /inventory. With `truncated`, the least used items are left out. */
export const InventorySummary = v.object({
  devices: v.object({ reporting: Count, not_reporting: Count }),
  items: v.array(FleetItem),
  truncated: v.boolean(),
});
export type InventorySummary = v.InferOutput<typeof InventorySummary>;

export const InventoryDevicesQuery = queryOf({
  ...InventoryQuery.entries,
  device: v.optional(Id),
  kind: v.optional(InventoryKind),
  name: v.optional(InventoryName),
  version: v.optional(InventoryName),
  reporting: v.optional(v.picklist(['true', 'false'])),
  limit: PageSize,
  cursor: v.optional(cursorLike(/^[\da-f]{32}$/)),
});
export type InventoryDevicesQuery = v.InferOutput<typeof InventoryDevicesQuery>;

/** An item of GET /inventory/devices. `items` is null for a device that reports no inventory, as one of 0.1.0 does not. */
export const DeviceInventory = v.object({
  id: Id,
  hostname: v.string(),
  owner: v.nullable(v.string()),
  owner_verified: OwnerVerified,
  teams: AllTeams,
  items: v.nullable(v.array(SeenItem)),
});
export type DeviceInventory = v.InferOutput<typeof DeviceInventory>;

/** Stands for a name or a version that the device cannot tell, or may not send. */
export const UNKNOWN_NAME = 'unknown';

export const describeItem = ({ kind, name, version }: InventoryItem): string =>
  kind === 'agent' ? `${name} ${version ?? `(version ${UNKNOWN_NAME})`}` : name;

export const itemsOfKind = <Item extends InventoryItem>(items: readonly Item[], kind: InventoryKind): Item[] =>
  items.filter((item) => item.kind === kind);
