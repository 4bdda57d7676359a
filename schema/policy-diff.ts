// What differs between two compiled policies. Packs are expanded in both, so a pack's own changes show too.
import { type ChangedLine, changedLines } from './line-diff.ts';
import type { CompiledPolicy, CompiledRule } from './policy.ts';
import { describeTeams, isSameTeam, sectionsOfTeam, spellingAmong } from './team.ts';

export interface FieldChange {
  field: string;
  /** Undefined where the field is not set. */
  before: unknown;
  after: unknown;
}

export interface PolicyChange {
  kind: 'setting' | 'rule' | 'op' | 'lead';
  /** The team's name, or null for a change that applies to everybody. */
  team: string | null;
  name: string;
  change: 'added' | 'removed' | 'changed';
  /** The fields that differ. A changed setting has one field, named after the setting. */
  fields: FieldChange[];
  /** A sentence, where the change makes rules start or stop blocking, asking or warning. */
  effect?: string;
}

type Section = CompiledPolicy['teams'][string];

const isRecord = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** JSON with sorted keys, so that their order is not seen as a change. */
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

const PARTS: Record<'rule' | 'op' | 'lead', (section: Section) => [string, object | undefined][]> = {
  rule: ({ rules }) => rules.map(({ id, ...rule }) => [id, rule]),
  op: ({ ops }) => Object.entries(ops),
  lead: ({ leads = {} }) => Object.entries(leads).map(([name, key]) => [name, { key }]),
};

function sectionChanges(team: string | null, before?: Section, after?: Section): PolicyChange[] {
  return (['rule', 'op', 'lead'] as const).flatMap((kind) =>
    paired(before ? PARTS[kind](before) : [], after ? PARTS[kind](after) : [])
      .filter(([, was, is]) => canonical(was) !== canonical(is))
      .map(([name, was, is]) => ({ kind, team, name, change: changeOf(was, is), fields: fieldChanges(was, is) })),
  );
}

const settingsOf = ({ version, rules, ops, teams, ...settings }: CompiledPolicy): object => settings;

const EFFECTS = {
  deny: { starts: 'to block', stops: 'blocking' },
  ask: { starts: 'to ask first', stops: 'asking first' },
  warn: { starts: 'to warn', stops: 'warning' },
};
const MAX_RULES_NAMED = 5;

/** Undefined for a rule that only logs. A policy in observe mode blocks nothing, whatever a rule's own mode is. */
const actionOf = (
  rule: CompiledRule | undefined,
  policy: CompiledPolicy | undefined,
): CompiledRule['action'] | undefined =>
  policy?.mode === 'enforce' && rule?.mode !== 'observe' ? rule?.action : undefined;

function rulesOf(policy: CompiledPolicy | undefined, team: string | null): CompiledRule[] {
  if (!policy || team === null) return policy?.rules ?? [];
  return sectionsOfTeam(policy, team).flatMap(({ rules }) => rules);
}

function exemptionChanges(old: CompiledRule | undefined, fresh: CompiledRule | undefined): string[] {
  const only = (rule: typeof old, other: typeof old): string[] =>
    (rule?.except_teams ?? []).filter((team) => !other?.except_teams?.some((name) => isSameTeam(name, team)));
  const [freed, bound] = [only(fresh, old), only(old, fresh)];
  return [
    ...(freed.length > 0 ? [`It no longer applies to ${describeTeams(freed)}.`] : []),
    ...(bound.length > 0 ? [`It now applies to ${describeTeams(bound)} too.`] : []),
  ];
}

