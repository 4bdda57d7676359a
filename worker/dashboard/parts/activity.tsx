// What the roll-ups say about a period.
import type { Activity, Stats } from '../../../schema/api.ts';
import { type Query, withQuery } from '../links.ts';
import { PERIODS, type Period } from '../periods.ts';
import { useParameter } from '../visit.ts';
import { capitalised, number } from '../words.ts';
import { Card, Empty, Meter } from './blocks.tsx';
import { Chart } from './chart.tsx';
import { type Cause, nameOfCause, rejectsBy } from './records.tsx';
import { type Column, Table } from './table.tsx';
import { Badge, None, Written } from './text.tsx';

const OUTCOMES = ['enforced', 'suppressed'] as const;
type Outcome = (typeof OUTCOMES)[number];

const withOutcome = (outcome: Outcome, filters: Query): Query => ({
  ...filters,
  suppressed: String(outcome === 'suppressed'),
});

/** A column for each outcome. Each count opens the rejects that it counts. */
export const outcomeColumns = <Row extends Record<Outcome, number>>(
  causeOf: (row: Row) => Cause,
  filters: Query,
): Column<Row>[] =>
  OUTCOMES.map((outcome) => ({
    label: capitalised(outcome),
    kind: 'number',
    cell: (row) =>
      row[outcome] > 0 ? (
        <a href={rejectsBy(causeOf(row), withOutcome(outcome, filters))}>{number(row[outcome])}</a>
      ) : (
        <None />
      ),
  }));

export function Charts({ stats, period }: { stats: Stats; period: Period }) {
  const { ms, barMs } = PERIODS[period];
  const team = useParameter('team');
  const start = Date.parse(stats.since);
  const bars = Map.groupBy(stats.series, (point) => Math.floor((Date.parse(point.start) - start) / barMs));
  const values = (pick: (point: Activity) => number): number[] =>
    Array.from({ length: ms / barMs }, (_, bar) => (bars.get(bar) ?? []).reduce((sum, point) => sum + pick(point), 0));
  const judged = values(({ calls }) => calls.allowed + calls.refused + calls.errors);
  const opening = (filters: Query): string => withQuery('/rejects', { team, period, ...filters });
  const saved = stats.totals.rejects.saved > 0;
  const refusals = [
    {
      label: 'enforced',
      tone: 'enforced',
      values: values(({ rejects }) => rejects.enforced),
      href: opening({ suppressed: 'false' }),
    },
    {
      label: 'suppressed',
      tone: 'suppressed',
      values: values(({ rejects }) => rejects.suppressed - rejects.saved),
      href: opening({ suppressed: 'true', saved: saved ? 'false' : undefined }),
    },
    {
      label: 'saved for undo',
      tone: 'good',
      values: values(({ rejects }) => rejects.saved),
      href: opening({ suppressed: 'true', saved: 'true' }),
    },
  ] as const;
  return (
    <div class="columns">
      <Chart title="Refusals" start={start} barMs={barMs} series={refusals.slice(0, saved ? 3 : 2)} />
      <Chart
        title="Tool calls"
        start={start}
        barMs={barMs}
        series={[{ label: 'judged', tone: 'calls', values: judged }]}
      />
    </div>
  );
}

export function TopRules({ rules, filters }: { rules: Stats['rules']; filters: Query }) {
  const most = Math.max(...rules.map(({ enforced, suppressed }) => enforced + suppressed));
  return (
    <Card title="Top rules" aside={<a href={withQuery('/policy/rules', filters)}>Rule health</a>}>
      {rules.length > 0 ? (
        <div class="narrow">
          <Table
            rows={rules}
            columns={[
              {
                label: 'Rule',
                kind: 'main',
                cell: (hit) => (
                  <div class="ranked">
                    <a class="line" href={rejectsBy(hit, filters)}>
                      <Written text={nameOfCause(hit)} />{' '}
                      {hit.layer !== 'fleet' && (
                        <Badge>
                          <Written text={`${hit.layer} policy`} />
                        </Badge>
                      )}
                    </a>
                    <Meter of={most} portions={OUTCOMES.map((tone) => ({ tone, value: hit[tone] }))} />
                  </div>
                ),
              },
              ...outcomeColumns<Stats['rules'][number]>((hit) => hit, filters),
            ]}
          />
        </div>
      ) : (
        <Empty title="No rule fired in this period" />
      )}
    </Card>
  );
}
