// Everything that the relay knows of each match key. A key in the schema without an entry here does not compile.

import { listed, type Match, type MatchKey, type Paths } from '../../schema/match.ts';
import { mayAddPackages } from '../effects/packages/commands.ts';
import { agentAdvice, agentTest, modeAdvice, permissionModeTest } from './agent-tests.ts';
import { ADVICE, deadPatterns } from './dead-patterns.ts';
import * as faults from './key-faults.ts';
import * as tests from './key-tests.ts';
import { afterTest, stateTest } from './memory-tests.ts';
import { packageAdvice, packageTest } from './package-test.ts';
import { hostIndex, type KeyIndex, pathIndex, runIndex, toolIndex } from './rule-index.ts';
import { scratchTest } from './scratch-repository.ts';
import { sqlTest } from './sql-test.ts';
import { viaTest } from './via-test.ts';

export type SubjectKind = 'call' | 'prompt';

interface KeyEntry<Value> {
  /** The feature level that brought the key. A release that uses the key has at least this level. */
  level: number;
  subject: SubjectKind | 'either';
  /** Makes the test of a step, which also gives the explanation that the user sees. */
  test(value: Value): tests.KeyTest;
  /** A slow test runs after the nested matches, so only when all else holds. */
  isSlow?: true;
  /** With null, a rule that has no other key is judged for every step. */
  index: KeyIndex<Value> | null;
  /** Mistakes that keep a policy from loading. */
  faults?(value: Value): Iterable<faults.KeyFault>;
  /** A message for each part of the value that is well formed, and yet can never match. */
  deadParts?(value: Value): Iterable<string>;
  /** Why the value cannot hold for the same step as another match. */
  clash?(value: Value, other: Match): string | undefined;
}

const neverBoth = (key: MatchKey, isClash: boolean): string | undefined =>
  isClash ? `No call has both of these as its "${key}". Put them in one list for either.` : undefined;

const pathEntry = (key: tests.PathKey): KeyEntry<Paths> => ({
  level: 1,
  subject: 'call',
  test: (paths) => tests.pathTest(key, paths),
  index: pathIndex(key),
  faults: (paths) => faults.pathFaults(key, paths),
  deadParts: (paths) => faults.deadInPaths(key, paths),
});

const repositoryEntry = (key: 'repo' | 'branch'): KeyEntry<tests.Patterns> => ({
  level: 1,
  subject: 'either',
  test: (globs) => tests.repositoryTest(key === 'repo' ? 'name' : key, globs),
  index: null,
  deadParts: (globs) => deadPatterns(globs, ADVICE[key]),
  clash: (globs, other) => neverBoth(key, faults.areDisjoint(listed(globs), listed(other[key]), key === 'repo')),
});

/** Keys are tested and explained in this order, so the cheap ones come first. */
export const MATCH_KEYS: { [Key in MatchKey]: KeyEntry<NonNullable<Match[Key]>> } = {
  tool: {
    level: 1,
    subject: 'call',
    test: tests.toolTest,
    index: toolIndex,
    faults: faults.nameFaults,
    deadParts: (globs) => faults.deadInNames(globs, ADVICE.tool),
    clash: (globs, other) => neverBoth('tool', faults.areOtherTools(globs, other.tool)),
  },
  run: {
    level: 1,
    subject: 'call',
    test: tests.runTest,
    index: runIndex,
    faults: faults.runFaults,
    deadParts: faults.deadInRuns,
    clash: faults.runClash,
  },
  unknown: {
    level: 1,
    subject: 'call',
    test: (causes) => (context) => listed(causes).some((cause) => cause === context.step.opaque),
    index: { ofRule: () => ['opaque'], ofStep: ({ step }, keys) => step.opaque && keys.add('opaque') },
  },
  sql: {
    level: 2,
    subject: 'call',
    test: sqlTest,
    index: { ofRule: () => ['sql'], ofStep: ({ step }, keys) => step.sql && keys.add('sql') },
  },
  actor: {
    level: 1,
    subject: 'either',
    test: tests.actorTest,
    index: null,
    deadParts: (globs) => deadPatterns(globs, ADVICE.actor),
    clash: (globs, other) => neverBoth('actor', String(globs) === 'lead' && String(other.actor) === 'subagent'),
  },
  agent: {
    level: 2,
    subject: 'either',
    test: agentTest,
    index: null,
    deadParts: (globs) => deadPatterns(globs, agentAdvice),
  },
  permission_mode: {
    level: 2,
    subject: 'either',
    test: permissionModeTest,
    index: null,
    deadParts: (globs) => deadPatterns(globs, modeAdvice),
  },
  fetch: {
    level: 1,
    subject: 'call',
    test: tests.hostTest,
    index: hostIndex,
    faults: faults.nameFaults,
    deadParts: (globs) => faults.deadInNames(globs, ADVICE.host),
  },
  read: pathEntry('read'),
  write: pathEntry('write'),
  delete: pathEntry('delete'),
  package: {
    level: 2,
    subject: 'call',
    test: packageTest,
    isSlow: true,
    index: { ofRule: () => ['package'], ofStep: ({ step }, keys) => mayAddPackages(step) && keys.add('package') },
    faults: faults.nameFaults,
    deadParts: (globs) => faults.deadInNames(globs, packageAdvice),
  },
  repo: repositoryEntry('repo'),
  branch: repositoryEntry('branch'),
  scratch: { level: 2, subject: 'call', test: scratchTest, isSlow: true, index: null },
  via: { level: 2, subject: 'call', test: viaTest, isSlow: true, index: null },
  input: { level: 1, subject: 'call', test: tests.inputTest, isSlow: true, index: null },
  content: { level: 1, subject: 'call', test: tests.contentTest, isSlow: true, index: null },
  prompt: { level: 1, subject: 'prompt', test: tests.promptTest, isSlow: true, index: null },
  after: { level: 2, subject: 'either', test: afterTest, isSlow: true, index: null },
  state: { level: 2, subject: 'either', test: stateTest, isSlow: true, index: null },
};

const KEYS = Object.keys(MATCH_KEYS) as MatchKey[];

/** The keys that a match has, in the table's order, without those of its nested matches. */
export const keysOf = (match: Match): { key: MatchKey; entry: KeyEntry<unknown>; value: unknown }[] =>
  KEYS.filter((key) => match[key] !== undefined).map((key) => ({ key, entry: MATCH_KEYS[key], value: match[key] }));
