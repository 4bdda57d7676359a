import type { Child } from 'hono/jsx';
import * as v from 'valibot';
import { queryOf, RecordsQuery, type StoredRecord } from '../../../schema/api.ts';
import { FindingCursor, FindingsQuery } from '../../../schema/board.ts';
import { ruledOutThrough } from '../../store/board-words.ts';
import type { Database } from '../../store/database.ts';
import { hasFindings } from '../../store/findings.ts';
import { type DeviceNames, listKinds, listTeams, namesOfDevices } from '../../store/lookups.ts';
import { listRecords, STRETCHES_FOR_A_PAGE } from '../../store/records.ts';
import { sessionLink, withQuery } from '../links.ts';
import { page } from '../page.ts';
import { Card, Empty, Tabs } from '../parts/blocks.tsx';
import { Filters, Search, TeamChoice } from '../parts/filters.tsx';
import { DeviceName, filedAt, isKind, LongText, nameOfDevice, type RecordOf } from '../parts/records.tsx';
import { NOTHING_YET, RecordPager } from '../parts/search-reach.tsx';
import { Badge, Bold, Meta, Time, Written } from '../parts/text.tsx';
import { sharedFindings } from './findings.tsx';
import { unpostedWork } from './session.tsx';

const POSTS_A_PAGE = 25;
const UNPOSTED_BESIDE = 8;

const SHOWS = {
  all: { label: 'Latest', kinds: ['note', 'journal'] },
  notes: { label: 'Notes', kinds: ['note'] },
  journal: { label: 'Journal', kinds: ['journal'] },
  unposted: { label: 'No note', kinds: ['session'] },
};

const TABS = { shared: { label: 'Shared' }, ...SHOWS };

const { q, team, cursor } = RecordsQuery.entries;
const { repo, used, order } = FindingsQuery.entries;
const BoardQuery = queryOf({
  ...{ q, team, repo, used, order },
  cursor: v.optional(v.union([cursor.wrapped, FindingCursor], 'Expected the `next` of an earlier page')),
  show: v.optional(v.picklist(Object.keys(TABS) as (keyof typeof TABS)[])),
});

const isUnposted = (record: StoredRecord): record is RecordOf<'session'> =>
  isKind('session')(record) && record.state === 'unposted';

function Kind({ record }: { record: StoredRecord }) {
  if (isUnposted(record)) return <Badge tone="warn">Left without a note</Badge>;
  return record.kind === 'note' ? <Badge tone="good">Note</Badge> : <Badge tone="info">Finding</Badge>;
}

const Post = ({ record, names }: { record: StoredRecord; names: DeviceNames }) => (
  <article class="post">
    <Meta
      items={[
        <Kind record={record} />,
        <DeviceName id={record.device} names={names} />,
        record.repo && <Written text={record.repo} />,
        <Time at={filedAt(record)} />,
        record.session && <a href={sessionLink(record)}>Session</a>,
      ]}
    />
    {isKind('journal')(record) && <Bold text={`${record.subagent}: ${record.task}`} />}
    {isUnposted(record) ? <p>{unpostedWork(record)}</p> : <LongText text={String(record.text)} />}
  </article>
);

const Unposted = ({ sessions, names }: { sessions: RecordOf<'session'>[]; names: DeviceNames }) => (
  <ul class="rows">
    {sessions.map((record) => (
      <li>
        <a href={sessionLink(record)}>
          <span>
            <Bold text={nameOfDevice(names, record.device)} />
            <small>{unpostedWork(record)}</small>
            {record.repo && (
              <small>
                <Written text={record.repo} />
              </small>
            )}
          </span>
          <Time at={filedAt(record)} />
        </a>
      </li>
    ))}
  </ul>
);

const NO_MATCH = { title: 'Nothing matches', text: 'Try fewer words, or another tab.' };
const NO_POSTS = {
  title: 'No notes or findings yet',
  text: 'Add `journal: {}` and `exit_hold: {}` under `ops` in the policy, and publish it. Or post one from a device:',
  run: 'holdgate note "What this session learned"',
};

interface PostsQuery extends Pick<RecordsQuery, 'q' | 'team' | 'cursor'> {
  show: keyof typeof SHOWS;
}

async function latestPosts(db: Database, { show, cursor, ...filters }: PostsQuery): Promise<Child> {
  const isBeside = show !== 'unposted';
  const ruledOut = filters.q ? await ruledOutThrough(db, filters.q) : undefined;
  const [posts, ends, teams] = await Promise.all([
    listKinds(db, SHOWS[show].kinds, {
      ...filters,
      cursor,
      ruledOut,
      unposted: !isBeside,
      limit: POSTS_A_PAGE,
      stretches: STRETCHES_FOR_A_PAGE,
    }),
    isBeside &&
      listRecords(db, {
        ...filters,
        ruledOut,
        kind: 'session',
        unposted: true,
        order: 'newest',
        limit: UNPOSTED_BESIDE,
      }),
    listTeams(db),
  ]);
  const unposted = ends ? ends.items.filter(isUnposted) : [];
  const names = await namesOfDevices(
    db,
    [...posts.items, ...unposted].map(({ device }) => device),
  );
  const empty = filters.q || filters.team || show !== 'all' ? NO_MATCH : NO_POSTS;
  const all = <a href={withQuery('/board', { show: 'unposted', ...filters })}>See all</a>;
  return (
    <>
      <Filters>
        <Search label="Search notes and findings" />
        <TeamChoice teams={teams} />
        <input type="hidden" name="show" value={show} />
      </Filters>
      <div class={isBeside ? 'columns' : undefined}>
        <div>
          <Card>
            {posts.items.map((record) => (
              <Post record={record} names={names} />
            ))}
            {posts.items.length === 0 && <Empty {...(posts.next ? NOTHING_YET : empty)} />}
          </Card>
          <RecordPager next={posts.next} full={posts.items.length === POSTS_A_PAGE} />
        </div>
        {isBeside && (
          <Card title="Left without a note" aside={ends && (unposted.length > 0 || ends.next) && all}>
            {unposted.length > 0 ? (
              <Unposted sessions={unposted} names={names} />
            ) : (
              <Empty
                title="None lately"
                text="With `exit_hold` on, sessions that did work and posted nothing are listed here."
              />
            )}
          </Card>
        )}
      </div>
    </>
  );
}

export const board = page({ path: '/board', access: 'viewer', query: BoardQuery }, async ({ db, now, query }) => {
  const { show: asked, cursor, ...filters } = query;
  const { q, team } = filters;
  const [offset, position] = typeof cursor === 'number' ? [cursor] : [undefined, cursor];
  // A search that names no tab is of all that was posted, shared or not.
  const show = asked ?? (!q && !position && (await hasFindings(db)) ? 'shared' : 'all');
  const tabs = Object.entries(TABS).map(([name, { label }]) => ({
    label,
    href: withQuery('/board', { show: name, q, team }),
    current: name === show,
  }));
  return {
    title: 'Board',
    lead:
      show === 'shared'
        ? "What agents are shown of each other's findings."
        : 'What sessions and their subagents learned.',
    tools: <Tabs label="Kinds" tabs={tabs} />,
    body: await (show === 'shared'
      ? sharedFindings(db, { ...filters, cursor: offset, limit: POSTS_A_PAGE }, now)
      : latestPosts(db, { show, q, team, cursor: position })),
  };
});
