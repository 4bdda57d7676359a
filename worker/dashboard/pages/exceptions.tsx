import * as v from 'valibot';
import { queryOf } from '../../../schema/api.ts';
import { durationText } from '../../../schema/common.ts';
import { canBeEnded, describeExtent, Exception, ExceptionsQuery, wordsForTarget } from '../../../schema/exception.ts';
import { ownerKey } from '../../../schema/health.ts';
import { describeOwner } from '../../../schema/owner.ts';
import { teamNames } from '../../../schema/team.ts';
import { MINUTE_MS } from '../../../schema/time.ts';
import { countPendingExceptions, listExceptions } from '../../store/exceptions.ts';
import { listTeams } from '../../store/lookups.ts';
import { type Form, maySend } from '../form.ts';
import { fillPath, withQuery } from '../links.ts';
import { PAGE_SIZE, page } from '../page.ts';
import { Card, Empty } from '../parts/blocks.tsx';
import { DeviceLink, titleOf } from '../parts/devices.tsx';
import { Filters, TeamChoice } from '../parts/filters.tsx';
import { Post } from '../parts/forms.tsx';
import { Owner } from '../parts/owner.tsx';
import { LongText } from '../parts/records.tsx';
import { type Column, Pager, Table } from '../parts/table.tsx';
import { Badge, Bold, Code, Meta, None, Time, type Tone, Written } from '../parts/text.tsx';
import { useVisit } from '../visit.ts';
import { capitalised, number } from '../words.ts';

const PATH = '/exceptions';

const decision = (verb: string, says: (subject: string) => string): Form => ({
  path: `/exceptions/:id/${verb}`,
  calls: `POST /exceptions/:id/${verb}`,
  page: PATH,
  body: ({ note }) => ({ note }),
  done(answer) {
    const { rule, device } = v.parse(Exception, answer);
    return says(`${rule} for ${describeOwner(device)} on ${titleOf(device)}`);
  },
});

export const grant = decision(
  'grant',
  (subject) =>
    `Granted an exception to ${subject}. The device learns of it at its next poll, or with \`holdgate sync\`.`,
);
export const refuse = decision(
  'refuse',
  (subject) => `Refused an exception to ${subject}. The device learns of it at its next poll.`,
);
export const endGrant = decision('revoke', (subject) => `The exception to ${subject} ends at the device's next poll.`);

/** A request stays in the queue for this long after its decision, so that the next one does not move into its place. */
const DECIDED_STAYS_MS = 10 * MINUTE_MS;

const wasJustDecided = ({ state, decided_at }: Exception, now: number): boolean =>
  (state === 'granted' || state === 'refused') && now - Date.parse(decided_at ?? '') < DECIDED_STAYS_MS;

const TONES: Partial<Record<Exception['state'], Tone>> = { granted: 'good', refused: 'bad' };

const Decide = ({ id, length, isOwn }: { id: string; length: string; isOwn: boolean }) => (
  <Post form={grant} params={{ id }} class="buttons">
    {/* Enter in the note presses a form's first button, which must not decide anything. */}
    <button type="submit" disabled hidden />
    <input
      type="text"
      name="note"
      maxlength={1000}
      placeholder="Note (optional)"
      aria-label="Note"
      autocomplete="off"
    />
    <button type="submit" formaction={fillPath(refuse.path, { id })}>
      Refuse
    </button>
    <button type="submit" class="primary" disabled={isOwn}>
      {isOwn ? 'Your own request' : `Grant ${length}`}
    </button>
  </Post>
);

function Extent({ only }: Pick<Exception, 'only'>) {
  if (!only)
    return (
      <p>
        <Badge tone="warn">The whole rule</Badge> for every host, path and command
      </p>
    );
  return (
    <>
      {only.map((target) => {
        const { verb, withheld } = wordsForTarget(target);
        return (
          <p>
            Only for {verb} {target.text === null ? withheld : <Code text={target.text} />}
          </p>
        );
      })}
    </>
  );
}

