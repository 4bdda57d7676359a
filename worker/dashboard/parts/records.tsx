// How records are shown, wherever they are listed.

import type { PropsWithChildren } from 'hono/jsx';
import type { StoredRecord } from '../../../schema/api.ts';
import { describeOwner } from '../../../schema/owner.ts';
import type { RecordBody } from '../../../schema/record.ts';
import type { DeviceNames } from '../../store/lookups.ts';
import { deviceLink, type Query, rejectLink, withQuery } from '../links.ts';
import type { EmptyState } from './blocks.tsx';
import { Table } from './table.tsx';
import { Badge, Code, None, Time, type Tone, Written } from './text.tsx';

/** A record of a known kind was checked against that kind's schema as it arrived. */
export type RecordOf<Kind extends RecordBody['kind']> = StoredRecord & Extract<RecordBody, { kind: Kind }>;

export const isKind =
  <Kind extends RecordBody['kind']>(kind: Kind) =>
  (record: StoredRecord): record is RecordOf<Kind> =>
    record.kind === kind;

export const rowId = ({ device, id }: StoredRecord): string => `record-${device}-${id}`;

const VERDICTS = new Map<string, { done: string; tone: Tone }>([
  ['deny', { done: 'Denied', tone: 'bad' }],
  ['ask', { done: 'Asked', tone: 'warn' }],
  ['warn', { done: 'Warned', tone: 'warn' }],
  ['hold', { done: 'Held', tone: 'info' }],
]);

export function Verdict({
  reject: { action, suppressed, lifted, after_the_fact, count = 1 },
}: {
  reject: RecordOf<'reject'>;
}) {
  const times = count > 1 ? ` ${count.toLocaleString('en')} times` : '';
  if (lifted?.by === 'undo') return <Badge tone="good">Saved{times}</Badge>;
  if (after_the_fact) return <Badge tone="bad">After the fact{times}</Badge>;
  const verdict = suppressed ? undefined : VERDICTS.get(action);
  const asSent = <Written text={suppressed ? `Would ${action}` : action} />;
  return (
    <Badge tone={verdict?.tone}>
      {suppressed && lifted ? 'Lifted' : (verdict?.done ?? asSent)}
      {times}
    </Badge>
  );
}

export const nameOfDevice = (names: DeviceNames, id: string): string => names.get(id)?.hostname.trim() || id;

export function DeviceName({ id, names }: { id: string; names: DeviceNames }) {
  const device = names.get(id);
  if (!device) return <None>Erased device</None>;
  return (
    <a class="name" href={deviceLink(id)} title={describeOwner(device)}>
      <Written text={nameOfDevice(names, id)} />
    </a>
  );
}

/** What a reject is counted under: its rule, or else the op that made it, in the policy of one layer. */
export interface Cause {
  op: string;
  rule?: string | null;
  layer?: string;
}

/** The `rules` op refuses without a rule only when it could not try the rules at all. */
export const nameOfCause = ({ rule, op }: Cause): string =>
  rule || (op === 'rules' ? 'Calls that could not be judged' : op || '?');

export const rejectsBy = ({ rule, op, layer }: Cause, query: Query = {}): string =>
  withQuery('/rejects', { ...query, ...(rule ? { rule } : { op }), layer: layer || 'fleet' });

/** The time that a record is listed and counted under. A fast clock cannot put it after its arrival. */
export const filedAt = ({ ts, received_at }: StoredRecord): string =>
  Date.parse(ts) > Date.parse(received_at) ? received_at : ts;

type RejectTableProps = { records: StoredRecord[]; names?: DeviceNames; empty: EmptyState };

export const RejectTable = ({ records, names, empty }: RejectTableProps) => (
  <Table
    rows={records.filter(isKind('reject'))}
    idOf={rowId}
    empty={empty}
    columns={[
      { label: 'Outcome', cell: (reject) => <Verdict reject={reject} /> },
      {
        label: 'Evidence',
        kind: 'main',
        cell: (reject) => (
          <a class="line" href={rejectLink(reject)}>
            <Code text={reject.evidence.trim() || reject.reason.trim() || reject.id} />
          </a>
        ),
      },
      {
        label: 'Rule',
        cell: (reject) => (
          <span class="name">
            <Written text={nameOfCause(reject)} />
          </span>
        ),
      },
      names !== undefined && { label: 'Device', cell: ({ device }) => <DeviceName id={device} names={names} /> },
      { label: 'When', cell: (reject) => <Time at={filedAt(reject)} /> },
    ]}
  />
);

const FOLD_LENGTH = 600;
const FOLD_LINES = 8;

/** A long text is shortened until the reader unfolds it. */
export function LongText({ text }: { text: string }) {
  const start = text.split('\n', FOLD_LINES).join('\n').slice(0, FOLD_LENGTH).toWellFormed();
  const whole = (
    <p class="long-text">
      <Written text={text} />
    </p>
  );
  if (text.trimEnd().length <= start.length) return whole;
  return (
    <div class="folded">
      <p class="long-text">
        <Written text={`${start.replace(/\ufffd$/, '')}…`} />
      </p>
      <details>
        <summary>Full text</summary>
        {whole}
      </details>
    </div>
  );
}

/** The script asks for `/live-check` now and then, and fetches this part of the page again when a match has arrived. */
export const Live = ({ after, filters, children }: PropsWithChildren<{ after?: number; filters: Query }>) => (
  <div class="watched" data-live={after === undefined ? undefined : withQuery('/live-check', { ...filters, after })}>
    {children}
  </div>
);

export const LiveSwitch = () => (
  <>
    {' '}
    <button type="button" class="live" aria-pressed="true" data-live-switch hidden>
      Live
    </button>
    <span class="unseen" role="status" data-news />
  </>
);
