import { writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writeExceptions, writeOverrides } from '../../../relay/policy/exemption-files.ts';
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
  writeOverrides(ops.home, lifts, ops.clock.now);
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

/** The machine's uptime, in minutes, which the test moves. */
function useUptime(minutes) {
  const machine = { minutes };
  const spy = vi.spyOn(os, 'uptime').mockImplementation(() => 60 * machine.minutes);
  syncBuiltinESMExports();
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
  });
  return machine;
}

test('an override that ran out unseen is not revived by setting the clock back', async () => {
  const [up, { ops, lifts, verdict }] = [useUptime(500), setUp()];
  writeOverrides(ops.home, lifts, ops.clock.now);
  up.minutes += 31;
  ops.clock.now += MINUTE;
  expect(await verdict('soft')).toBe('deny');
  up.minutes = 1;
  expect(await verdict('soft')).toBe('deny');
});

test('an override keeps the time that it has left through a restart with the clock set back', async () => {
  const [up, { ops, lifts, verdict }] = [useUptime(500), setUp()];
  writeOverrides(ops.home, lifts, ops.clock.now);
  ops.clock.now -= 120 * MINUTE;
  for (const [minutes, expected] of [
    [520, 'none'],
    [1, 'none'],
    [10, 'none'],
    [12, 'deny'],
  ]) {
    up.minutes = minutes;
    expect(await verdict('soft'), `${minutes}`).toBe(expected);
  }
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
