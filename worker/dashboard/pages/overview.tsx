import * as v from 'valibot';
import { queryOf, type Standing, StatsQuery } from '../../../schema/api.ts';
import { DAY_MS } from '../../../schema/time.ts';
import { readArchiveStatus } from '../../archive/status.ts';
import { countStandings } from '../../store/devices.ts';
import { findFleet } from '../../store/fleet.ts';
import { listTeams } from '../../store/lookups.ts';
import { oldestArrival } from '../../store/retention.ts';
import { readStats } from '../../store/stats.ts';
import { type Concern, findConcerns, WAITING_PROPOSALS } from '../attention.ts';
import { changing, releaseLink, withQuery } from '../links.ts';
import { page } from '../page.ts';
import { Charts, TopRules } from '../parts/activity.tsx';
import { Card, Empty, Figure, Meter, Tabs } from '../parts/blocks.tsx';
import { STANDINGS } from '../parts/devices.tsx';
import { Filters, Kept, TeamChoice } from '../parts/filters.tsx';
import { Icon } from '../parts/icons.tsx';
import { PolicySummary } from '../parts/policy.tsx';
import { Reach } from '../parts/reach.tsx';
import { Cohorts, Progress, RolloutState, Stages } from '../parts/rollout.tsx';
import { Setup } from '../parts/setup.tsx';
import { Meta, Status, Time } from '../parts/text.tsx';
import { boundsOf, PERIODS, Period } from '../periods.ts';
import { type Published, readPublished } from '../published.ts';
import { browserOrigin } from '../security.ts';
import { capitalised, number, plural } from '../words.ts';

const TOP_RULES = 8;

function Protection({ counts, team, newest }: { counts: Record<Standing, number>; team?: string; newest: Published }) {
  const all = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const state = newest.policy.mode === 'enforce' ? 'protected' : 'observed';
  const standings = Object.entries(STANDINGS)
    .map(([name, words]) => ({
      name,
      ...words,
      value: counts[name as Standing],
    }))
    .filter(({ name, value }) => value > 0 || [state, 'stale', 'unhooked'].includes(name));
  return (
    <section class="card protection">
      <div class="padded">
        <h2>
          {number(counts[state])} of {plural(all, 'device')} {state}
        </h2>
        <Meta
          items={[
            <PolicySummary policy={newest.policy} />,
            <a href={releaseLink(newest.serial)}>Release {newest.serial}</a>,
          ]}
        />
        <Meter portions={standings} of={all} />
      </div>
      <div class="figures">
        {standings.map(({ name, tone, note, value }) => (
          <Figure
            label={<Status tone={tone}>{capitalised(name)}</Status>}
            value={number(value)}
            note={note}
            href={withQuery('/devices', { standing: name, team })}
          />
        ))}
      </div>
    </section>
  );
}

const Attention = ({ concerns }: { concerns: Concern[] }) => (
  <Card title="Needs attention">
    {concerns.length > 0 ? (
      <ul class="rows">
        {concerns.map(({ tone, text, href }) => {
          const Tag = href ? 'a' : 'div';
          return (
            <li>
              <Tag href={href}>
                <Status tone={tone}>{text}</Status>
                {href && <Icon name="next" />}
              </Tag>
            </li>
          );
        })}
      </ul>
    ) : (
      <Empty title="All is well" text="No device has a problem, and nothing waits for a decision." />
    )}
  </Card>
);

const CurrentRollout = ({ newest: { serial, publishedAt, rollout } }: { newest: Published }) => (
  <Card title="Rollout" aside={<a href="/policy">Policy</a>}>
    {rollout ? (
      <>
        <div class="padded">
          <div class="headline">
            <b>Release {serial}</b> <RolloutState rollout={rollout} />
          </div>
          <Stages rollout={rollout} />
          <Progress rollout={{ ...rollout, waiting_for: [] }} />
        </div>
        {rollout.evidence && <Cohorts evidence={rollout.evidence} />}
      </>
    ) : (
      <div class="padded">
        <p>
          Release {serial} went to every device at once, <Time at={publishedAt} />.
        </p>
        <p class="muted">
          To publish in stages that halt themselves, add <code>--rollout 1,10,50,100</code>.
        </p>
      </div>
    )}
  </Card>
);

export const overview = page(
  { path: '/', access: 'viewer', query: queryOf({ team: StatsQuery.entries.team, period: v.optional(Period, '24h') }) },
  async (visit) => {
    const { db, now, url, query } = visit;
    const { team, period } = query;
    const fleet = await findFleet(db);
    const newest = fleet && (await readPublished(visit, fleet.serial));
    const interval = PERIODS[period].barMs < DAY_MS ? 'hour' : 'day';
    const [stats, counts, concerns, teams, oldest, archive] = await Promise.all([
      readStats(db, { team, ...boundsOf(period, now), interval }, now),
      countStandings(db, team, now),
      findConcerns(visit, team, newest),
      listTeams(db),
      oldestArrival(db),
      readArchiveStatus(visit),
    ]);
    const hasDevice = team !== undefined || stats.devices.active > 0;
    if (!newest || !hasDevice) {
      const done = { fleet: Boolean(fleet), policy: Boolean(newest), device: stats.devices.active > 0 };
      // Signers may be named, and the first release proposed, before any device joins.
      const proposed = concerns.filter(({ href }) => href === WAITING_PROPOSALS);
      return {
        title: 'Overview',
        lead: 'Nothing is protected yet.',
        body: (
          <>
            {proposed.length > 0 && <Attention concerns={proposed} />}
            <Setup done={done} origin={browserOrigin(visit.http)} />
          </>
        ),
      };
    }
    const periods = Object.keys(PERIODS).map((name) => ({
      label: name,
      href: changing(url, { period: name }),
      current: name === period,
    }));
    return {
      title: 'Overview',
      tools: (
        <>
          <Filters>
            <TeamChoice teams={teams} />
            <Kept name="period" />
          </Filters>
          <Tabs label="Period" tabs={periods} />
        </>
      ),
      body: (
        <>
          <div class="columns even">
            <Protection counts={counts} team={team} newest={newest} />
            <Attention concerns={concerns} />
          </div>
          <Charts stats={stats} period={period} />
          <div class="columns even">
            <TopRules rules={stats.rules.slice(0, TOP_RULES)} filters={query} />
            <CurrentRollout newest={newest} />
          </div>
          <Reach oldest={oldest} archive={archive} />
        </>
      ),
    };
  },
);
