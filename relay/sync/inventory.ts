// What this machine uses. It is worked out in the background from the history, so a hook call writes nothing for it.
import { homedir } from 'node:os';
import * as v from 'valibot';
import {
  INVENTORY_KINDS,
  type InventoryItem,
  type InventoryKind,
  InventoryName,
  inventoryKey,
  itemOfKey,
  MAX_INVENTORY_ITEMS,
  UNKNOWN_NAME,
} from '../../schema/inventory.ts';
import { DAY_MS } from '../../schema/time.ts';
import { AGENTS } from '../agents/index.ts';
import { installedVersion } from '../agents/installed-version.ts';
import { isFound } from '../agents/wired.ts';
import { sha256 } from '../base/hash.ts';
import { redact } from '../effects/redaction/redact.ts';
import { usualName } from '../rules/agent-tests.ts';
import { mcpNamesOf } from '../rules/allow-lists.ts';
import type { Device } from '../store/device.ts';
import type { ToolUse } from '../store/history.ts';

/** What has not been used for this long is dropped. */
const IN_USE_MS = 30 * DAY_MS;

/** Users choose these names, and may have put an address or a secret in one. */
const fitToSend = (name: string | undefined): string =>
  v.is(InventoryName, name) && redact(name) === name ? name : UNKNOWN_NAME;

function itemsOf({ agent, permissionMode, tool, aliases }: ToolUse): InventoryItem[] {
  const items: InventoryItem[] = [{ kind: 'agent', name: agent }];
  if (permissionMode) items.push({ kind: 'permission_mode', name: fitToSend(usualName(permissionMode)) });
  const names = mcpNamesOf({ tool, aliases, input: {}, actions: [] });
  const readings = names.flatMap((name) => /^mcp__(.+?)__/.exec(name)?.[1] ?? []);
  // Servers tend to have hyphens and tools underscores, so the joint is the first underscore or the last hyphen.
  const server = readings.at(tool.startsWith('mcp_') ? 0 : -1);
  if (names.length > 0) items.push({ kind: 'mcp_server', name: fitToSend(server) });
  return items;
}

/** The most recently used of each kind, up to its limit. */
function stillInUse(usedAt: Record<string, number>, now: number): Record<string, number> {
  const recent = Object.entries(usedAt)
    .filter(([, at]) => now - at < IN_USE_MS)
    .sort(([, a], [, b]) => b - a);
  const ofKind = (kind: InventoryKind) =>
    recent.filter(([key]) => itemOfKey(key).kind === kind).slice(0, MAX_INVENTORY_ITEMS[kind]);
  return Object.fromEntries(INVENTORY_KINDS.flatMap(ofKind));
}

/** Reads only the calls that have come since the last time. */
function readUsedItems({ store, now }: Device): InventoryItem[] {
  const { facts, history } = store.get();
  const known = facts.get('inventory');
  const { uses, newest } = history.usesInScope(known.read_until);
  const usedAt = { ...known.used_at };
  for (const use of uses) {
    for (const key of itemsOf(use).map(inventoryKey)) usedAt[key] = Math.max(usedAt[key] ?? 0, use.at);
  }
  const inventory = { read_until: newest, used_at: stillInUse(usedAt, now()) };
  if (JSON.stringify(inventory) !== JSON.stringify(known)) facts.set('inventory', inventory);
  return Object.keys(inventory.used_at).map(itemOfKey);
}

/** The agents that are installed here or have made a call. */
function agentItems(used: readonly InventoryItem[]): InventoryItem[] {
  const place = { userHome: homedir(), project: homedir(), env: process.env };
  return [...AGENTS.values()].flatMap(({ name, wiring }): InventoryItem[] => {
    const isUsed = used.some((item) => item.kind === 'agent' && item.name === name);
    if (!isUsed && !(wiring && isFound(wiring, place))) return [];
    const version = wiring && installedVersion(wiring.program, place.env.PATH);
    return [{ kind: 'agent', name, ...(version && { version }) }];
  });
}

/** The items are in a fixed order, so that the digest changes only when they do. */
export function takeInventory(device: Device): { digest: string; items: InventoryItem[] } {
  const used = readUsedItems(device);
  const keys = [...agentItems(used), ...used.filter(({ kind }) => kind !== 'agent')].map(inventoryKey).sort();
  return { digest: sha256(keys.join('\n'), 'base64url'), items: keys.map(itemOfKey) };
}