function Request({ exception }: { exception: Exception }) {
  const { id, rule, device, reason, state } = exception;
  const { name, person } = useVisit().caller;
  const length = durationText(1000 * exception.requested_seconds);
  return (
    <article class="post request">
      <div>
        <p>
          <Owner of={device} bold /> asks to lift <Code text={rule} /> for {length}
        </p>
        <Extent only={exception.only} />
        <LongText text={reason} />
        <Meta
          items={[
            <DeviceLink device={device} />,
            teamNames(device),
            <Time at={exception.requested_at} />,
            <a href={withQuery('/rejects', { rule, device: device.id })}>What was refused</a>,
          ]}
        />
      </div>
      {state === 'pending' ? (
        <Decide id={id} length={length} isOwn={ownerKey(device.owner) === ownerKey(person?.email ?? name)} />
      ) : (
        <p class="decided">
          <Badge tone={TONES[state]}>{capitalised(state)}</Badge> by <Written text={exception.decided_by ?? ''} />
        </p>
      )}
    </article>
  );
}

const COLUMNS: Column<Exception>[] = [
  { label: 'State', cell: ({ state }) => <Badge tone={TONES[state]}>{capitalised(state)}</Badge> },
  {
    label: 'Rule and reason',
    kind: 'main',
    cell: ({ rule, only, reason, note }) => (
      <>
        <Bold text={rule} />
        <small>
          <Meta
            items={[
              <Written text={capitalised(describeExtent(only))} />,
              <Written text={reason} />,
              note && <Written text={`Note: ${note}`} />,
            ]}
          />
        </small>
      </>
    ),
  },
  { label: 'Device', cell: ({ device }) => <DeviceLink device={device} /> },
  {
    label: 'Decided',
    cell: ({ decided_at, decided_by }) =>
      decided_at ? (
        <>
          <Time at={decided_at} />
          <small class="name">
            by <Written text={decided_by ?? ''} />
          </small>
        </>
      ) : (
        <None />
      ),
  },
  {
    label: 'Ends',
    kind: 'named',
    cell: ({ state, expires_at }) => (state === 'granted' ? <Time at={expires_at} /> : <None />),
  },
  {
    label: 'Actions',
    kind: 'actions',
    cell: (exception) =>
      canBeEnded(exception) ? (
        <Post form={endGrant} params={{ id: exception.id }}>
          <button type="submit">End now</button>
        </Post>
      ) : (
        exception.state === 'granted' && <None>Device {exception.device.state}: cannot be ended</None>
      ),
  },
];

export const exceptions = page(
  {
    path: PATH,
    access: 'viewer',
    query: queryOf({ team: ExceptionsQuery.entries.team, cursor: ExceptionsQuery.entries.cursor }),
  },
  async (visit) => {
    const { db, now, query } = visit;
    const [waiting, pending, history, teams] = await Promise.all([
      countPendingExceptions(db, now, query.team),
      listExceptions(db, { state: 'pending', team: query.team, limit: PAGE_SIZE }, now),
      listExceptions(db, { ...query, limit: PAGE_SIZE }, now),
      listTeams(db),
    ]);
    // Those that the queue has no room for are reached by paging.
    const earlier = history.items.filter(({ id }) => !pending.items.some((request) => request.id === id));
    const queue = [...pending.items, ...earlier.filter((exception) => wasJustDecided(exception, now))].sort((a, b) =>
      b.id.localeCompare(a.id),
    );
    const shown = pending.next ? `The newest ${PAGE_SIZE} of ${number(waiting)}` : undefined;
    return {
      title: 'Exceptions',
      lead: maySend(visit, grant)
        ? 'A grant lifts one rule on one device, for what the request names and for no longer than the signed policy allows.'
        : 'Deciding these needs the role approver.',
      tools: (
        <Filters>
          <TeamChoice teams={teams} />
        </Filters>
      ),
      body: (
        <>
          <Card title="Waiting for a decision" aside={shown && <span class="muted">{shown}</span>}>
            {queue.map((exception) => (
              <Request exception={exception} />
            ))}
            {waiting === 0 && (
              <Empty
                title="Nobody is waiting"
                text="Where a rule has `exceptions`, a developer who is refused by it can ask:"
                run={'holdgate exception request RULE --reason "Why"'}
              />
            )}
          </Card>
          {earlier.length > 0 && (
            <Card title="Earlier">
              <Table rows={earlier} columns={COLUMNS} />
            </Card>
          )}
          <Pager next={history.next} />
        </>
      ),
    };
  },
);