function effectOfRule(
  { team, name }: PolicyChange,
  before: CompiledPolicy | undefined,
  after: CompiledPolicy,
): string | undefined {
  const [old, fresh] = [before, after].map((policy) => rulesOf(policy, team).find(({ id }) => id === name));
  const [was, is] = [actionOf(old, before), actionOf(fresh, after)];
  if (was === is) {
    const isOther = is === 'deny' && canonical([old?.match, old?.limit]) !== canonical([fresh?.match, fresh?.limit]);
    const sentences = [isOther && 'It blocks other calls than before.', ...(is ? exemptionChanges(old, fresh) : [])];
    return sentences.filter(Boolean).join(' ') || undefined;
  }
  const clauses = [
    was && `stops ${EFFECTS[was].stops}`,
    is && `starts ${EFFECTS[is].starts}`,
    !is && fresh && 'only logs',
  ];
  return `It ${clauses.filter(Boolean).join(', and ')}.`;
}

/** A change of mode acts on rules that did not change themselves, and so are nowhere else in the diff. */
function effectOfMode(before: CompiledPolicy, after: CompiledPolicy): string | undefined {
  const enforced = after.mode === 'enforce' ? after : before;
  const rules = [enforced, ...Object.values(enforced.teams)].flatMap((section) => section.rules);
  const sentences = Object.entries(EFFECTS).flatMap(([action, { starts, stops }]) => {
    const ids = [...new Set(rules.filter((rule) => actionOf(rule, enforced) === action).map(({ id }) => id))];
    if (ids.length === 0) return [];
    const [subject, ending] = ids.length === 1 ? ['1 rule', 's'] : [`${ids.length} rules`, ''];
    const verb = enforced === after ? `start${ending} ${starts}` : `stop${ending} ${stops}`;
    const more = ids.length > MAX_RULES_NAMED ? ` and ${ids.length - MAX_RULES_NAMED} more` : '';
    return [`${subject} ${verb}: ${ids.slice(0, MAX_RULES_NAMED).join(', ')}${more}.`];
  });
  return sentences.join(' ') || undefined;
}

const LEAD_EFFECTS: Record<PolicyChange['change'], string> = {
  added: "Whoever has this key can send mail to the team's agents.",
  changed: "The new key can send mail to the team's agents, and the old one no longer can.",
  removed: 'This key can no longer send mail to the team.',
};

function withEffect(change: PolicyChange, before: CompiledPolicy | undefined, after: CompiledPolicy): PolicyChange {
  if (change.kind === 'lead') return { ...change, effect: LEAD_EFFECTS[change.change] };
  const isMode = change.kind === 'setting' && change.name === 'mode';
  const effect =
    change.kind === 'rule' ? effectOfRule(change, before, after) : isMode && before && effectOfMode(before, after);
  return effect ? { ...change, effect } : change;
}

export interface ScriptChange {
  path: string;
  change: PolicyChange['change'];
  lines: ChangedLine[];
}

/** The scripts that a policy carries, line by line. Undefined for a change of anything else. */
export function scriptChanges({ kind, name, fields: [files] }: PolicyChange): ScriptChange[] | undefined {
  if (kind !== 'setting' || name !== 'files') return undefined;
  const entriesOf = (value: unknown): [string, string][] => Object.entries((value ?? {}) as Record<string, string>);
  return paired(entriesOf(files?.before), entriesOf(files?.after))
    .filter(([, was, is]) => was !== is)
    .map(([path, was, is]) => ({ path, change: changeOf(was, is), lines: changedLines(was, is) }));
}

/** Settings, then rules, then ops, then each team's with its leads. Without `before`, everything is added. */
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
  // A team whose name only changes its letter case is the same team.
  const earlier = Object.entries(before?.teams ?? {}).map(([name, section]): [string, Section] => [
    sectionsOfTeam(before ?? after, name).length > 1 ? name : spellingAmong(Object.keys(after.teams), name),
    section,
  ]);
  const teams = paired(earlier, Object.entries(after.teams));
  return [
    ...settings,
    ...sectionChanges(null, before, after),
    ...teams.flatMap(([team, was, is]) => sectionChanges(team, was, is)),
  ].map((change) => withEffect(change, before, after));
}
