// What a rule objects to in a call: which hosts, paths or commands. A narrow exception covers these and nothing else.
// They are found by judging variants of each step, so they are right for any combination of match keys.
import { MAX_TARGET_LENGTH, MAX_TARGETS } from '../../schema/exception.ts';
import { partsOf } from '../../schema/match.ts';
import type { CompiledRule } from '../../schema/policy.ts';
import { sha256 } from '../base/hash.ts';
import { commandLine } from '../base/shell-quote.ts';
import { printable, truncate } from '../base/text.ts';
import { isKnown } from '../base/unknown.ts';
import type { PathEffect, Step } from '../effects/step.ts';
import { commandEvidence, redactorFor } from './evidence.ts';
import { movedSteps } from './memory-tests.ts';
import { createRuleSet, type RuleSet, type Subject } from './rule-set.ts';

type Call = Extract<Subject, { call: unknown }>;

export interface HitTarget {
  kind: 'host' | PathEffect['access'] | 'command' | 'tool' | 'call';
  /** For people: redacted, and perhaps shortened. */
  text: string;
  /** Of all that sets it apart from another. It never leaves the device, since it could be guessed back. */
  digest: string;
}

/** A target, and then the wider ones that take it in. An exception for any of them covers it. */
export type Need = [HitTarget, ...HitTarget[]];

/** A call with more hosts and paths than this in its offending steps is not taken apart. */
const MAX_VARIANTS = 2000;

/** A rule with only these keys judges every call of a tool alike. */
const BLIND_TO_INPUT = new Set('tool actor agent permission_mode repo branch after state any all not'.split(' '));

const probes = new WeakMap<CompiledRule, RuleSet>();

/** Judges the call with some steps replaced, and returns every step that the rule matches. */
function matchedSteps(rule: CompiledRule, subject: Call, replaced: ReadonlyMap<Step, Step[]>): Set<Step> {
  const { id, action, reason, match } = rule;
  // The hit of an undoable rule lists all of its steps.
  const probe = probes.get(rule) ?? createRuleSet([{ id, action, reason, match, undoable: true }]);
  probes.set(rule, probe);
  const variants = subject.steps.map((step) => replaced.get(step) ?? [step]);
  const places = variants.flatMap((some, place) => some.map(() => place));
  const memory = subject.memory && { memory: movedSteps(subject.memory, (index) => places[index] ?? index) };
  const [hit] = probe.match({ ...subject, ...memory, steps: variants.flat() });
  if (hit?.error !== undefined) throw hit.error;
  return new Set(hit?.steps);
}

/** For each step, the hosts or paths that match the rule by themselves, provided that it passes without them. */
function offenders<Field extends 'hosts' | 'paths'>(
  field: Field,
  steps: readonly Step[],
  rule: CompiledRule,
  subject: Call,
): Map<Step, Step[Field][number][]> {
  const valuesOf = (step: Step): readonly Step[Field][number][] => step[field];
  const alone = (step: Step, value: unknown): Step => {
    const { text, via, cwd, branches, hosts, paths } = step;
    return { text, via, cwd, branches, hosts, paths, run: undefined, content: [], opaque: undefined, [field]: [value] };
  };
  const singles = new Map(steps.map((step) => [step, valuesOf(step).map((value) => alone(step, value))]));
  const matched = matchedSteps(rule, subject, singles);
  const offends = (step: Step, index: number): boolean => matched.has(singles.get(step)?.[index] as Step);
  const rests = new Map(
    steps.map((step) => [step, [{ ...step, [field]: valuesOf(step).filter((_, index) => !offends(step, index)) }]]),
  );
  const still = matchedSteps(rule, subject, rests);
  const explained = steps.filter((step) => !rests.get(step)?.some((rest) => still.has(rest)));
  return new Map(explained.map((step) => [step, valuesOf(step).filter((_, index) => offends(step, index))]));
}

