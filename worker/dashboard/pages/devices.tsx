import { type Device, DevicesQuery, queryOf } from '../../../schema/api.ts';
import { MissingQuery } from '../../../schema/health.ts';
import { teamNames } from '../../../schema/team.ts';
import { listDevices } from '../../store/devices.ts';
import { listTeams } from '../../store/lookups.ts';
import { listMissingOwners } from '../../store/roster.ts';
import { maySend } from '../form.ts';
import { deviceLink } from '../links.ts';
import { PAGE_SIZE, page } from '../page.ts';
import { DeviceStatus, PROBLEMS, problemsOf, ReleaseHeld, STANDINGS, titleOf } from '../parts/devices.tsx';
import { Chip, Choice, type Choices, Filters, Search, TeamChoice } from '../parts/filters.tsx';
import { Owner } from '../parts/owner.tsx';
import { type Column, PagedTable } from '../parts/table.tsx';
import { Bold, Meta, None, Time, Written } from '../parts/text.tsx';
import { capitalised } from '../words.ts';
import { createInvite } from './invites.tsx';

const { limit: _, ...FILTERS } = DevicesQuery.entries;

const named = (names: readonly string[]): Choices => names.map((name) => [name, capitalised(name)]);

const COLUMNS: Column<Device>[] = [
  {
    label: 'Device',
    kind: 'main',
    cell: (device) => (
      <a class="line" href={deviceLink(device.id)}>
        <Bold text={titleOf(device)} />
      </a>
    ),
  },
  {
    label: 'Owner',
    cell: (device) => (
      <span class="name owner muted">
        <Owner of={device} />
      </span>
    ),
  },
  {
    label: 'Health',
    cell: (device) => {
      const [gravest, ...others] = problemsOf(device);
      return (
        <>
          <DeviceStatus device={device} />
          {gravest && (
            <small>{others.length > 0 ? `${gravest.label}, and ${others.length} more` : gravest.label}</small>
          )}
        </>
      );
    },
  },
  { label: 'Team', cell: (device) => (device.team ? <span class="name">{teamNames(device)}</span> : <None />) },
  { label: 'Release', cell: ({ health }) => <ReleaseHeld {...health?.release} /> },
  {
    label: 'Agents',
    cell: ({ health }) => {
      const wired = health?.agents.filter((agent) => agent.wired) ?? [];
      return wired.length > 0 ? (
        <Meta
          items={wired
            .slice(0, 3)
            .map(({ name, confined }) => <Written text={confined ? `${name} (confined)` : name} />)}
        />
      ) : (
        <None />
      );
    },
  },
  { label: 'Last seen', kind: 'named', cell: ({ last_seen_at }) => <Time at={last_seen_at} /> },
];

const KINDS_OF_OWNER: Choices = [
  ['true', 'Verified'],
  ['false', 'Self-declared'],
];

const NO_MATCH = { title: 'No device matches', text: 'Take a filter off, or search by host, owner or id.' };
const NO_DEVICES = {
  title: 'No device has joined yet',
  text: 'Make an invite, then run `holdgate join CODE --install` on each machine.',
  run: 'holdgate fleet invite',
};

export const devices = page({ path: '/devices', access: 'viewer', query: queryOf(FILTERS) }, async (visit) => {
  const { db, now, query } = visit;
  const [listed, teams] = await Promise.all([listDevices(db, { ...query, limit: PAGE_SIZE }, now), listTeams(db)]);
  const empty = Object.keys(query).length > 0 ? NO_MATCH : NO_DEVICES;
  return {
    title: 'Devices',
    lead: 'Every machine that has joined, as it last reported.',
    tools: maySend(visit, createInvite) && (
      <a class="button primary" href={createInvite.page}>
        Invite devices
      </a>
    ),
    body: (
      <>
        <Filters>
          <Search label="Search hosts and owners" />
          <Choice name="standing" label="Health" any="Any health" of={named(Object.keys(STANDINGS))} />
          <TeamChoice teams={teams} />
          <Choice name="state" label="State" any="All states" of={named(FILTERS.state.wrapped.options)} />
          <Choice name="verified" label="Owners" any="Any owner" of={KINDS_OF_OWNER} />
          <Chip
            name="problem"
            label="Problem"
            shown={query.problem && query.problem !== 'any' ? PROBLEMS[query.problem].label : undefined}
          />
          <Chip name="owner" label="Owner" />
        </Filters>
        <PagedTable page={listed} columns={COLUMNS} empty={empty} onward="Next" />
      </>
    ),
  };
});

export const missingOwners = page(
  { path: '/devices/missing', access: 'viewer', query: queryOf({ cursor: MissingQuery.entries.cursor }) },
  async ({ db, query }) => {
    const listed = await listMissingOwners(db, { ...query, limit: PAGE_SIZE });
    return {
      title: 'People with no device',
      parent: { label: 'Devices', href: '/devices' },
      lead: 'On the roster, and the owner of no active device.',
      body: (
        <PagedTable
          page={listed}
          columns={[{ label: 'Owner', kind: 'main', cell: ({ owner }) => <Written text={owner} /> }]}
          empty={{
            title: 'Nobody on the roster lacks a device',
            text: 'To set the roster:',
            run: 'holdgate fleet roster FILE',
          }}
          onward="Next"
        />
      ),
    };
  },
);
