import { queryOf } from '../../../schema/api.ts';
import {
  type DeviceInventory,
  describeItem,
  type FleetItem,
  INVENTORY_KINDS,
  InventoryDevicesQuery,
  InventoryQuery,
  type InventorySummary,
  itemsOfKind,
  MAX_SUMMARY_ITEMS,
} from '../../../schema/inventory.ts';
import { listInventories, summariseInventory } from '../../store/inventory.ts';
import { listTeams } from '../../store/lookups.ts';
import { deviceLink, withQuery } from '../links.ts';
import { PAGE_SIZE, page } from '../page.ts';
import { Card, Empty, Tabs } from '../parts/blocks.tsx';
import { Chip, Filters, TeamChoice } from '../parts/filters.tsx';
import { INVENTORY_DEVICES, ItemNames, KIND_LABELS, New, usersLink } from '../parts/inventory.tsx';
import { type Column, PagedTable, Table } from '../parts/table.tsx';
import { Bold, Meta, None, Time } from '../parts/text.tsx';
import { number, plural } from '../words.ts';

const PATH = '/inventory';
const ROWS_A_CARD = 100;
const TEAMS_A_ROW = 3;

const InventoryTabs = ({ current, team }: { current: string; team: string | undefined }) => (
  <Tabs
    label="Inventory"
    tabs={Object.entries({ [PATH]: 'In use', [INVENTORY_DEVICES]: 'By device' }).map(([path, label]) => ({
      label,
      href: withQuery(path, { team }),
      current: path === current,
    }))}
  />
);

function Teams({ teams = [] }: { teams: string[] | undefined }) {
  if (teams.length === 0) return <None />;
  const more = teams.length > TEAMS_A_ROW ? ` and ${number(teams.length - TEAMS_A_ROW)} more` : '';
  return (
    <span class="name" title={teams.slice(0, 50).join(', ')}>
      {teams.slice(0, TEAMS_A_ROW).join(', ') + more}
    </span>
  );
}

interface ItemsProps {
  title: string;
  items: FleetItem[];
  team: string | undefined;
  /** Set for the card of what is new, which mixes the kinds. */
  areNew?: boolean;
}

function Items({ title, items, team, areNew = false }: ItemsProps) {
  const columns: (Column<FleetItem> | false)[] = [
    {
      label: 'Name',
      kind: 'main',
      cell: (item) => (
        <a class="line" href={usersLink(item, team)}>
          <Bold text={describeItem(item)} />{' '}
          {areNew ? <span class="muted">{KIND_LABELS[item.kind]}</span> : item.new && <New />}
        </a>
      ),
    },
    { label: 'Teams', cell: ({ teams }) => <Teams teams={teams} /> },
    { label: 'Devices', kind: 'number', cell: ({ devices }) => number(devices) },
    !areNew && {
      label: 'Added this week',
      kind: 'number',
      cell: ({ new_devices }) => (new_devices > 0 ? number(new_devices) : <None />),
    },
    { label: 'First seen', kind: 'named', cell: ({ first_seen_at }) => <Time at={first_seen_at} /> },
  ];
  const cut = items.length > ROWS_A_CARD && (
    <span class="muted">
      {ROWS_A_CARD} of {number(items.length)}; <code>holdgate fleet inventory</code> lists more
    </span>
  );
  return (
    <Card title={title} aside={cut}>
      <Table rows={items.slice(0, ROWS_A_CARD)} columns={columns} empty={{ title: 'None' }} />
    </Card>
  );
}

const Coverage = ({ summary: { devices, truncated }, team }: { summary: InventorySummary; team?: string }) => (
  <Meta
    items={[
      `${plural(devices.reporting, 'device')} reporting`,
      devices.not_reporting > 0 && (
        <a href={withQuery(INVENTORY_DEVICES, { reporting: 'false', team })}>
          {number(devices.not_reporting)} not reporting
        </a>
      ),
      truncated && `Only the ${number(MAX_SUMMARY_ITEMS)} most used items`,
    ]}
  />
);

export const inventory = page({ path: PATH, access: 'viewer', query: InventoryQuery }, async ({ db, now, query }) => {
  const { team } = query;
  const [summary, teams] = await Promise.all([summariseInventory(db, team, now), listTeams(db)]);
  const { items } = summary;
  return {
    title: 'Inventory',
    lead: <Coverage summary={summary} team={team} />,
    tools: <InventoryTabs current={PATH} team={team} />,
    body: (
      <>
        <Filters>
          <TeamChoice teams={teams} />
        </Filters>
        {items.length === 0 ? (
          <Card>
            <Empty
              title="Nothing has been reported yet"
              text="Devices report their agents, permission modes and MCP servers when they sync. One of 0.1.0 needs `holdgate upgrade` first."
              run="holdgate sync"
            />
          </Card>
        ) : (
          <>
            <Items title="New this week" items={items.filter((item) => item.new)} team={team} areNew />
            {INVENTORY_KINDS.map((kind) => (
              <Items title={`${KIND_LABELS[kind]}s`} items={itemsOfKind(items, kind)} team={team} />
            ))}
          </>
        )}
      </>
    ),
  };
});

function Uses({ items }: Pick<DeviceInventory, 'items'>) {
  if (!items) return <small>Not reporting</small>;
  return (
    <>
      {INVENTORY_KINDS.filter((kind) => items.some((item) => item.kind === kind)).map((kind) => (
        <small>
          {KIND_LABELS[kind]}s: <ItemNames items={items} kind={kind} />
        </small>
      ))}
    </>
  );
}

const DEVICE_COLUMNS: Column<DeviceInventory>[] = [
  {
    label: 'Device',
    kind: 'main',
    cell: ({ id, hostname, items }) => (
      <>
        <a class="line" href={deviceLink(id)}>
          <Bold text={hostname || id} />
        </a>
        <Uses items={items} />
      </>
    ),
  },
  { label: 'Team', cell: ({ teams }) => <Teams teams={teams} /> },
];

const { limit: _limit, device: _device, ...FILTERS } = InventoryDevicesQuery.entries;

export const inventoryDevices = page(
  { path: INVENTORY_DEVICES, access: 'viewer', query: queryOf(FILTERS) },
  async ({ db, now, query }) => {
    const [listed, teams] = await Promise.all([
      listInventories(db, { ...query, limit: PAGE_SIZE }, now),
      listTeams(db),
    ]);
    return {
      title: 'Inventory by device',
      lead: 'What each active device last reported. New means new to that device this week.',
      tools: <InventoryTabs current={INVENTORY_DEVICES} team={query.team} />,
      body: (
        <>
          <Filters>
            <TeamChoice teams={teams} />
            <Chip name="kind" label="Kind" shown={query.kind && KIND_LABELS[query.kind]} />
            <Chip name="name" label="Name" />
            <Chip name="version" label="Version" />
            <Chip name="reporting" label="Reporting" shown={query.reporting === 'true' ? 'Yes' : 'No'} />
          </Filters>
          <PagedTable
            page={listed}
            columns={DEVICE_COLUMNS}
            empty={{
              title: 'No device matches',
              text: 'Take a filter off, or invite devices:',
              run: 'holdgate fleet invite',
            }}
            onward="Next"
          />
        </>
      ),
    };
  },
);
