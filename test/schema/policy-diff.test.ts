import { expect, test } from 'vitest';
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
