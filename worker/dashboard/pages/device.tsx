import * as v from 'valibot';
import { Device, type Health } from '../../../schema/api.ts';
import { describeLoss } from '../../../schema/device-state.ts';
import { describeTeams, splitTeams, teamNames, teamsOf } from '../../../schema/team.ts';
import { noSuchDevice } from '../../routes/devices.ts';
import { IdParams } from '../../routes/input.ts';
import { findDevice } from '../../store/devices.ts';
import { listInventories } from '../../store/inventory.ts';
import { listTeams } from '../../store/lookups.ts';
import { listRecords } from '../../store/records.ts';
import { type Form, maySend } from '../form.ts';
import { withQuery } from '../links.ts';
import { page } from '../page.ts';
import { Card, Facts } from '../parts/blocks.tsx';
import { DeviceStatus, problemsOf, ReleaseHeld, titleOf } from '../parts/devices.tsx';
import { Confirm, Post, TeamField } from '../parts/forms.tsx';
import { InventoryCard } from '../parts/inventory.tsx';
import { Owner } from '../parts/owner.tsx';
import { RejectTable } from '../parts/records.tsx';
import { Table } from '../parts/table.tsx';
import { CodeBlock, Meta, None, Prose, Status, Time, Written } from '../parts/text.tsx';
import { number, plural } from '../words.ts';

const PATH = '/devices/:id';
const LATEST_REJECTS = 8;

export const moveDevice: Form = {
  path: '/devices/:id/move',
  calls: 'PUT /devices/:id/team',
  page: PATH,
  body: ({ team }) => ({ teams: splitTeams(team) }),
  done(answer) {
    const device = v.parse(Device, answer);
    return `Moved ${titleOf(device)} to ${device.team ? `the ${describeTeams(teamsOf(device))}` : 'no team'}. It learns of that at its next poll.`;
  },
};

export const revokeDevice: Form = {
  path: '/devices/:id/revoke',
  calls: 'DELETE /devices/:id',
  page: PATH,
  async done(_, { db, now, params: { id = '' } }) {
    return `Revoked ${titleOf((await findDevice(db, id, now)) ?? noSuchDevice(id))}. Its records stay.`;
  },
};

function Problems({ device }: { device: Device }) {
  const problems = problemsOf(device);
  if (problems.length === 0) return null;
  const refusal = device.health?.refusal;
  return (
    <Card title="Problems">
      <ul class="rows">
        {problems.map(({ tone, label, fix }) => (
          <li>
            <div>
              <Status tone={tone}>{label}</Status>
              <span class="muted">
                <Prose text={fix} />
              </span>
            </div>
          </li>
        ))}
      </ul>
      {refusal && <CodeBlock text={`${refusal.code}: ${refusal.message}`} />}
    </Card>
  );
}

const Agents = ({ agents }: Pick<Health, 'agents'>) => (
  <Card title="Agents">
    <Table
      rows={agents}
      columns={[
        { label: 'Agent', kind: 'main', cell: ({ name }) => <Written text={name} /> },
        {
          label: 'Hooks',
          cell: ({ wired, missed_session }) =>
            missed_session ? (
              <Status tone="bad">Wired, and not firing</Status>
            ) : (
              <Status tone={wired ? 'good' : 'plain'}>{wired ? 'Wired' : 'Not wired'}</Status>
            ),
        },
        {
          label: 'Sandbox',
          cell: ({ confined }) =>
            confined === undefined ? (
              <None />
            ) : (
              <Status tone={confined ? 'good' : 'warn'}>{confined ? 'Confined' : 'Not confined'}</Status>
            ),
        },
        {
          label: 'Last call',
          kind: 'named',
          cell: ({ last_event_at: at }) => (at ? <Time at={at} /> : <None>Never</None>),
        },
      ]}
    />
  </Card>
);

function About({ device: { id, user, health, ...device } }: { device: Device }) {
  const failures = health?.op_failures?.map(({ op, count }) => `${op} (${number(count)})`).join(', ');
  const { latency, outbox, activity_waiting: waiting } = health ?? {};
  return (
    <Card title="Details">
      <Facts
        of={{
          Owner: <Owner of={{ ...device, user }} />,
          User: <Written text={user} />,
          Team: teamNames(device) ?? <None />,
          Release: <ReleaseHeld {...health?.release} />,
          Version: health && <Written text={`${health.version} on ${health.platform}`} />,
          'Hook time': latency && `${latency.p50_ms.toFixed(1)} ms median, ${latency.p95_ms.toFixed(1)} ms p95`,
          Outbox: outbox && `${plural(outbox.pending, 'record')} waiting, ${describeLoss(outbox)}`,
          Activity: waiting ? `${plural(waiting, 'call')} that the server has not taken` : undefined,
          'Op failures': failures && <Written text={failures} />,
          'Last seen': <Time at={device.last_seen_at} />,
          Joined: <Time at={device.enrolled_at} full />,
          Sessions: <a href={withQuery('/history', { device: id })}>History of its calls</a>,
          Id: <code>{id}</code>,
        }}
      />
    </Card>
  );
}

export const device = page({ path: PATH, access: 'viewer', params: IdParams }, async (visit) => {
  const { db, now, params } = visit;
  const found = (await findDevice(db, params.id, now)) ?? noSuchDevice(params.id);
  const mayMove = found.state === 'active' && maySend(visit, moveDevice);
  const [{ items }, teams, inventories] = await Promise.all([
    listRecords(db, { device: found.id, kind: 'reject', order: 'newest', limit: LATEST_REJECTS }),
    mayMove ? listTeams(db) : [],
    listInventories(db, { device: found.id, limit: 1 }, now),
  ]);
  return {
    title: titleOf(found),
    parent: { label: 'Devices', href: '/devices' },
    lead: <Meta items={[<DeviceStatus device={found} />, <Owner of={found} />]} />,
    tools: found.state !== 'revoked' && (
      <Confirm form={revokeDevice} params={params} tone="danger" label="Revoke" question="Revoke this device?">
        <p>
          Its token stops working at once, so it gets no new policy and uploads nothing. To return, it must join again.
        </p>
      </Confirm>
    ),
    body: (
      <div class="columns">
        <div>
          <Problems device={found} />
          {found.health && found.health.agents.length > 0 && <Agents agents={found.health.agents} />}
          <InventoryCard items={inventories.items[0]?.items ?? null} />
          <Card title="Latest rejects" aside={<a href={withQuery('/rejects', { device: found.id })}>See all</a>}>
            <RejectTable records={items} empty={{ title: 'None lately' }} />
          </Card>
        </div>
        <div>
          <About device={found} />
          {mayMove && (
            <Card title="Move to another team">
              <Post form={moveDevice} params={params} class="fields">
                <TeamField teams={teams} value={teamNames(found) ?? undefined} />
                <button type="submit">Move</button>
              </Post>
            </Card>
          )}
        </div>
      </div>
    ),
  };
});
