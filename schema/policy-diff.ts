// What differs between two compiled policies. Packs are expanded in both, so a pack's own changes show too.
import type { CompiledPolicy } from './policy.ts';

export interface FieldChange {
  field: string;
  /** Undefined where the field is not set. */
  before: unknown;
  after: unknown;
}

export interface PolicyChange {
  kind: 'setting' | 'rule' | 'op';
  /** Null for what everybody has. */
  team: string | null;
  name: string;
  change: 'added' | 'removed' | 'changed';
  /** Those that differ. A setting has one, under its own name. */
  fields: FieldChange[];
}

type Section = Pick<CompiledPolicy, 'rules' | 'ops'>;

const isRecord = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The order of keys means nothing. */
const canonical = (value: unknown): string | undefined =>
  JSON.stringify(value, (_, part) =>
    isRecord(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part,
  );

/** Every key of either side, with its value on each. */
function paired<T>(before: Iterable<[string, T]>, after: Iterable<[string, T]>): [string, T?, T?][] {
  const [was, is] = [new Map(before), new Map(after)];
  return [...new Set([...is.keys(), ...was.keys()])].map((key) => [key, was.get(key), is.get(key)]);
}

const fieldChanges = (before: object = {}, after: object = {}): FieldChange[] =>
  paired(Object.entries(before), Object.entries(after))
    .filter(([, was, is]) => canonical(was) !== canonical(is))
    .map(([field, was, is]) => ({ field, before: was, after: is }));

function changeOf(before: unknown, after: unknown): PolicyChange['change'] {
  if (before === undefined) return 'added';
  return after === undefined ? 'removed' : 'changed';
}

const PARTS: Record<'rule' | 'op', (section: Section) => [string, object | undefined][]> = {
  rule: ({ rules }) => rules.map(({ id, ...rule }) => [id, rule]),
  op: ({ ops }) => Object.entries(ops),
};

function sectionChanges(team: string | null, before?: Section, after?: Section): PolicyChange[] {
  return (['rule', 'op'] as const).flatMap((kind) =>
    paired(before ? PARTS[kind](before) : [], after ? PARTS[kind](after) : [])
      .filter(([, was, is]) => canonical(was) !== canonical(is))
      .map(([name, was, is]) => ({ kind, team, name, change: changeOf(was, is), fields: fieldChanges(was, is) })),
  );
}

const settingsOf = ({ version, rules, ops, teams, ...settings }: CompiledPolicy): object => settings;

/** Settings, then rules, then ops, then each team's. Without `before`, everything is added. */
export function diffPolicies(before: CompiledPolicy | undefined, after: CompiledPolicy): PolicyChange[] {
  const settings = fieldChanges(before && settingsOf(before), settingsOf(after)).map(
    (one): PolicyChange => ({
      kind: 'setting',
      team: null,
      name: one.field,
      change: changeOf(one.before, one.after),
      fields: [one],
    }),
  );
  const teams = paired(Object.entries(before?.teams ?? {}), Object.entries(after.teams));
  return [
    ...settings,
    ...sectionChanges(null, before, after),
    ...teams.flatMap(([team, was, is]) => sectionChanges(team, was, is)),
  ];
}
