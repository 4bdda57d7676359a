import type { Child } from 'hono/jsx';
import * as v from 'valibot';
import { queryOf, RECORD_FILTERS, type StoredRecord } from '../../../schema/api.ts';
import type { RecordBody } from '../../../schema/record.ts';
import { readTimeline, TimelineCursor, type TimelineEntry } from '../../activity/timeline.ts';
import { lastArrival, namesOfDevices } from '../../store/lookups.ts';
import { rejectLink } from '../links.ts';
import { page } from '../page.ts';
import { Card, Empty } from '../parts/blocks.tsx';
import { CallEffects, CallLine } from '../parts/calls.tsx';
import { DeviceName, filedAt, Live, LiveSwitch, LongText, nameOfCause, rowId, Verdict } from '../parts/records.tsx';
import { Pager } from '../parts/table.tsx';
import { Badge, CodeBlock, Meta, Time, Written } from '../parts/text.tsx';
import { clockOf, dayOf, fullTime, plural } from '../words.ts';

interface Account {
  mark: Child;
  title?: Child;
  detail?: Child;
}

export function unpostedWork({ changes, holds }: { changes?: number; holds?: number }): string {
  const counts = [changes && plural(changes, 'change'), holds && `held ${holds === 1 ? 'once' : `${holds} times`}`];
  return counts.filter(Boolean).join(', ');
}

function accountOf(stored: StoredRecord, isPostedLater: boolean): Account {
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

const timeOf = ({ call, records: [record] }: TimelineEntry): string => (record ? filedAt(record) : (call?.ts ?? ''));

function Told({ record, isPostedLater }: { record: StoredRecord; isPostedLater: boolean }) {
  const { mark, title, detail } = accountOf(record, isPostedLater);
  return (
    <>
      <div class="headline">
        {mark} <b>{title}</b>
      </div>
      {detail}
    </>
  );
}

interface EntryProps {
  entry: TimelineEntry;
  previous: TimelineEntry | undefined;
  isPostedLater: boolean;
}

function Entry({ entry, previous, isPostedLater }: EntryProps) {
  const { call, records } = entry;
  const [record] = records;
  const at = timeOf(entry);
  const time = Date.parse(at);
  return (
    <li id={record ? rowId(record) : `call-${call?.batch}-${call?.seq}`}>
      <time datetime={at} title={fullTime(time)}>
        {clockOf(time)}
        {at.slice(0, 10) !== (previous && timeOf(previous).slice(0, 10)) && <small>{dayOf(time)}</small>}
      </time>
      <div>
        {records.map((one) => (
          <Told record={one} isPostedLater={isPostedLater} />
        ))}
        {call && (record ? <CallEffects call={call} /> : <CallLine call={call} />)}
      </div>
    </li>
  );
}

const SessionQuery = queryOf({
  session: v.unwrap(RECORD_FILTERS.session),
  // Devices choose the ids of sessions, so one could otherwise write into another's timeline.
  device: v.unwrap(RECORD_FILTERS.device),
  cursor: v.optional(TimelineCursor),
});

export const session = page(
  { path: '/board/session', access: 'viewer', query: SessionQuery },
  async ({ db, bucket, http, query }) => {
    const { cursor, ...filters } = query;
    const after = await lastArrival(db);
    const [{ items, next }, names] = await Promise.all([
      readTimeline({ db, bucket }, query),
      namesOfDevices(db, [query.device]),
    ]);
    const isFromHistory = URL.parse(http.req.header('referer') ?? '')?.pathname === '/history';
    const [first] = items;
    const lastNote = items.findLastIndex(({ records }) => records[0]?.kind === 'note');
    const { agent, repo } = first?.records[0] ?? first?.call ?? {};
    const about = [agent, repo, query.session].map((text) => text && <Written text={text} />);
    return {
      title: 'Session',
      parent: isFromHistory ? { label: 'History', href: '/history' } : { label: 'Board', href: '/board' },
      lead: (
        <Meta
          items={[<DeviceName id={query.device} names={names} />, first && <Time at={timeOf(first)} />, ...about]}
        />
      ),
      tools: !next && <LiveSwitch />,
      body: (
        <Live after={next ? undefined : after} filters={filters}>
          <Card title="Timeline" aside={<span class="muted">Times are UTC</span>}>
            {first ? (
              <ol class="timeline">
                {items.map((entry, index) => (
                  <Entry entry={entry} previous={items[index - 1]} isPostedLater={index < lastNote} />
                ))}
              </ol>
            ) : (
              <Empty
                title={`Nothing ${cursor ? 'more ' : ''}from this session has arrived`}
                text="Allowed calls stay on the device unless the policy has `activity`. To send what waits there, run this on it:"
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
