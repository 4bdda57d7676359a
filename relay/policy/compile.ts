import { isDeepStrictEqual } from 'node:util';
import { listed } from '../../schema/match.ts';
import { CALL_SETTINGS } from '../../schema/ops/completion.ts';
import { NOTIFY_HOOKS } from '../../schema/ops/notify.ts';
import {
  type CompiledPolicy,
  type CompiledRule,
  type EarlierCall,
  type ExampleCall,
  Pack,
  type PackName,
  type Rule,
  type Section,
  VERDICTS,
} from '../../schema/policy.ts';
import { isCarried } from '../../schema/script.ts';
import { isSameTeam, spellingAmong, teamsNamedBy } from '../../schema/team.ts';
import { messageOf } from '../base/errors.ts';
import { quoted } from '../base/text.ts';
import { ADVICE, deadPatterns } from '../rules/dead-patterns.ts';
import type { ReadCarried } from './carried-files.ts';
import type { ReadIncluded } from './included-files.ts';
import { readWholePolicy } from './includes.ts';
import { type Budget, comparisonBudget, deadMatches, type Fault, matchFaults } from './match-faults.ts';
import { packSources } from './pack-sources.ts';
import type { PolicyTest } from './policy-tests.ts';
import { PolicyError, type Position, type Problem, placeOf, unknownName } from './problems.ts';
import { type KeyPath, type Located, readDocument } from './read-document.ts';
import { secretPatternFaults } from './secret-patterns.ts';
import { opFaults, teamOpFaults, teamPackFaults } from './section-faults.ts';

export { PolicyError };

export interface Example extends Position {
  expect: 'match' | 'pass';
  call: ExampleCall;
  /** The calls that the session has made before it. */
  earlier?: EarlierCall[];
}

/** A rule with its examples, which may be none. */
interface RuleExamples {
  rule: CompiledRule;
  /** Where the examples are written: a file of the policy, or a pack's. */
  file: string;
  examples: Example[];
}

export interface Compiled {
  policy: CompiledPolicy;
  examples: RuleExamples[];
  tests: PolicyTest[];
}

type Locate = Located<unknown>['locate'];

function callsOf(sequence: readonly (string | EarlierCall)[]): Pick<Example, 'call' | 'earlier'> {
  const earlier = sequence.map((call) => (typeof call === 'string' ? { command: call } : call));
  const { times = 1, ...call }: EarlierCall = earlier.pop() ?? {};
  if (times > 1) earlier.push({ ...call, times: times - 1 });
  return earlier.length > 0 ? { call, earlier } : { call };
}

function compileRule({ examples, ...rule }: Rule, file: string, locate: Locate): RuleExamples {
  const located = (['match', 'pass'] as const).flatMap((expect) =>
    (examples?.[expect] ?? []).map((example, index) => ({
      expect,
      ...callsOf(listed(example)),
      ...locate(['examples', expect, index]),
    })),
  );
  return { rule, file, examples: located };
}

/** What the packs need to know of the agents. An item such as `- <tokenFiles>` in a pack stands for that list. */
export type AgentLists = Record<'settingsFiles' | 'tokenFiles' | 'startsWithoutHooks', readonly unknown[]>;

/** By the pack's text, with the agents' lists filled in. */
const loadedPacks = new Map<string, RuleExamples[]>();

function loadPack(name: PackName, agents: AgentLists): RuleExamples[] {
  const text = packSources[name].replace(/^( +- )<(\w+)>$/gm, (_, dash: string, list: keyof AgentLists) =>
    agents[list].map((item) => dash + JSON.stringify(item)).join('\n'),
  );
  const loaded = loadedPacks.get(text);
  if (loaded) return loaded;
  const file = `packs/${name}.yaml`;
  const { value, locate } = readDocument(Pack, text, file);
  const rules = value.rules.map((rule, index) =>
    compileRule({ ...rule, id: `${name}/${rule.id}` }, file, (path) => locate(['rules', index, ...path])),
  );
  loadedPacks.set(text, rules);
  return rules;
}

