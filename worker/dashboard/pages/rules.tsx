import * as v from 'valibot';
import { queryOf } from '../../../schema/api.ts';
import { type RuleHealth, RuleHealthQuery } from '../../../schema/health.ts';
import { listTeams } from '../../store/lookups.ts';
import { readRuleHealth } from '../../store/rule-health.ts';
import { page } from '../page.ts';
import { outcomeColumns } from '../parts/activity.tsx';
import { Card } from '../parts/blocks.tsx';
import { Filters, Options, PERIOD_CHOICES, TeamChoice } from '../parts/filters.tsx';
import { NoPolicy, PolicyTabs } from '../parts/policy.tsx';
import { rejectsBy } from '../parts/records.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { Badge, Bold, None } from '../parts/text.tsx';
import { boundsOf, Period } from '../periods.ts';
import { dayOf, number, plural } from '../words.ts';

const PATH = '/policy/rules';
const DEFAULT_PERIOD = '7d';
const MAX_ROWS = 500;

const APPEALS = {
  exceptions: 'Exceptions',
  overrides: 'Overrides',
  reports: 'Reported wrong',
} as const;

const appealColumns = Object.entries(APPEALS).map(
  ([name, label]): Column<RuleHealth> => ({
    label,
    kind: 'number',
    cell(rule) {
      const count = rule[name as keyof typeof APPEALS];
      if (count === 0) return <None />;
      return name === 'reports' ? <Badge tone="warn">{number(count)}</Badge> : number(count);
    },
  }),
);

const causeOf = ({ rule }: RuleHealth) => ({ op: 'rules', rule });

const isUnused = (rule: RuleHealth): boolean =>
  rule.in_policy && !rule.last_fired_at && rule.exceptions + rule.overrides + rule.reports === 0;

export const rules = page(
  {
    path: PATH,
    access: 'viewer',
    query: queryOf({ team: RuleHealthQuery.entries.team, period: v.optional(Period, DEFAULT_PERIOD) }),
  },
  async ({ db, now, query: { team, period } }) => {
    const [{ items }, teams] = await Promise.all([
      readRuleHealth(db, { team, ...boundsOf(period, now) }, now),
      listTeams(db),
    ]);
    const [unused, used] = [items.filter(isUnused), items.filter((rule) => !isUnused(rule))];
    const columns: Column<RuleHealth>[] = [
      {
        label: 'Rule',
        kind: 'main',
        cell: (row) => (
          <a class="line" href={rejectsBy(causeOf(row), { team, period })}>
            <Bold text={row.rule} /> {!row.in_policy && <Badge>Not in the policy</Badge>}
          </a>
        ),
      },
      ...outcomeColumns(causeOf, { team, period }),
      ...appealColumns,
      { label: 'Last fired', kind: 'named', cell: ({ last_fired_at: at }) => (at ? dayOf(Date.parse(at)) : <None />) },
    ];
    const cut = used.length > MAX_ROWS && <span class="muted">The busiest {MAX_ROWS}</span>;
    return {
      title: 'Rule health',
      lead: 'A rule that is often lifted or reported may be too wide.',
      tools: <PolicyTabs current={PATH} />,
      body: (
        <>
          <Filters>
            <select name="period" aria-label="Period">
              <Options of={PERIOD_CHOICES} chosen={period} />
            </select>
            <TeamChoice teams={teams} />
          </Filters>
          {items.length === 0 && <NoPolicy />}
          {used.length > 0 && (
            <Card title="Rules that have fired" aside={cut}>
              <Table rows={used.slice(0, MAX_ROWS)} columns={columns} />
            </Card>
          )}
          {unused.length > 0 && (
            <Card
              title={team ? `Never fired in ${team}` : 'Never fired'}
              aside={<span class="muted">{plural(unused.length, 'rule')}</span>}
            >
              <ul class="names padded">
                {unused.map(({ rule }) => (
                  <li>
                    <code>{rule}</code>
                  </li>
                ))}
              </ul>
            </Card>
          )}
        </>
      ),
    };
  },
);
