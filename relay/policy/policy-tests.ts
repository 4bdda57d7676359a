// A policy's `tests`: the verdict that all of its rules together give a call, on a device of certain teams.
import { type CompiledPolicy, type EarlierCall, type ExampleCall, VERDICTS } from '../../schema/policy.ts';
import { describeTeams } from '../../schema/team.ts';
import { messageOf } from '../base/errors.ts';
import { ImaginedSession } from '../engine/rule-memory.ts';
import { actionOf } from '../rules/committed-steps.ts';
import { createRuleSet, type Hit } from '../rules/rule-set.ts';
import { forTeam } from './fleet-policy.ts';
import type { Position } from './problems.ts';

export interface PolicyTest extends Position {
  teams: string[];
  expect: (typeof VERDICTS)[number];
  call: ExampleCall;
  earlier?: EarlierCall[];
}

/** Plays a test's calls in a session, and gives the hits of the last. */
type Play = (test: PolicyTest, session: ImaginedSession) => Hit[];

const PAST_TENSE = { deny: 'denied', ask: 'asked about', warn: 'warned of' };

/** The policy's own `mode` is left out, so that its tests hold while it is being tried in observe mode. */
function faultAmong(hits: readonly Hit[], expected: PolicyTest['expect']): string | undefined {
  const failed = hits.find(({ error }) => error !== undefined);
  if (failed) throw failed.error;
  const enforced = hits.filter(({ rule }) => rule.mode !== 'observe');
  const verdict = VERDICTS.find((action) => enforced.some((hit) => actionOf(hit) === action)) ?? 'pass';
  if (verdict === expected) return undefined;
  const rules = enforced.filter((hit) => actionOf(hit) === verdict).map(({ rule }) => rule.id);
  const outcome = verdict === 'pass' ? 'passes' : `is ${PAST_TENSE[verdict]} by ${rules.join(', ')}`;
  return `should ${expected === 'pass' ? 'pass' : `be ${PAST_TENSE[expected]}`}, but ${outcome}`;
}

/** Each test that fails, with its cause. */
export function* failingTests(
  policy: CompiledPolicy,
  tests: readonly PolicyTest[],
  play: Play,
): Generator<[PolicyTest, string]> {
  for (const group of Map.groupBy(tests, ({ teams }) => describeTeams(teams)).values()) {
    const own = forTeam(policy, group[0]?.teams);
    const rules = createRuleSet(own.rules);
    for (const test of group) {
      try {
        const fault = faultAmong(play(test, new ImaginedSession(own, rules)), test.expect);
        if (fault) yield [test, fault];
      } catch (error) {
        yield [test, `cannot be judged: ${messageOf(error)}`];
      }
    }
  }
}
