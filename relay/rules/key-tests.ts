// The tests that match keys make of a step. match-keys.ts says which key uses which.
import {
  isAllowList,
  listed,
  type Match,
  type NamesOrOthers,
  type PathExemption,
  type Paths,
  pathConditionsOf,
} from '../../schema/match.ts';
import { createRegex } from '../base/regex.ts';
import { isKnown } from '../base/unknown.ts';
import { namesOf, type ToolCall } from '../effects/call.ts';
import type { PathEffect, Step } from '../effects/step.ts';
import type { World } from '../effects/world.ts';
import { approvedNames, approvedPaths, approvedTools, unknownCodeTest } from './allow-lists.ts';
import { createNameMatcher } from './name-matcher.ts';
import { createPathMatcher, type Target, targetOf } from './path-matcher.ts';
import type { Actor, Subject } from './rule-set.ts';
import { createRunMatcher } from './run-matcher.ts';

/** One step of a subject, as a rule sees it. A prompt has one empty step. */
export interface StepContext {
  subject: Subject;
  step: Step;
  /** The step's place in the call. */
  index: number;
  targets: readonly Target[];
  /** Why the keys that hold do so, such as "deletes /etc". */
  explanations: string[];
}

/** Text means that the key holds, and explains why to the user. */
export type KeyTest = (context: StepContext) => boolean | string;
export type Patterns = string | readonly string[];

export const ACCESSES = { read: ['read'], write: ['write', 'delete'], delete: ['delete'] } as const;
export type PathKey = keyof typeof ACCESSES;

function regexTest(patterns: Patterns): (text: string) => boolean {
  const regexes = listed(patterns).map(createRegex);
  return (text) => regexes.some((regex) => regex.test(text));
}

export function toolTest(globs: NamesOrOthers): KeyTest {
  if (isAllowList(globs)) {
    const isApproved = approvedTools(listed(globs.except));
    return ({ subject }) => 'call' in subject && !isApproved(subject.call);
  }
  const matches = createNameMatcher(listed(globs), { ignoreCase: true });
  return ({ subject }) => 'call' in subject && namesOf(subject.call).some((name) => matches(name));
}

export function runTest(runs: Match['run']): KeyTest {
  const matches = createRunMatcher(listed(runs));
  const runsUnknownCode = unknownCodeTest(listed(runs));
  return ({ subject, step }) =>
    (step.run !== undefined && !step.run.asksForHelp && matches(step.run, subject.world.caseInsensitive)) ||
    (runsUnknownCode(step) && 'runs code that cannot be known');
}

function namesTest(globs: NamesOrOthers): (name: string) => boolean {
  if (!isAllowList(globs)) return createNameMatcher(listed(globs), { ignoreCase: true });
  const isApproved = approvedNames(listed(globs.except));
  return (name) => !isApproved(name);
}

export function hostTest(globs: NamesOrOthers): KeyTest {
  const matches = namesTest(globs);
  return ({ step }) => {
    const host = step.hosts.find((each) => matches(each.replace(/\.$/, '')));
    return host !== undefined && `contacts ${host}`;
  };
}

function exemptionTest({ path, committed, shows }: PathExemption): (target: Target, world: World) => boolean {
  const matcher = path && createPathMatcher(listed(path));
  return ({ effect: { real, shows: shown, recursive } }, world) =>
    (!shows || listed(shows).some((each) => each === shown)) &&
    (!matcher || matcher.matches(real, world)) &&
    (!committed ||
      (!recursive &&
        isKnown(real) &&
        world.repository(real.slice(0, real.lastIndexOf('/')) || '/')?.isCommitted(real) === true));
}

