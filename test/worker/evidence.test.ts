import { expect, test } from 'vitest';
import { weigh, witnessesNeeded } from '../../worker/evidence.ts';
import { seeded } from '../support/seeded.ts';
import { times } from './client.ts';
import { AT_WORK, drawHour, drawPerson, HABITS } from './people.ts';

const devices = (size, refused = 0, calls = 200, errors = 0) => times(size, () => ({ calls, refused, errors }));
const verdict = (stable, candidate, tolerance = 1) => weigh({ stable, candidate }, tolerance).verdict;

test.for([0, 1, 9, 500])('one device, however loud, neither halts nor holds a cohort with %i others', (others) => {
  const loud = { calls: 2 ** 53, refused: 2 ** 52, errors: 2 ** 52 };
  for (const stable of [0, 5, 500]) expect(verdict(devices(stable), [loud, ...devices(others)])).toBe('fine');
});

test('with nothing to compare with, no rate is worse', () => {
  expect(verdict([], devices(500, 10))).toBe('fine');
});

test('one loud device on stable hides nothing', () => {
  expect(verdict([...devices(1, 1e9, 1e9), ...devices(19)], devices(5, 10))).toBe('worse');
});

test('a few devices that stand out hold a rollout, and more halt it', () => {
  const verdicts = [2, 3, 4].map((out) => verdict(devices(500), [...devices(out, 10), ...devices(10 - out)]));
  expect(verdicts).toEqual(['fine', 'doubtful', 'worse']);
});

test('a policy that refuses everything halts, though people give up after three calls', () => {
  expect(verdict(devices(100), devices(3, 3, 3))).toBe('worse');
});

test('a rate is judged beside stable, and within the tolerance', () => {
  expect(verdict(devices(100, 20), devices(10, 21))).toBe('fine');
  expect(verdict(devices(100, 20), devices(10, 40))).toBe('worse');
  expect(verdict(devices(100, 20), devices(10, 40), 15)).toBe('fine');
  expect(verdict(devices(100, 40), devices(10, 0))).toBe('fine');
});

test('no tolerance of refusals excuses errors', () => {
  expect(verdict(devices(100), devices(10, 0, 200, 4), 100)).toBe('worse');
});

const RUNS = Number(process.env.HOLDGATE_RUNS ?? 20);
const [NPM_TEST, STASH, TERRAFORM] = Object.keys(HABITS);

/** The judgement alone, without a server, so that it can be repeated on many fleets. */
function outcome(random, sizes, refused) {
  const people = times(sizes.at(-1), () => drawPerson(random));
  const tallies = { stable: new Map(), candidate: new Map() };
  let stage = 0;
  for (let hour = 0; hour < 48; hour++) {
    for (const [rank, person] of people.entries()) {
      const variant = rank < sizes[stage] ? 'candidate' : 'stable';
      const tally = tallies[variant].get(person) ?? { calls: 0, refused: 0, errors: 0 };
      if (random() >= AT_WORK) continue;
      const more = drawHour(random, person, refused[variant]);
      tallies[variant].set(person, {
        ...tally,
        calls: tally.calls + more.calls,
        refused: tally.refused + more.refused,
      });
    }
    const [stable, candidate] = Object.values(tallies).map((all) => [...all.values()].slice(0, 500));
    const evidence = weigh({ stable, candidate }, 1);
    if (evidence.verdict === 'worse') return `halted in stage ${stage + 1}`;
    if (evidence.verdict === 'fine' && evidence.candidate.witnesses >= witnessesNeeded(sizes[stage])) stage++;
    if (stage === sizes.length) return 'complete';
  }
  return `held in stage ${stage + 1}`;
}

test.for([
  ['a rule against `npm test`', [10, 100, 500, 1000], [STASH], [STASH, NPM_TEST], /(halted|held) in stage [12]/, 1],
  ['a rule against a rare command', [10, 100, 500, 1000], [STASH], [STASH, TERRAFORM], /complete/, 0.95],
  ['the same refusals in another mode', [10, 30, 150, 300], [STASH, NPM_TEST], [STASH, NPM_TEST], /complete/, 0.95],
])('over many fleets: %s', ([name, sizes, stable, candidate, expected, share]) => {
  const { random } = seeded(12_345);
  const outcomes = times(RUNS, () => outcome(random, sizes, { stable, candidate }));
  if (process.env.HOLDGATE_RUNS)
    console.log(
      name,
      Object.entries(Object.groupBy(outcomes, String)).map(([key, all]) => `${key}: ${all.length}`),
    );
  expect(outcomes.filter((one) => expected.test(one)).length / RUNS).toBeGreaterThanOrEqual(share);
});
