import { expect, test } from 'vitest';
import { weigh } from '../../worker/evidence.ts';
import { times } from './client.ts';

const devices = (size, refused = 0, calls = 200, errors = 0) => times(size, () => ({ calls, refused, errors }));
const verdict = (stable, candidate, tolerance = 1) => weigh({ stable, candidate }, tolerance).verdict;

test.for([0, 1, 9, 500])('one device, however loud, neither halts nor holds a cohort with %i others', (others) => {
  const loud = { calls: 2 ** 53, refused: 2 ** 52, errors: 2 ** 52 };
  for (const stable of [0, 5, 500]) expect(verdict(devices(stable), [loud, ...devices(others)])).toBe('fine');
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