/** Undefined when the call holds something that cannot be known, so that no exception could be limited to it. */
export function needsOf(rule: CompiledRule, subject: Subject): Need[] | undefined {
  if (!('call' in subject)) return undefined;
  const { call, world, steps: allSteps } = subject;
  const parts = partsOf(rule.match);
  const hideSecrets = redactorFor(subject.steps);
  const target = (kind: HitTarget['kind'], text: string, identity: unknown): HitTarget => ({
    kind,
    text: truncate(printable(hideSecrets(text)).replace(/[\n\t]/g, ' '), MAX_TARGET_LENGTH),
    digest: sha256(JSON.stringify([kind, identity])),
  });

  function pathNeed({ access, real, recursive }: PathEffect): Need {
    const tree = (folder: string): HitTarget => target(access, `${folder} and all beneath it`, [folder, true]);
    const need: Need = recursive ? [tree(real)] : [target(access, real, [real, false]), tree(real)];
    const names = real.split('/');
    for (let depth = names.length - 1; depth > 0; depth--) need.push(tree(names.slice(0, depth).join('/') || '/'));
    return need;
  }

  function toolNeed(): Need {
    const namesOnly = parts.flatMap(Object.keys).every((key) => BLIND_TO_INPUT.has(key));
    const hasEffects = allSteps.some(({ hosts, paths }) => hosts.length + paths.length > 0);
    return namesOnly && !hasEffects
      ? [target('tool', call.tool, call.tool)]
      : [target('call', `${call.tool}, with the input that was refused`, [call.tool, call.input])];
  }

  function commandNeed(step: Step): Need | undefined {
    const { run, cwd, hosts, paths, content, sql, opaque } = step;
    if (!run) return toolNeed();
    const [words, env] = [[run.program, ...run.args], [...run.env]];
    // Code that another program supplies is told apart by that program's command.
    const runsUnknownCode = opaque !== undefined && opaque !== 'file' && run.codeFrom.length === 0;
    if (runsUnknownCode || ![...words, ...env.flat(), cwd].every(isKnown)) return undefined;
    const sources = [...run.stdinFrom, ...run.codeFrom];
    const feeders = allSteps.flatMap((other) => (other.run && sources.includes(other.run.program) ? other.run : []));
    if (!feeders.every(({ args }) => args.every(isKnown))) return undefined;
    const fed = feeders.map(({ program, args }) => commandLine([program, ...args]));
    const line = [...env.map(([name, value]) => `${name}=${commandLine([value])}`), commandLine(words)].join(' ');
    // The text that a rule on content matched may be a secret.
    const shown = parts.some((part) => part.content)
      ? `${run.program} …`
      : commandEvidence([...fed, line].join(' | '), hideSecrets);
    const branch = step.branches ?? world.repository(cwd)?.branch;
    const touched = paths.map(({ access, real }) => [access, real]);
    return [target('command', `${shown} (in ${cwd})`, [line, fed, cwd, branch, hosts, touched, content, sql])];
  }

  const steps = [...matchedSteps(rule, subject, new Map())];
  const size = steps.reduce((sum, { hosts, paths }) => sum + 1 + hosts.length + paths.length, 0);
  if (size === 0 || size > MAX_VARIANTS) return undefined;
  const [byHost, byPath] = [offenders('hosts', steps, rule, subject), offenders('paths', steps, rule, subject)];
  const needs = new Map<string, Need>();
  for (const step of steps) {
    const hosts = (byHost.get(step) ?? []).map((host) => host.replace(/\.$/, ''));
    const paths = byPath.get(step) ?? [];
    const count = hosts.length + paths.length;
    const areNamed = hosts.every(isKnown) && paths.every(({ real, among }) => isKnown(real) && !among);
    const own =
      areNamed && count > 0 && count <= MAX_TARGETS
        ? [...hosts.map((host): Need => [target('host', host, host)]), ...paths.map(pathNeed)]
        : [commandNeed(step)];
    for (const need of own) {
      if (!need) return undefined;
      needs.set(need[0].digest, need);
    }
  }
  return [...needs.values()];
}
