import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { writeExceptions, writeOverrides } from '../../../relay/policy/lift-files.ts';
import { timestamp } from '../../../schema/common.ts';
import { useOps } from '../../support/ops.ts';

const MINUTE = 60_000;
const rule = (id, exceptions?) => ({ id, action: 'deny', reason: 'No.', match: { run: id }, exceptions });

function setUp() {
  const rules = [rule('soft', { max: '30m', by: 'user' }), rule('firm', { max: '30m', by: 'approver' }), rule('hard')];
  const ops = useOps({}, { policy: { rules } });
  const { now } = ops.clock;
  const lifts = rules.map(({ id }) => ({
    id,
    rule: id,
    from: timestamp(now),
    expires_at: timestamp(now + 600 * MINUTE),
  }));
  const verdict = async (command) => (await ops.before('Bash', { command })).verdict;
  return { ops, lifts, verdict };
}

test('an override lifts only a rule that says `by: user`, and only for as long as that allows', async () => {
  const { ops, lifts, verdict } = setUp();
  writeOverrides(ops.home, lifts);
  expect(await Promise.all(['soft', 'firm', 'hard', 'soft && hard'].map(verdict))).toEqual([
    'none',
    'deny',
    'deny',
    'deny',
  ]);
  ops.clock.now += 29 * MINUTE;
  expect(await verdict('soft')).toBe('none');
  ops.clock.now += MINUTE;
  expect(await verdict('soft')).toBe('deny');
  ops.clock.now -= 31 * MINUTE;
  expect(await verdict('soft')).toBe('deny');
});

test("a fleet's grant lifts no rule of the user's own policy", async () => {
  const { ops, lifts, verdict } = setUp();
  const granted = { state: 'granted', decided_at: lifts[0].from, decided_by: 'approver', note: null };
  writeExceptions(
    ops.home,
    lifts.map((lift) => ({ ...lift, ...granted })),
  );
  expect([await verdict('soft'), await verdict('firm')]).toEqual(['deny', 'deny']);
  expect((await ops.before('Bash', { command: 'firm' })).reason).not.toContain('exception request');
});

test('a damaged file of overrides lifts nothing and breaks nothing', async () => {
  const { ops, verdict } = setUp();
  writeFileSync(ops.home.overrides, '{"format":1,"items":[');
  expect((await ops.before('Bash', { command: 'soft' })).reason).toContain('holdgate override soft --reason');
  expect(await verdict('ls')).toBe('none');
});
