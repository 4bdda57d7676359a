import type { Backtest, BacktestSummary } from '../../../schema/backtest.ts';
import { noSuch } from '../../errors.ts';
import { IdParams } from '../../routes/input.ts';
import { findBacktest, listBacktests } from '../../store/backtests.ts';
import { PAGE_SIZE, page } from '../page.ts';
import { Card, Figure } from '../parts/blocks.tsx';
import { IdCursorQuery } from '../parts/credentials.tsx';
import { PolicyTabs } from '../parts/policy.tsx';
import { type Column, PagedTable, Table } from '../parts/table.tsx';
import { Badge, Meta, Time, Written } from '../parts/text.tsx';
import { number, percent, plural } from '../words.ts';

const PATH = '/policy/backtests';
const NO_BACKTESTS = {
  title: 'No backtests yet',
  text: 'Try a draft before you publish it:',
  run: 'holdgate policy backtest --fleet FILE',
};
const NO_CHANGES = {
  title: 'No verdict has changed so far',
  text: 'Devices answer at their next poll, or with `holdgate sync`.',
};

const State = ({ state }: Pick<BacktestSummary, 'state'>) =>
  state === 'open' ? <Badge tone="info">Collecting</Badge> : <Badge>Closed</Badge>;

const answered = ({ devices }: BacktestSummary): string => `${number(devices.answered)} of ${number(devices.asked)}`;

const CHANGES: Column<Pick<Backtest, 'newly_refused' | 'newly_passed'>>[] = [
  { label: 'Newly refused', kind: 'number', cell: ({ newly_refused }) => number(newly_refused) },
  { label: 'Newly passed', kind: 'number', cell: ({ newly_passed }) => number(newly_passed) },
];

const COLUMNS: Column<BacktestSummary>[] = [
  {
    label: 'Started',
    kind: 'main',
    cell: ({ id, created_at, created_by }) => (
      <a class="line" href={`${PATH}/${id}`}>
        <b>
          <Time at={created_at} full />
        </b>
        <small>
          by <Written text={created_by} />
        </small>
      </a>
    ),
  },
  { label: 'State', cell: ({ state }) => <State state={state} /> },
  { label: 'Answered', kind: 'number', cell: answered },
  { label: 'Calls', kind: 'number', cell: ({ calls }) => number(calls) },
  ...CHANGES,
];

export const backtests = page({ path: PATH, access: 'viewer', query: IdCursorQuery }, async ({ db, now, query }) => {
  const listed = await listBacktests(db, { ...query, limit: PAGE_SIZE }, now);
  return {
    title: 'Backtests',
    lead: 'What a draft would have changed, replayed by each device over its own history.',
    tools: <PolicyTabs current={PATH} />,
    body: <PagedTable page={listed} columns={COLUMNS} empty={NO_BACKTESTS} />,
  };
});

const RULE_COLUMNS: Column<Backtest['rules'][number]>[] = [
  { label: 'Rule', kind: 'main', cell: ({ rule }) => <Written text={rule} /> },
  ...CHANGES,
  { label: 'Devices', kind: 'number', cell: ({ devices }) => number(devices) },
];

export const backtest = page(
  { path: `${PATH}/:id`, access: 'viewer', params: IdParams },
  async ({ db, now, params }) => {
    const found = (await findBacktest(db, params.id, now)) ?? noSuch(`backtest ${params.id}`);
    const { devices, calls, newly_refused, newly_passed } = found;
    return {
      title: 'Backtest',
      parent: { label: 'Backtests', href: PATH },
      lead: (
        <Meta
          items={[<State state={found.state} />, <Time at={found.created_at} />, <Written text={found.created_by} />]}
        />
      ),
      body: (
        <>
          <div class="card figures">
            <Figure
              label="Devices answered"
              value={answered(found)}
              note={`${number(devices.too_old)} too old to replay it`}
            />
            <Figure label="Calls replayed" value={number(calls)} note="Only counts leave a device" />
            <Figure
              label="Newly refused"
              value={number(newly_refused)}
              note={`${percent(newly_refused, calls)} of calls, on ${plural(devices.affected, 'device')}`}
            />
            <Figure
              label="Newly passed"
              value={number(newly_passed)}
              note={`${percent(newly_passed, calls)} of calls`}
            />
          </div>
          <Card title="By rule">
            <Table rows={found.rules} columns={RULE_COLUMNS} empty={NO_CHANGES} />
          </Card>
        </>
      ),
    };
  },
);
