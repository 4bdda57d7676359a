// What each device uses, and the same summed over the fleet.
import { and, count, desc, eq, gt, gte, isNotNull, isNull, or, type SQL, sql } from 'drizzle-orm';
import { timestamp } from '../../schema/common.ts';
import {
  type DeviceInventory,
  type InventoryDevicesQuery,
  type InventorySummary,
  inventoryKey,
  itemOfKey,
  MAX_SUMMARY_ITEMS,
  type ReportedInventory,
  type SeenItem,
  UNKNOWN_NAME,
} from '../../schema/inventory.ts';
import { DAY_MS } from '../../schema/time.ts';
import { type Database, type Page, toPage } from './database.ts';
import { devices, inventories } from './tables.ts';
import { inTeamIfGiven, teamsIn } from './team-sets.ts';

const NEW_FOR_MS = 7 * DAY_MS;
const IS_ACTIVE = eq(devices.state, 'active');
const OF_DEVICE = eq(inventories.device, devices.id);

/** Whether the server now holds the inventory of that digest. It writes only when the digest has changed. */
export async function saveInventory(
  db: Database,
  device: string,
  { digest, items }: ReportedInventory,
  now: number,
): Promise<boolean> {
  const held = await db.select().from(inventories).where(eq(inventories.device, device)).get();
  if (held?.digest === digest) return true;
  if (!items) return false;
  const set = {
    digest,
    items: Object.fromEntries(items.map(inventoryKey).map((key) => [key, held?.items[key] ?? now])),
  };
  await db
    .insert(inventories)
    .values({ device, ...set })
    .onConflictDoUpdate({ target: inventories.device, set });
  return true;
}

const seenItem = (key: string, firstSeen: number, now: number): SeenItem => ({
  ...itemOfKey(key),
  first_seen_at: timestamp(firstSeen),
  new: firstSeen >= now - NEW_FOR_MS,
});

/** Counts active devices, the most used item first. */
export async function summariseInventory(
  db: Database,
  team: string | undefined,
  now: number,
): Promise<InventorySummary> {
  const inTeam = inTeamIfGiven(devices.team, team);
  const users = sql<number>`count(*) filter (where ${IS_ACTIVE})`;
  const firstSeen = sql<number>`min(item.value)`;
  const [counts, rows] = await Promise.all([
    db
      .select({ all: count(), reporting: count(inventories.device) })
      .from(devices)
      .leftJoin(inventories, OF_DEVICE)
      .where(and(IS_ACTIVE, inTeam))
      .get(),
    db
      .select({
        key: sql<string>`item.key`,
        firstSeen,
        users,
        newUsers: sql<number>`count(*) filter (where ${IS_ACTIVE} and item.value >= ${now - NEW_FOR_MS})`,
        teams: sql<string>`json_group_array(distinct ${devices.team}) filter (where ${IS_ACTIVE})`,
      })
      .from(devices)
      .innerJoin(inventories, OF_DEVICE)
      .crossJoin(sql`json_each(${inventories.items}) item`)
      // Devices that have lately gone still date an item, or all that short-lived CI runners use would be new for ever.
      .where(and(or(IS_ACTIVE, gte(devices.lastSeenAt, now - 2 * NEW_FOR_MS)), inTeam))
      .groupBy(sql`item.key`)
      .having(gt(users, 0))
      .orderBy(desc(users), desc(firstSeen), sql`item.key`)
      .limit(MAX_SUMMARY_ITEMS + 1),
  ]);
  const { all = 0, reporting = 0 } = counts ?? {};
  return {
    devices: { reporting, not_reporting: all - reporting },
    items: rows.slice(0, MAX_SUMMARY_ITEMS).map((row) => ({
      ...seenItem(row.key, row.firstSeen, now),
      devices: row.users,
      new_devices: row.newUsers,
      teams: [...new Set((JSON.parse(row.teams) as (string | null)[]).flatMap(teamsIn))].sort(),
    })),
    truncated: rows.length > MAX_SUMMARY_ITEMS,
  };
}

/** No name has a quote or a slash, so each part can be found only in its own place in a key. */
function holdsItem({ kind, name, version }: InventoryDevicesQuery): SQL | undefined {
  const parts = [
    kind && `"${kind}/`,
    name && `/${name}/`,
    version && `/${version === UNKNOWN_NAME ? '' : version}"`,
    version && '"agent/',
  ];
  const fits = parts.flatMap((part) => (part ? sql`instr(lower(json_quote(key)), lower(${part}))` : []));
  if (fits.length === 0) return undefined;
  return sql`exists (select 1 from json_each(${inventories.items}) where ${sql.join(fits, sql` and `)})`;
}

/** Lists active devices in order of enrolment. One that is asked for by its id may be in any state. */
export async function listInventories(
  db: Database,
  query: InventoryDevicesQuery,
  now: number,
): Promise<Page<DeviceInventory>> {
  const { device, team, reporting, limit, cursor } = query;
  const { id, hostname, owner, ownerId } = devices;
  const rows = await db
    .select({ id, hostname, owner, ownerId, team: devices.team, items: inventories.items })
    .from(devices)
    .leftJoin(inventories, OF_DEVICE)
    .where(
      and(
        device ? eq(id, device) : IS_ACTIVE,
        gt(id, cursor ?? ''),
        inTeamIfGiven(devices.team, team),
        reporting && (reporting === 'true' ? isNotNull : isNull)(inventories.device),
        holdsItem(query),
      ),
    )
    .orderBy(id)
    .limit(limit + 1);
  const toItem = ({ team, items, ownerId, ...names }: (typeof rows)[number]): DeviceInventory => ({
    ...names,
    owner_verified: ownerId !== null,
    teams: teamsIn(team),
    items: items && Object.entries(items).map(([key, firstSeen]) => seenItem(key, firstSeen, now)),
  });
  return toPage(rows, limit, toItem, (row) => row.id);
}
