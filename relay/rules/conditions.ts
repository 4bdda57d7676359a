import { appliesTo, listed, type Match, type Paths, pathConditionsOf, type SubjectKind } from '../../schema/match.ts';
import { lazy } from '../base/lazy.ts';
import { createRegex } from '../base/regex.ts';
import { display } from '../base/unknown.ts';
import type { ToolCall } from '../effects/call.ts';
import { namesOf } from '../effects/call.ts';
import type { Step } from '../effects/step.ts';
import { createNameMatcher } from './name-matcher.ts';
import { createPathMatcher, type Target } from './path-matcher.ts';
import type { Actor, Subject } from './rule-set.ts';
import { createRunMatcher } from './run-matcher.ts';

/** One step of a subject. A prompt has one empty step. */
export interface Scene {
  subject: Subject;
  step: Step;
  targets: readonly Target[];
  /** What the conditions that hold have found, such as "deletes /etc". */
  findings: string[];
}

export type MatchTest = (scene: Scene) => boolean;

export const ACCESSES = { read: ['read'], write: ['write', 'delete'], delete: ['delete'] } as const;
export type PathKey = keyof typeof ACCESSES;

function found(scene: Scene, finding: string): true {
  scene.findings.push(display(finding));
  return true;
}

function regexTest(patterns: string | readonly string[]): (text: string) => boolean {
  const regexes = listed(patterns).map(createRegex);
  return (text) => regexes.some((regex) => regex.test(text));
}

function pathTest(key: PathKey, paths: Paths): MatchTest {
  const { path, recursive, kind } = pathConditionsOf(paths);
  const matcher = createPathMatcher(listed(path));
  const accesses: readonly string[] = ACCESSES[key];
  const kinds = listed(kind);
  return (scene) =>
    scene.targets.some((target) => {
      const { effect } = target;
      return (
        accesses.includes(effect.access) &&
        (recursive === undefined || recursive === effect.recursive) &&
        (kinds.length === 0 || kinds.includes(effect.kind)) &&
        matcher.touchesTarget(target, scene.subject.world) &&
        found(scene, `${effect.kind === 'move' ? 'move' : effect.access}s ${effect.real}`)
      );
    });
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

function inputTest([field, patterns]: [string, string | string[]]): MatchTest {
  const matches = regexTest(patterns);
  // The input is the same for each of a call's steps, and may be large.
  const answers = new WeakMap<Subject, boolean>();
  return (scene) => {
    const { subject } = scene;
    if (!('call' in subject)) return false;
    if (!answers.has(subject)) answers.set(subject, valuesAt(subject.call.input, field).some(matches));
    return answers.get(subject) === true && found(scene, field === '*' ? 'its input matches' : `its ${field} matches`);
  };
}

/** An agent type that is named like a role gives no claim to the role. */
function namesOfActor({ id, type }: Actor): string[] {
  const role = id ? 'subagent' : 'lead';
  return type && !['lead', 'subagent'].includes(type.toLowerCase()) ? [role, type] : [role];
}

function actorTest(globs: readonly string[]): MatchTest {
  const exclusions = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const isIncluded = createNameMatcher(globs, { ignoreCase: true });
  const isExcluded = createNameMatcher(exclusions, { ignoreCase: true });
  return ({ subject }) => {
    const names = namesOfActor(subject.actor);
    return names.some(isIncluded) && !names.some(isExcluded);
  };
}

function repositoryTest(field: 'name' | 'branch', globs: readonly string[]): MatchTest {
  const matches = createNameMatcher(globs, { ignoreCase: field === 'name' });
  return ({ subject, step }) =>
    matches(step.cwd.startsWith('/') ? subject.world.repository(step.cwd)?.[field] : undefined);
}

/** The tests of a match's own keys, the cheap ones first. */
function* ownTests(match: Match): Generator<MatchTest> {
  if (match.tool) {
    const matches = createNameMatcher(listed(match.tool), { ignoreCase: true });
    yield ({ subject }) => 'call' in subject && namesOf(subject.call).some((name) => matches(name));
  }
  if (match.run) {
    const matches = createRunMatcher(listed(match.run));
    yield ({ subject, step: { run } }) =>
      run !== undefined && !run.asksForHelp && matches(run, subject.world.caseInsensitive);
  }
  if (match.unknown) {
    const causes = listed(match.unknown);
    yield ({ step }) => step.opaque !== undefined && causes.includes(step.opaque);
  }
  if (match.actor) yield actorTest(listed(match.actor));
  if (match.fetch) {
    const matches = createNameMatcher(listed(match.fetch), { ignoreCase: true });
    yield (scene) =>
      scene.step.hosts.some((host) => matches(host.replace(/\.$/, '')) && found(scene, `contacts ${host}`));
  }
  for (const key of ['read', 'write', 'delete'] as const) if (match[key]) yield pathTest(key, match[key]);
  if (match.repo) yield repositoryTest('name', listed(match.repo));
  if (match.branch) yield repositoryTest('branch', listed(match.branch));
}

function* regexTests(match: Match): Generator<MatchTest> {
  if (match.input) yield* Object.entries(match.input).map(inputTest);
  if (match.content) {
    const matches = regexTest(match.content);
    yield (scene) =>
      (scene.step.content.some(matches) || (scene.step.run?.args.some(matches) ?? false)) &&
      found(scene, 'its content matches');
  }
  if (match.prompt) {
    const matches = regexTest(match.prompt);
    yield ({ subject }) => 'prompt' in subject && matches(subject.prompt);
  }
}

/** The match must apply to that kind of subject. Its alternatives that do not are left out. */
export function createMatchTest(match: Match, kind: SubjectKind): MatchTest {
  const testsOf = (parts: Match | Match[] | undefined): MatchTest[] =>
    listed(parts)
      .filter((part) => appliesTo(part, kind))
      .map((part) => lazy(() => createMatchTest(part, kind)))
      .map((test) => (scene) => test()(scene));
  const [any, not] = [testsOf(match.any), testsOf(match.not)];
  const tests = [...ownTests(match), ...testsOf(match.all)];
  if (any.length > 0) tests.push((scene) => any.some((test) => test(scene)));
  if (not.length > 0) tests.push((scene) => !not.some((test) => test(scene)));
  tests.push(...regexTests(match));
  return (scene) => {
    const before = scene.findings.length;
    if (tests.every((test) => test(scene))) return true;
    if (scene.findings.length > before) scene.findings.length = before;
    return false;
  };
}