function expandPacks(
  { packs, pack_rules: changes = {} }: Section,
  at: KeyPath,
  faults: Fault[],
  agents: AgentLists,
  isLenient: boolean,
): RuleExamples[] {
  const entries = [...new Set(packs)].flatMap((pack) => loadPack(pack, agents));
  const ids = entries.map(({ rule }) => rule.id);
  for (const id of Object.keys(changes).filter((changed) => !ids.includes(changed))) {
    const [pack = ''] = id.split('/');
    const isUnlisted = Object.hasOwn(packSources, pack) && !packs?.includes(pack as PackName);
    const message = isUnlisted
      ? `${quoted(id)} belongs to a pack that is not in the "packs" beside it.${at.length > 0 ? ' A team can only tighten.' : ''}`
      : unknownName('pack rule', id, ids);
    faults.push({ path: [...at, 'pack_rules', id], message });
  }
  return entries.flatMap((entry) => {
    const { enabled = true, ...settings } = changes[entry.rule.id] ?? {};
    // The mark means nothing without `lenient`, and older devices do not know it.
    const { undoable, ...rule } = { ...entry.rule, ...settings } as CompiledRule;
    return enabled ? [{ ...entry, rule: undoable && isLenient ? { ...rule, undoable } : rule }] : [];
  });
}

const rulesOf = (entries: RuleExamples[]): CompiledRule[] => entries.map(({ rule }) => rule);

/** What can never match or take effect in a section's rules and ops. */
function* deadInSection({ rules = [], ops }: Section, at: KeyPath, budget: Budget): Generator<Fault> {
  for (const [index, { match }] of rules.entries()) yield* deadMatches(match, [...at, 'rules', index, 'match'], budget);
  for (const key of CALL_SETTINGS) {
    if (ops.completion) yield* deadMatches(ops.completion[key], [...at, 'ops', 'completion', key], budget);
  }
}

