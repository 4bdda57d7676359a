import { pageOf } from '../../schema/api.ts';
import { DeviceInventory, InventoryDevicesQuery, InventoryQuery, InventorySummary } from '../../schema/inventory.ts';
import { listInventories, summariseInventory } from '../store/inventory.ts';
import { route } from './route.ts';

export const inventoryRoutes = [
  route(
    {
      method: 'GET',
      path: '/inventory',
      summary: 'Count the devices that use each agent, permission mode and MCP server',
      access: 'viewer',
      query: InventoryQuery,
      response: InventorySummary,
    },
    ({ db, now, query }) => summariseInventory(db, query.team, now),
  ),

  route(
    {
      method: 'GET',
      path: '/inventory/devices',
      summary: 'List what each device uses',
      access: 'viewer',
      query: InventoryDevicesQuery,
      response: pageOf(DeviceInventory),
    },
    ({ db, now, query }) => listInventories(db, query, now),
  ),
];
