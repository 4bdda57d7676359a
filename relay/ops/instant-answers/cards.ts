// The built-in instant answers.

import { timestamp } from '../../../schema/common.ts';
import { describeLoss } from '../../../schema/device-state.ts';
import type { FleetRecord } from '../../../schema/record.ts';
import { DAY_MS } from '../../../schema/time.ts';
import { ago, plural, printable, table, truncate } from '../../base/text.ts';
import { isActive, type Layer } from '../../engine/layer.ts';
import type { CommonSettings, OpContext } from '../../engine/op.ts';
import { VERSION } from '../../host/installation.ts';
import type { Attempts } from '../../store/facts.ts';
import { outboxState } from '../../store/outbox-state.ts';
import { projectOf } from '../project.ts';
import { markerRows } from '../snapshot/index.ts';
import type { CardName } from './index.ts';

type Context = OpContext<unknown>;
type Rows = string[][];

const MAX_MARKERS = 8;

const COUNTED: Record<string, (record: FleetRecord) => boolean> = {
  Blocked: (record) => record.kind === 'reject' && !record.suppressed && record.action !== 'warn',
  Warned: (record) => record.kind === 'reject' && !record.suppressed && record.action === 'warn',
  Suppressed: (record) => record.kind === 'reject' && record.suppressed === true,
  'Journal entries': ({ kind }) => kind === 'journal',
  Notes: ({ kind }) => kind === 'note',
};

const timesOf = (record: FleetRecord): number => (record.kind === 'reject' && record.count) || 1;

function stats({ services, event, now }: Context): Rows {
  const { records } = services.store();
  const [own = [], day = []] = [{ session: event.session }, { since: timestamp(now - DAY_MS) }].map((query) =>
    records.list({ ...query, limit: Number.MAX_SAFE_INTEGER }).map(({ record }) => record),
  );
  const counts = Object.entries(COUNTED).map(([label, counts]) => [
    label,
    ...[own, day].map((found) => String(found.filter(counts).reduce((sum, record) => sum + timesOf(record), 0))),
  ]);
  const last = own.findLast((record) => record.kind === 'completion');
  const indicators = Object.entries(last?.indicators ?? {}).map(([name, holds]) => [name, holds ? 'yes' : 'no']);
  return [['', 'this session', 'last 24 hours'], ...counts, ...indicators];
}

function features({ ops, layers }: Context): Rows {
  return Object.entries(ops).map(([name, settings]: [string, (CommonSettings & { strict?: boolean }) | undefined]) => {
    const layer = layers.filter(isActive).find(({ policy }) => Object.values<unknown>(policy.ops).includes(settings));
    const observes = layer?.policy.mode === 'observe' || settings?.mode === 'observe';
    return [name, observes ? 'observe' : settings?.strict ? 'strict' : 'on', layer ? `${layer.name} policy` : ''];
  });
}

function markers({ services, world }: Context): Rows {
  const found = markerRows(services.store(), projectOf(world), MAX_MARKERS);
  return found.length > 0 ? found : [['None in this project.']];
}

function layerRow(layer: Layer): string[] {
  if (!isActive(layer)) return [`${layer.name} policy`, layer.problem];
  const { mode, rules } = layer.policy;
  return [`${layer.name} policy`, [mode, plural(rules.length, 'rule'), layer.caveat].filter(Boolean).join(', ')];
}

function health({ services, layers, now }: Context): Rows {
  const { facts } = services.store();
  const outbox = outboxState(services.home, services.store());
  const attempts = ({ last_success_at, error }: Attempts): string =>
    ago(last_success_at, now) + (error ? `, and now fails: ${error}` : '');
  const sync = [
    ['Pulled', attempts(facts.get('pull'))],
    ['Pushed', attempts(facts.get('push'))],
    ['Outbox', `${outbox.pending} pending, ${describeLoss(outbox)}`],
  ];
  const failures = Object.entries(facts.get('op_failures')).map(([op, { count, last }]) => [
    op,
    `${plural(count, 'failure')}: ${truncate(last, 100)}`,
  ]);
  return [
    ...layers.map(layerRow),
    ...(layers.some(({ name }) => name === 'fleet') ? sync : []),
    ...(failures.length > 0 ? failures : [['Ops', 'no failures']]),
  ];
}

const version = ({ layers }: Context): Rows => [
  ['Holdgate', VERSION],
  ['Node', process.versions.node],
  ...layers.flatMap((layer) => ('serial' in layer ? [['Release', String(layer.serial)]] : [])),
];

const CARDS: Record<CardName, (context: Context) => Rows> = { stats, features, markers, health, version };

export const drawCard = (name: CardName, context: Context): string =>
  printable([`Holdgate ${name}`, ...table(CARDS[name](context)).map((line) => `  ${line}`)].join('\n'));