/** For a file that is in force as it stands: what can never match is listed, and does not take its other rules away. */
export function compileLeniently(
  text: string,
  file: string,
  readCarried: ReadCarried,
  readIncluded: ReadIncluded,
  agents: AgentLists,
): Compiled & { dead: Problem[] } {
  const { value: written, locate } = readWholePolicy(text, file, readIncluded);
  const faults: Fault[] = [];
  const dead: Fault[] = [];
  const budget = comparisonBudget();
  const files: Record<string, string> = {};
  const isLenient = [written, ...Object.values(written.teams ?? {})].some(({ ops }) => ops?.undo?.lenient);

  function carry(argv: readonly string[] | undefined, path: KeyPath): void {
    for (const [index, word] of (argv ?? []).entries()) {
      try {
        if (isCarried(word, index)) files[word] = readCarried(word, index === 0);
      } catch (error) {
        faults.push({ path: [...path, index], message: messageOf(error) });
      }
    }
  }

  function compileSection(section: Section, at: KeyPath, taken: Map<string, Position>): RuleExamples[] {
    const own = (section.rules ?? []).map((rule, index) => {
      const path = [...at, 'rules', index];
      const [first, here] = [taken.get(rule.id), locate([...path, 'id'])];
      if (first)
        faults.push({
          path: [...path, 'id'],
          message: `The id ${quoted(rule.id)} is also used ${placeOf(first, here)}.`,
        });
      else taken.set(rule.id, here);
      faults.push(...matchFaults(rule.match, [...path, 'match']));
      carry(rule.script, [...path, 'script']);
      if (rule.timeout && !rule.script)
        faults.push({ path: [...path, 'timeout'], message: '"timeout" limits a "script", and this rule has none.' });
      return compileRule(rule, here.file, (inner) => locate([...path, ...inner]));
    });
    for (const hook of NOTIFY_HOOKS) {
      for (const [index, { run }] of (section.ops?.notify?.[hook] ?? []).entries())
        carry(run, [...at, 'ops', 'notify', hook, index, 'run']);
    }
    dead.push(...deadInSection(section, at, budget));
    faults.push(...opFaults(section.ops, [...at, 'ops']));
    return [...expandPacks(section, at, faults, agents, isLenient), ...own];
  }

  const sharedIds = new Map<string, Position>();
  const shared = compileSection(written, [], sharedIds);
  const isShared = ({ rule }: RuleExamples): boolean =>
    shared.some((other) => other.rule.id === rule.id && isDeepStrictEqual(other.rule, rule));
  const teams = Object.entries(written.teams ?? {}).map(([name, section]) => {
    const entries = compileSection(section, ['teams', name], new Map(sharedIds)).filter((entry) => !isShared(entry));
    const first = spellingAmong(Object.keys(written.teams ?? {}), name);
    if (first !== name) {
      const message = `${quoted(name)} and ${quoted(first)} are one team, since names ignore letter case. Merge them.`;
      faults.push({ path: ['teams', name], message });
    }
    faults.push(...teamOpFaults(written.ops, section.ops, ['teams', name, 'ops']));
    const shipped = rulesOf((section.packs ?? []).flatMap((pack) => loadPack(pack, agents)));
    dead.push(...teamPackFaults(section, shipped, rulesOf(shared), ['teams', name]));
    const leads = Object.keys(section.leads ?? {}).length > 0 && { leads: section.leads };
    const mail = section.ops.mail ?? written.ops.mail;
    if (leads && (!mail || mail.enabled === false)) {
      const message = 'No agent would be shown mail from these leads. Add "mail: {}" under "ops".';
      dead.push({ path: ['teams', name, 'leads'], message });
    }
    return { name, entries, ops: section.ops, leads };
  });
  const named = teamsNamedBy({
    rules: rulesOf(shared),
    teams: Object.fromEntries(teams.map(({ name, entries, ops }) => [name, { rules: rulesOf(entries), ops }])),
  });
  const tests = (written.tests ?? []).flatMap(({ team = [], ...calls }, at) => {
    for (const [index, name] of team.entries()) {
      if (!named.some((one) => isSameTeam(one, name)))
        faults.push({ path: ['tests', at, 'team', index], message: unknownName('team', name, named) });
    }
    return VERDICTS.flatMap((expect) =>
      (calls[expect] ?? []).map((example, index) => ({
        teams: team,
        expect,
        ...callsOf(listed(example)),
        ...locate(['tests', at, expect, index]),
      })),
    );
  });
  faults.push(...secretPatternFaults(written.privacy?.redact));
  for (const message of deadPatterns(written.scope?.repos ?? [], ADVICE.repo))
    dead.push({ path: ['scope', 'repos'], message });
  for (const message of deadPatterns(written.run?.remove_env ?? [], ADVICE.variable))
    dead.push({ path: ['run', 'remove_env'], message });
  const located = ({ path, message }: Fault): Problem => ({ ...locate(path), message });
  if (faults.length > 0) throw new PolicyError(faults.map(located));

  const { version, mode, on_error = 'deny', executor = 'enforce', contact, scope, privacy, run, ops } = written;
  return {
    policy: {
      version,
      mode,
      on_error,
      executor,
      ...(contact && { contact }),
      ...(scope && { scope }),
      ...(privacy && { privacy }),
      ...(run && { run }),
      ...(written.tools && Object.keys(written.tools).length > 0 && { tools: written.tools }),
      ...(Object.keys(files).length > 0 && { files }),
      rules: rulesOf(shared),
      ops,
      teams: Object.fromEntries(
        teams.map((team) => [team.name, { rules: rulesOf(team.entries), ops: team.ops, ...team.leads }]),
      ),
    },
    examples: [...shared, ...teams.flatMap(({ entries }) => entries)],
    tests,
    dead: dead.map(located),
  };
}
