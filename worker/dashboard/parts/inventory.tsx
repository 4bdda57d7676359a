import {
  type DeviceInventory,
  describeItem,
  INVENTORY_KINDS,
  type InventoryItem,
  type InventoryKind,
  itemsOfKind,
  type SeenItem,
  UNKNOWN_NAME,
} from '../../../schema/inventory.ts';
import { withQuery } from '../links.ts';
import { Card, Empty, Facts } from './blocks.tsx';
import { Badge, Meta, None, Written } from './text.tsx';

export const KIND_LABELS: Record<InventoryKind, string> = {
  agent: 'Agent',
  permission_mode: 'Permission mode',
  mcp_server: 'MCP server',
};

export const INVENTORY_DEVICES = '/inventory/devices';

export const usersLink = ({ kind, name, version }: InventoryItem, team?: string): string =>
  withQuery(INVENTORY_DEVICES, { kind, name, version: kind === 'agent' ? (version ?? UNKNOWN_NAME) : null, team });

export const New = () => <Badge tone="info">New</Badge>;

/** A device's items of one kind. */
export function ItemNames({ items, kind }: { items: SeenItem[]; kind: InventoryKind }) {
  const names = itemsOfKind(items, kind).map((item) => (
    <>
      <Written text={describeItem(item)} /> {item.new && <New />}
    </>
  ));
  return names.length > 0 ? <Meta items={names} /> : <None />;
}

export const InventoryCard = ({ items }: Pick<DeviceInventory, 'items'>) => (
  <Card title="Inventory">
    {items ? (
      <Facts
        of={Object.fromEntries(
          INVENTORY_KINDS.map((kind) => [`${KIND_LABELS[kind]}s`, <ItemNames items={items} kind={kind} />]),
        )}
      />
    ) : (
      <Empty title="Not reporting" text="It has not synced yet, or it needs `holdgate upgrade`." />
    )}
  </Card>
);
