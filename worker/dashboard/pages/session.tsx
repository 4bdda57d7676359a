import type { Child } from 'hono/jsx';
import * as v from 'valibot';
import { queryOf, RECORD_FILTERS, RecordsQuery, type StoredRecord } from '../../../schema/api.ts';
import type { RecordBody } from '../../../schema/record.ts';
import { lastArrival, namesOfDevices } from '../../store/lookups.ts';
import { listRecords } from '../../store/records.ts';
import { rejectLink } from '../links.ts';
import { page } from '../page.ts';
import { Card, Empty } from '../parts/blocks.tsx';
import { DeviceName, filedAt, Live, LiveSwitch, LongText, nameOfCause, rowId, Verdict } from '../parts/records.tsx';
import { Pager } from '../parts/table.tsx';
import { Badge, CodeBlock, Meta, Time, Written } from '../parts/text.tsx';
import { clockOf, dayOf, fullTime, plural } from '../words.ts';

const ENTRIES_PER_PAGE = 100;

interface TimelineEntry {
  mark: Child;
  title?: Child;
  detail?: Child;
}

export function unpostedWork({ changes, holds }: { changes?: number; holds?: number }): string {
  const counts = [changes && plural(changes, 'change'), holds && `held ${holds === 1 ? 'once' : `${holds} times`}`];
  return counts.filter(Boolean).join(', ');
}

function timelineEntryOf(stored: StoredRecord, isPostedLater: boolean): TimelineEntry {
  const record = stored as StoredRecord & RecordBody;
  switch (record.kind) {
    case 'reject':
      return {
        mark: <Verdict reject={record} />,
        title: (
          <a href={rejectLink(record)}>
            <Written text={nameOfCause(record)} />
          </a>
        ),
        detail: (
          <>
            <LongText text={record.reason} />
            <CodeBlock text={record.evidence} />
          </>
        ),
      };
    case 'journal':
      return {
        mark: <Badge tone="info">Finding</Badge>,
        title: <Written text={`${record.subagent}: ${record.task}`} />,
        detail: <LongText text={record.text} />,
      };
    case 'note':
      return { mark: <Badge tone="good">Note</Badge>, detail: <LongText text={record.text} /> };
    case 'session':
      if (record.state !== 'unposted') return { mark: <Badge>Session</Badge>, title: <Written text={record.state} /> };
      if (isPostedLater) return { mark: <Badge>Left, and posted later</Badge>, title: unpostedWork(record) };
      return { mark: <Badge tone="warn">Left without a note</Badge>, title: unpostedWork(record) };
    case 'completion': {
      const unmet = record.unmet.join(', ');
      return { mark: <Badge>Turn ended</Badge>, title: unmet && <Written text={`Unmet: ${unmet}`} /> };
    }
    case 'report':
      return {
        mark: <Badge tone="warn">Reported as wrong</Badge>,
        title: <Written text={nameOfCause(record)} />,
        detail: record.reason && <LongText text={record.reason} />,
      };
    default:
      return {
        mark: <Badge>{stored.kind}</Badge>,
        title: typeof stored.rule === 'string' && <Written text={stored.rule} />,
      };
  }
}

interface EntryProps {
  record: StoredRecord;
  previous: StoredRecord | undefined;
  isPostedLater: boolean;
}

function Entry({ record, previous, isPostedLater }: EntryProps) {
  const { mark, title, detail } = timelineEntryOf(record, isPostedLater);
  const at = filedAt(record);
  const time = Date.parse(at);
  return (
    <li id={rowId(record)}>
      <time datetime={at} title={fullTime(time)}>
        {clockOf(time)}
        {at.slice(0, 10) !== (previous && filedAt(previous).slice(0, 10)) && <small>{dayOf(time)}</small>}
      </time>
      <div>
        <div class="headline">
          {mark} <b>{title}</b>
        </div>
        {detail}
      </div>
    </li>
  );
}

const SessionQuery = queryOf({
  session: v.unwrap(RECORD_FILTERS.session),
  // Devices choose the ids of sessions, so one could otherwise write into another's timeline.
  device: v.unwrap(RECORD_FILTERS.device),
  cursor: RecordsQuery.entries.cursor,
});

export const session = page(
  { path: '/board/session', access: 'viewer', query: SessionQuery },
  async ({ db, query }) => {
    const { cursor, ...filters } = query;
    const after = await lastArrival(db);
    const [{ items, next }, names] = await Promise.all([
      listRecords(db, { ...query, order: 'oldest', limit: ENTRIES_PER_PAGE }),
      namesOfDevices(db, [query.device]),
    ]);
    const [first] = items;
    const lastNote = items.findLastIndex(({ kind }) => kind === 'note');
    const about = [first?.agent, first?.repo, query.session].map((text) => text && <Written text={text} />);
    return {
      title: 'Session',
      parent: { label: 'Board', href: '/board' },
      lead: (
        <Meta
          items={[<DeviceName id={query.device} names={names} />, first && <Time at={filedAt(first)} />, ...about]}
        />
      ),
      tools: !next && <LiveSwitch />,
      body: (
        <Live after={next ? undefined : after} filters={filters}>
          <Card title="Timeline" aside={<span class="muted">Times are UTC</span>}>
            {first ? (
              <ol class="timeline">
                {items.map((record, index) => (
                  <Entry record={record} previous={items[index - 1]} isPostedLater={index < lastNote} />
                ))}
              </ol>
            ) : (
              <Empty
                title="Nothing from this session has arrived"
                text="Allowed calls stay on the device. To send its refusals and notes now, run this on it:"
                run="holdgate sync"
              />
            )}
          </Card>
          <Pager next={next} onward="Later" />
        </Live>
      ),
    };
  },
);
