import * as v from 'valibot';
import { MAX_EFFECT_LENGTH } from '../../../schema/activity.ts';
import { CALL_FILTERS, CallCursor, dayOfCursor } from '../../../schema/activity-search.ts';
import { type FoundSession, sessionsOf } from '../../../schema/activity-sessions.ts';
import { Instant, queryOf } from '../../../schema/api.ts';
import { FROM_ROOT_HINT, isFromRoot } from '../../../schema/path-search.ts';
import { MAX_NAME_LENGTH } from '../../../schema/record.ts';
import { DAY_MS, startOfDay } from '../../../schema/time.ts';
import { searchCalls } from '../../activity/search.ts';
import { listTeams, namesOfDevices } from '../../store/lookups.ts';
import { changing, deviceLink, sessionLink } from '../links.ts';
import { page } from '../page.ts';
import { Card, Empty, type EmptyState } from '../parts/blocks.tsx';
import { EffectList } from '../parts/calls.tsx';
import { Chip, Choice, Filters, PERIOD_CHOICES, TeamChoice } from '../parts/filters.tsx';
import { Icon } from '../parts/icons.tsx';
import { nameOfDevice } from '../parts/records.tsx';
import { type Column, Pager, Table } from '../parts/table.tsx';
import { Badge, Bold, Meta, Time, Written } from '../parts/text.tsx';
import { Period, startOf } from '../periods.ts';
import { useParameter } from '../visit.ts';
import { dayOf, number } from '../words.ts';

const ITEMS_SHOWN = 4;

const HEADING = { title: 'History', lead: 'Which sessions touched a path or a host.' };

const NO_BUCKET: EmptyState = {
  title: 'This server keeps no activity',
  text: 'It has no bucket to keep tool calls in. `docs/archive.md` says how to add one. Each device still has its own:',
  run: 'holdgate history',
};
const NO_ACTIVITY: EmptyState = {
  title: 'No activity has arrived',
  text: 'Devices send their tool calls about every 30 minutes once the policy has `activity: {}` under `ops`. Add it, and run:',
  run: 'holdgate policy publish holdgate.yaml',
};
const NO_MATCH: EmptyState = {
  title: 'No call matches',
  text: 'Take a filter off, or look further back. Calls arrive about every 30 minutes.',
};
const NOTHING_YET: EmptyState = { title: 'No match so far', text: 'Search further, or narrow the search.' };

const Field = ({ name, label, most }: { name: string; label: string; most: number }) => (
  <span class="search">
    <Icon name="search" />
    <input
      type="search"
      name={name}
      value={useParameter(name)}
      maxlength={most}
      placeholder={label}
      aria-label={label}
    />
  </span>
);

const Day = () => <input type="date" name="day" value={useParameter('day')} aria-label="Day, in UTC" />;

const COLUMNS: Column<FoundSession>[] = [
  {
    label: 'Session',
    kind: 'main',
    cell: (one) => (
      <>
        <div class="headline">
          <a href={sessionLink(one)}>
            <Bold text={one.repo || 'No repository'} />
          </a>
          <Meta items={[one.agent, one.session.slice(0, 8).toWellFormed()].map((text) => <Written text={text} />)} />
          {one.denied > 0 && <Badge tone="bad">{number(one.denied)} denied</Badge>}
        </div>
        <EffectList of={one} most={ITEMS_SHOWN} />
      </>
    ),
  },
  {
    label: 'Device',
    cell: ({ device, hostname }) => (
      <a class="name" href={deviceLink(device)}>
        <Written text={hostname.trim() || device} />
      </a>
    ),
  },
  { label: 'Calls', kind: 'number', cell: ({ calls }) => number(calls) },
  { label: 'Last call', cell: ({ last_ts }) => <Time at={last_ts} /> },
];

const HistoryQuery = queryOf({
  ...CALL_FILTERS,
  period: v.optional(Period),
  day: v.optional(v.pipe(Instant, v.transform(startOfDay))),
  cursor: CallCursor,
});

export const history = page(
  { path: '/history', access: 'viewer', query: HistoryQuery },
  async ({ db, bucket, now, url, query }) => {
    if (!bucket)
      return {
        ...HEADING,
        body: (
          <Card>
            <Empty {...NO_BUCKET} />
          </Card>
        ),
      };
    const { period, day, ...given } = query;
    // A day that was picked is more exact than a period that was left in its menu.
    const times =
      day === undefined
        ? { since: given.since ?? (period && startOf(period, now)) }
        : { since: day, until: day + DAY_MS };
    const filters = { ...given, ...times };
    const [{ items, next }, teams, names] = await Promise.all([
      searchCalls(db, bucket, filters),
      listTeams(db),
      namesOfDevices(db, [query.device ?? '']),
    ]);
    const empty = next ? NOTHING_YET : Object.keys(query).length > 0 ? NO_MATCH : NO_ACTIVITY;
    return {
      ...HEADING,
      body: (
        <>
          <Filters>
            <Field name="path" label="Path, folder or glob" most={MAX_EFFECT_LENGTH} />
            <Field name="host" label="Host" most={MAX_EFFECT_LENGTH} />
            <Field name="repo" label="Repository" most={MAX_NAME_LENGTH} />
            <TeamChoice teams={teams} />
            {day === undefined && <Choice name="period" label="Period" any="All time" of={PERIOD_CHOICES} />}
            <Day />
            <Chip name="broad" label="Reads of a whole repository" shown={query.broad === 'true' ? 'yes' : 'no'} />
            <Chip name="device" label="Device" shown={query.device && nameOfDevice(names, query.device)} />
            <Chip name="session" label="Session" />
            <Chip name="since" label="From" />
            <Chip name="until" label="Until" />
          </Filters>
          <Card>
            <Table rows={sessionsOf(items, filters)} columns={COLUMNS} empty={empty} />
          </Card>
          {query.path !== undefined && isFromRoot(query.path) && <p class="muted">{FROM_ROOT_HINT}</p>}
          {query.path !== undefined && query.broad !== 'true' && (
            <p class="muted">
              Calls that read a whole repository, as a search of it does, are left out.{' '}
              <a href={changing(url, { broad: 'true' })}>Count them too</a>
            </p>
          )}
          {next && (
            <p class="muted">
              The search stopped part way: calls of {dayOf(dayOfCursor(next))} and earlier may match too, in these
              sessions or others. <code>holdgate fleet history --all</code> searches to the end.
            </p>
          )}
          <Pager next={next} onward="Search further" />
        </>
      ),
    };
  },
);