export function pathTest(key: PathKey, paths: Paths): KeyTest {
  const { path, recursive, kind, loses, remote, unless, except } = pathConditionsOf(paths);
  const isApproved = except ? approvedPaths(listed(except)) : () => false;
  const matcher = createPathMatcher(listed(path));
  const accesses: readonly string[] = ACCESSES[key];
  const kinds = listed(kind);
  const exemptions = listed(unless).map(exemptionTest);
  const hasShape = (effect: PathEffect): boolean =>
    (recursive === undefined || recursive === effect.recursive) &&
    (kinds.length === 0 || kinds.includes(effect.kind)) &&
    (loses === undefined || loses === (effect.loses ?? false));
  return ({ subject, step, targets }) => {
    const candidates = remote ? (step.remotePaths ?? []).map((each) => targetOf(each, subject.world, [])) : targets;
    const isExempt = (target: Target): boolean =>
      isApproved(target.effect, subject.world) || exemptions.some((holds) => holds(target, subject.world));
    for (const target of candidates) {
      const effect =
        accesses.includes(target.effect.access) &&
        !isApproved(target.effect, subject.world) &&
        matcher.reached(target, subject.world, hasShape, isExempt);
      if (effect) return `${effect.kind === 'move' ? 'move' : effect.access}s ${effect.real}`;
    }
    return false;
  };
}

function childrenOf(value: unknown, key: string): unknown[] {
  if (typeof value !== 'object' || value === null) return [];
  if (key === '*') return Object.values(value);
  if (Object.hasOwn(value, key)) return [(value as Record<string, unknown>)[key]];
  return Array.isArray(value) ? value.flatMap((item) => (Array.isArray(item) ? [] : childrenOf(item, key))) : [];
}

/** Every plain value at or beneath a dotted field. A list stands for each of its items, and `*` for each key. */
function valuesAt(input: ToolCall['input'], field: string): string[] {
  const keys = Object.hasOwn(input, field) ? [field] : field.split('.');
  const values = keys.reduce<unknown[]>((reached, key) => reached.flatMap((value) => childrenOf(value, key)), [input]);
  // The loop reaches what it appends, so that deep input needs no recursion.
  for (const value of values) for (const inner of childrenOf(value, '*')) values.push(inner);
  return values.filter((value) => typeof value !== 'object' && value !== undefined).map(String);
}

export function inputTest(fields: Record<string, Patterns>): KeyTest {
  const tests = Object.entries(fields).map(([field, patterns]) => ({ field, matches: regexTest(patterns) }));
  const explanation = tests.map(({ field }) => `its ${field === '*' ? 'input' : field} matches`).join(', ');
  const holds = ({ input }: ToolCall): boolean =>
    tests.every(({ field, matches }) => valuesAt(input, field).some(matches));
  // The input is the same for each of a call's steps, and may be large.
  const answers = new WeakMap<Subject, boolean>();
  return ({ subject }) => {
    if (!answers.has(subject)) answers.set(subject, 'call' in subject && holds(subject.call));
    return answers.get(subject) === true && explanation;
  };
}

export function contentTest(patterns: Patterns): KeyTest {
  const matches = regexTest(patterns);
  return ({ step }) => (step.content.some(matches) || (step.run?.args.some(matches) ?? false)) && 'its content matches';
}

export function promptTest(patterns: Patterns): KeyTest {
  const matches = regexTest(patterns);
  return ({ subject }) => 'prompt' in subject && matches(subject.prompt);
}

/** A subagent whose type is called "lead" must not pass for the lead. */
function namesOfActor({ id, type }: Actor): string[] {
  const role = id ? 'subagent' : 'lead';
  return type && !['lead', 'subagent'].includes(type.toLowerCase()) ? [role, type] : [role];
}

export function actorTest(names: Patterns): KeyTest {
  const globs = listed(names);
  const exclusions = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const isIncluded = createNameMatcher(globs, { ignoreCase: true });
  const isExcluded = createNameMatcher(exclusions, { ignoreCase: true });
  return ({ subject }) => {
    const own = namesOfActor(subject.actor);
    return own.some(isIncluded) && !own.some(isExcluded);
  };
}

export function repositoryTest(field: 'name' | 'branch', globs: Patterns): KeyTest {
  const matches = createNameMatcher(listed(globs), { ignoreCase: field === 'name' });
  return ({ subject, step }) =>
    field === 'branch' && step.branches
      ? step.branches.some((branch) => matches(branch))
      : matches(step.cwd.startsWith('/') ? subject.world.repository(step.cwd)?.[field] : undefined);
}
