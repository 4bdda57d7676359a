import * as v from 'valibot';
import { MAX_PAGE_SIZE, queryOf, RECORD_FILTERS, RecordsQuery, type StoredRecord } from '../../../schema/api.ts';
import { timestamp } from '../../../schema/common.ts';
import { EXPORT_TYPES, ExportFormat, formatRecords } from '../../../schema/export.ts';
import { describeOwner } from '../../../schema/owner.ts';
import {
  type DeviceNames,
  lastArrival,
  listDeviceChoices,
  listFiredRules,
  listTeams,
  namesOfDevices,
  recordsKeptSince,
  withHostNames,
} from '../../store/lookups.ts';
import { listRecords, type Position, readRecords, STRETCHES_FOR_A_PAGE } from '../../store/records.ts';
import { changing } from '../links.ts';
import { PAGE_SIZE, page } from '../page.ts';
import { Card } from '../parts/blocks.tsx';
import {
  Chip,
  Choice,
  type Choices,
  choicesOf,
  Filters,
  PERIOD_CHOICES,
  Search,
  TeamChoice,
} from '../parts/filters.tsx';
import { Live, LiveSwitch, nameOfCause, nameOfDevice, RejectTable } from '../parts/records.tsx';
import { findNamed, NamedLinks, NOTHING_YET, RecordPager } from '../parts/search-reach.tsx';
import { Time } from '../parts/text.tsx';
import { Period, startOf } from '../periods.ts';
import { number } from '../words.ts';

/** An export takes up to three queries a page, and D1's free plan allows a request fifty. */
const EXPORT_PAGES = 10;

const { kind: _, ...SHARED_FILTERS } = RECORD_FILTERS;
const FILTERS = { ...SHARED_FILTERS, period: v.optional(Period) };
type Filter = v.InferOutput<v.ObjectSchema<typeof FILTERS, undefined>>;

const OUTCOMES: Choices = [
  ['false', 'Enforced'],
  ['true', 'Suppressed'],
];

const toQuery = ({ period, ...filters }: Filter, now: number) =>
  ({ ...filters, since: filters.since ?? (period && startOf(period, now)), kind: 'reject', order: 'newest' }) as const;

const deviceChoices = (names: DeviceNames): Choices =>
  [...names]
    .map(([id, device]) => [id, `${nameOfDevice(names, id)} (${describeOwner(device)})`] as const)
    .sort(([, a], [, b]) => a.localeCompare(b, 'en'));

const NO_MATCH = { title: 'No reject matches', text: 'Take a filter off, or look further back.' };
const NO_REJECTS = {
  title: 'Nothing has been refused yet',
  text: 'Rejects appear here as devices upload them. To send what a device holds now, run this on it:',
  run: 'holdgate sync',
};

export const rejects = page(
  { path: '/rejects', access: 'viewer', query: queryOf({ ...FILTERS, cursor: RecordsQuery.entries.cursor }) },
  async ({ db, now, url, query: { cursor, ...filter } }) => {
    const query = toQuery(filter, now);
    // Read first, so that nothing can arrive unnoticed between it and the list.
    const after = cursor ? undefined : await lastArrival(db);
    const [{ items, next }, teams, rules, devices, keptSince] = await Promise.all([
      listRecords(db, { ...query, cursor, limit: PAGE_SIZE, stretches: STRETCHES_FOR_A_PAGE }),
      listTeams(db),
      listFiredRules(db),
      listDeviceChoices(db, filter),
      recordsKeptSince(db),
    ]);
    const names = await namesOfDevices(db, [filter.device ?? '', ...items.map(({ device }) => device)]);
    const { order, since, until, ...watched } = query;
    const named = next && items.length < PAGE_SIZE ? await findNamed(db, filter, now) : [];
    const isPartlyDeleted = !next && since !== undefined && keptSince !== undefined && keptSince > since;
    const empty = Object.keys(filter).length > 0 ? NO_MATCH : NO_REJECTS;
    const times = { since: since && timestamp(since), until: until && timestamp(until) };
    const exported = (format: ExportFormat) => changing(url, { format }).replace('/rejects', rejectsExport.path);
    const limit = `Up to ${number(EXPORT_PAGES * MAX_PAGE_SIZE)} of the newest that match. For all, run: holdgate fleet export`;
    return {
      title: 'Rejects',
      lead: 'What agents were refused, and what they would have been.',
      tools: (
        <>
          {!cursor && <LiveSwitch />}
          <a class="button" href={exported('csv')} title={limit} download>
            Export CSV
          </a>
          <a class="button" href={exported('jsonl')} title={limit} download>
            JSON Lines
          </a>
        </>
      ),
      body: (
        <>
          <Filters>
            <Search label="Search rejects" />
            <Choice name="rule" label="Rule" any="All rules" of={choicesOf(rules)} />
            <Choice name="suppressed" label="Outcome" any="All outcomes" of={OUTCOMES} />
            <TeamChoice teams={teams} />
            <Choice
              name="device"
              label="Device"
              any="All devices"
              of={deviceChoices(new Map([...devices, ...names]))}
            />
            <Choice name="period" label="Period" any="All time" of={PERIOD_CHOICES} />
            <Chip name="op" label="Cause" shown={filter.op && nameOfCause({ op: filter.op })} />
            <Chip name="saved" label="Saved for undo" shown={filter.saved === 'true' ? 'yes' : 'no'} />
            <Chip name="layer" label="Policy" />
            <Chip name="session" label="Session" />
            <Chip name="since" label="From" />
            <Chip name="until" label="Until" />
          </Filters>
          <Live after={after} filters={{ ...watched, ...times }}>
            <Card>
              <RejectTable records={items} names={names} empty={next ? NOTHING_YET : empty} />
            </Card>
            {isPartlyDeleted && (
              <p class="muted">
                Records that arrived before <Time at={timestamp(keptSince)} full /> have been deleted. The totals on
                other pages still count them.
              </p>
            )}
            <NamedLinks named={named} />
            <RecordPager next={next} full={items.length === PAGE_SIZE} />
          </Live>
        </>
      ),
    };
  },
);

export const rejectsExport = page(
  {
    path: '/rejects/export',
    access: 'viewer',
    query: queryOf({ ...FILTERS, format: v.optional(ExportFormat, 'csv') }),
  },
  async ({ db, now, http, query: { format, ...filter } }) => {
    const found: StoredRecord[] = [];
    let cursor: Position | undefined;
    for (let part = 0; part === 0 || (cursor && part < EXPORT_PAGES); part++) {
      const read = await readRecords(db, { ...toQuery(filter, now), cursor, limit: MAX_PAGE_SIZE });
      found.push(...read.found.map(({ record }) => record));
      cursor = read.stop;
    }
    const name = `rejects-${timestamp(now).slice(0, 10)}${cursor ? '-newest-only' : ''}.${format}`;
    return http.body(formatRecords(await withHostNames(db, found), format, { first: true }), 200, {
      'content-type': `${EXPORT_TYPES[format]}; charset=utf-8`,
      'content-disposition': `attachment; filename="${name}"`,
    });
  },
);
