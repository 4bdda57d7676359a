import { expect, test } from 'vitest';
import { diffLines } from '../../relay/cli/diff-lines.ts';
import { diffPolicies } from '../../schema/policy-diff.ts';
import { policy } from './release-fixture.ts';

const rule = (id, fields = {}) => ({
  id,
  action: 'deny',
  reason: 'No.',
  match: { tool: 'Bash', actor: 'lead' },
  ...fields,
});
const outline = (changes) => changes.map(({ change, kind, team, name }) => `${change} ${kind} ${team ?? '*'}/${name}`);

test('the order of rules and of keys is no change', () => {
  const reordered = rule('a', { match: { actor: 'lead', tool: 'Bash' }, instead: undefined });
  expect(
    diffPolicies({ ...policy, rules: [rule('a'), rule('b')] }, { ...policy, rules: [rule('b'), reordered] }),
  ).toEqual([]);
});

test('settings, rules, ops and teams are each compared by name', () => {
  const before = {
    ...policy,
    contact: '#help',
    rules: [rule('kept'), rule('softened'), rule('dropped')],
    ops: { exit_hold: { max_holds: 2 } },
    teams: { gone: { rules: [rule('kept')], ops: {} } },
  };
  const after = {
    ...policy,
    mode: 'observe',
    rules: [rule('kept'), rule('softened', { action: 'warn' }), rule('new')],
    ops: { exit_hold: { max_holds: 3 }, journal: {} },
    teams: { constructor: { rules: [rule('kept')], ops: {} } },
  };
  const changes = diffPolicies(before, after);
  expect(outline(changes)).toEqual([
    'changed setting */mode',
    'removed setting */contact',
    'changed rule */softened',
    'added rule */new',
    'removed rule */dropped',
    'changed op */exit_hold',
    'added op */journal',
    'added rule constructor/kept',
    'removed rule gone/kept',
  ]);
  expect(changes[2].fields).toEqual([{ field: 'action', before: 'deny', after: 'warn' }]);
});

test('beside no policy, everything is added', () => {
  const changes = diffPolicies(undefined, { ...policy, rules: [rule('a')] });
  expect(outline(changes)).toEqual(
    ['mode', 'on_error', 'executor'].map((name) => `added setting */${name}`).concat('added rule */a'),
  );
});

test.for([
  [undefined, {}, 'It starts to block.'],
  [{ mode: 'observe' }, {}, 'It starts to block.'],
  [{ action: 'warn' }, {}, 'It stops warning, and starts to block.'],
  [{}, { mode: 'observe' }, 'It stops blocking, and only logs.'],
  [{}, undefined, 'It stops blocking.'],
  [{}, { match: { tool: 'Edit' } }, 'It blocks other calls than before.'],
  [{}, { reason: 'Never.' }, undefined],
  [undefined, { mode: 'observe' }, undefined],
])('a rule that goes from %j to %j is described as: %s', ([was, is, effect]) => {
  const [before, after] = [was, is].map((fields) => ({ ...policy, rules: fields ? [rule('a', fields)] : [] }));
  expect(diffPolicies(before, after).map((change) => change.effect)).toEqual([effect]);
});

test('a change of mode names the rules that start to block', () => {
  const rules = [rule('a'), rule('b'), rule('c', { action: 'ask' }), rule('d', { mode: 'observe' })];
  expect(diffLines(diffPolicies({ ...policy, mode: 'observe', rules }, { ...policy, rules }))).toEqual([
    '~ mode: observe -> enforce',
    '    2 rules start to block: a, b. 1 rule starts to ask first: c.',
  ]);
});

test('a script is compared line by line', () => {
  const before = { ...policy, files: { './a.sh': 'one\ntwo\nthree\nfour\n', './same.sh': 'x' } };
  const after = { ...policy, files: { './a.sh': 'one\n2\nthree\nfour\nfive\n', './same.sh': 'x', './b.sh': 'new' } };
  expect(diffLines(diffPolicies(before, after))).toEqual([
    ...['~ script ./a.sh', '    - 2: two', '    + 2: 2', '    + 5: five'],
    ...['+ script ./b.sh', '    + 1: new'],
  ]);
});

test("the letter case of a team's name is no change", () => {
  const section = { rules: [rule('a')], ops: {} };
  expect(diffPolicies({ ...policy, teams: { Web: section } }, { ...policy, teams: { web: section } })).toEqual([]);
});
