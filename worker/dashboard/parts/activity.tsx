// What the roll-ups say about a period.
import type { Activity, Stats } from '../../../schema/api.ts';
import { type Query, withQuery } from '../links.ts';
import { PERIODS, type Period } from '../periods.ts';
import { number } from '../words.ts';
import { Card, Empty, Meter } from './blocks.tsx';
import { Chart } from './chart.tsx';
import { rejectsBy } from './records.tsx';
import { Table } from './table.tsx';
import { None, Written } from './text.tsx';

export function Charts({ stats, period }: { stats: Stats; period: Period }) {
  const { ms, barMs } = PERIODS[period];
  const start = Date.parse(stats.since);
  const bars = Map.groupBy(stats.series, (point) => Math.floor((Date.parse(point.start) - start) / barMs));
  const values = (pick: (point: Activity) => number): number[] =>
    Array.from({ length: ms / barMs }, (_, bar) => (bars.get(bar) ?? []).reduce((sum, point) => sum + pick(point), 0));
  const judged = values(({ calls }) => calls.allowed + calls.refused + calls.errors);
  const refusals = (['enforced', 'suppressed'] as const).map((tone) => ({
    label: tone,
    tone,
    values: values(({ rejects }) => rejects[tone]),
  }));
  return (
    <div class="columns">
      <Chart title="Refusals" start={start} barMs={barMs} series={refusals} />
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
  const count = (value: number) => (value > 0 ? number(value) : <None />);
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
                      <Written text={hit.rule || hit.op || '?'} />
                    </a>
                    <Meter
                      of={most}
                      portions={(['enforced', 'suppressed'] as const).map((tone) => ({ tone, value: hit[tone] }))}
                    />
                  </div>
                ),
              },
              { label: 'Enforced', kind: 'number', cell: ({ enforced }) => count(enforced) },
              { label: 'Suppressed', kind: 'number', cell: ({ suppressed }) => count(suppressed) },
            ]}
          />
        </div>
      ) : (
        <Empty title="No rule fired in this period" />
      )}
    </Card>
  );
}
