import * as v from 'valibot';
import { type AuditEntry, AuditQuery } from '../../../schema/access.ts';
import { queryOf } from '../../../schema/api.ts';
import { Provenance } from '../../../schema/provenance.ts';
import { listAudit } from '../../store/audit.ts';
import { type DeviceNames, namesOfDevices } from '../../store/lookups.ts';
import { changing, proposalLink, releaseLink, withQuery } from '../links.ts';
import { PAGE_SIZE, page } from '../page.ts';
import { showValue } from '../parts/diff.tsx';
import { Chip, Filters } from '../parts/filters.tsx';
import { statedItems } from '../parts/provenance.tsx';
import { DeviceName } from '../parts/records.tsx';
import { type Column, PagedTable } from '../parts/table.tsx';
import { Badge, Code, Meta, Time, Written } from '../parts/text.tsx';
import { capitalised, withReadableTimes } from '../words.ts';

const SHORT_ID = 8;
const NO_MATCH = { title: 'No entry matches', text: 'Take a filter off.' };
const NO_ENTRIES = {
  title: 'Nothing has been done yet',
  text: 'Begin by creating the fleet:',
  run: 'holdgate fleet init URL',
};

const { actor, action, target, cursor } = AuditQuery.entries;

function Subject({ entry: { action, target }, names }: { entry: AuditEntry; names: DeviceNames }) {
  if (target === null) return null;
  if (names.has(target)) return <DeviceName id={target} names={names} />;
  if (/^(release|rollout)\./.test(action)) return <a href={releaseLink(Number(target))}>Release {target}</a>;
  if (action.startsWith('proposal.')) return <a href={proposalLink(target)}>Proposal {target.slice(0, SHORT_ID)}</a>;
  if (action === 'signers.change') return <a href="/policy/signers">Signers, version {target}</a>;
  // Ids begin with a time, so their random end is what tells them apart.
  const short = target.length > SHORT_ID * 2 ? `…${target.slice(-SHORT_ID)}` : target;
  return (
    <a href={withQuery('/audit', { target })} title={target}>
      <Code text={short} />
    </a>
  );
}

function detailsOf({ detail: { provenance, ...detail } }: AuditEntry, names: DeviceNames) {
  const given = Object.entries(detail).filter(([name, value]) => value !== null || name.endsWith('team'));
  const details = given.map(([name, value]) => {
    if (value === true) return <Badge>{capitalised(name)}</Badge>;
    const text = showValue(value ?? 'none');
    return <Written text={`${name.replaceAll('_', ' ')}: ${names.get(text)?.hostname ?? withReadableTimes(text)}`} />;
  });
  const stated = v.is(Provenance, provenance) ? statedItems(provenance).filter(Boolean) : [];
  return [...details, ...stated.map((item, index) => (index === 0 ? <>publisher states: {item}</> : item))];
}

export const audit = page(
  { path: '/audit', access: 'viewer', query: queryOf({ actor, action, target, cursor }) },
  async ({ db, url, query }) => {
    const entries = await listAudit(db, { ...query, limit: PAGE_SIZE });
    const names = await namesOfDevices(
      db,
      entries.items.flatMap((entry) => [entry.target, entry.detail.device].map(String)),
    );
    const isFiltered = Boolean(query.actor ?? query.action ?? query.target);
    const columns: Column<AuditEntry>[] = [
      {
        label: 'Action',
        cell: ({ action }) => (
          <a href={changing(url, { action })}>
            <b>{action}</b>
          </a>
        ),
      },
      {
        label: 'Subject',
        kind: 'main',
        cell: (entry) => (
          <Meta
            items={[entry.target !== null && <Subject entry={entry} names={names} />, ...detailsOf(entry, names)]}
          />
        ),
      },
      {
        label: 'By',
        cell: ({ actor }) => (
          <a class="name" href={changing(url, { actor: actor.name })}>
            <Written text={actor.name} />
          </a>
        ),
      },
      { label: 'When', cell: ({ at }) => <Time at={at} /> },
    ];
    return {
      title: 'Audit log',
      lead: 'What admins, approvers and the server itself did. Choose an action or a name to filter by it.',
      body: (
        <>
          {isFiltered && (
            <Filters>
              <Chip name="action" label="Action" />
              <Chip name="actor" label="By" />
              <Chip name="target" label="Subject" />
            </Filters>
          )}
          <PagedTable page={entries} columns={columns} empty={isFiltered ? NO_MATCH : NO_ENTRIES} />
        </>
      ),
    };
  },
);
