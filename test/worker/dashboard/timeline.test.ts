import { expect, test } from 'vitest';
import { timestamp } from '../../../schema/common.ts';
import { DAY_MS, HOUR_MS } from '../../../schema/time.ts';
import { records } from '../../../worker/store/tables.ts';
import { signedIn } from '../../support/visitor.ts';
import { batchOf, send, toolCall } from '../activity-batches.ts';
import { activityFleet } from '../activity-fleet.ts';
import { record, reject, times } from '../client.ts';

async function setUp() {
  const fleet = await activityFleet();
  const [device, visitor] = [await fleet.enrol('web', { hostname: 'ann-mbp' }), await signedIn(fleet)];
  /** The words that start with `_` in each entry, through every page. */
  async function timeline() {
    const entries = [];
    for (let address = `/board/session?device=${device.id}&session=s1`; address; ) {
      const { result: page, opened } = await fleet.costOf(() => visitor.get(address));
      expect([page.status, opened <= 30]).toEqual([200, true]);
      entries.push(...page.all(/<li (.*?)<\/li>/gs).map((entry) => entry.match(/(?<=>)_\w+/g).join(' ')));
      [address] = page.all(/rel="next" href="([^"]*)"/g);
    }
    return entries;
  }
  return { fleet, device, visitor, timeline, start: fleet.clock.now - HOUR_MS };
}

const refusal = (at, evidence, fields = {}) =>
  reject({ ts: timestamp(at), session: 's1', rule: 'r', evidence, ...fields });
const denied = (at, tool, fields = {}) => toolCall(at, { tool, verdict: 'denied', rules: ['r'], ...fields });

test('calls and records are in one order, and a call is shown once', async () => {
  const { fleet, device, timeline, start } = await setUp();
  await device.push([
    refusal(start + 2, '_first_rule'),
    refusal(start + 2, '_second_rule', { rule: 'q' }),
    record('note', { ts: timestamp(start + 3), session: 's1', text: '_note' }),
    refusal(start + 6, '_repeats', { count: 2, first_ts: timestamp(start + 4) }),
  ]);
  await send(device, batchOf(denied(start + 4, '_4'), toolCall(start + 5, { tool: '_5' }), denied(start + 6, '_6')));
  const parallel = [
    denied(start + 2, '_2', { rules: ['r', 'q'], read: ['_effect'] }),
    toolCall(start + 2, { tool: '_beside' }),
  ];
  await send(device, batchOf(toolCall(start + 1, { tool: '_1' }), ...parallel, toolCall(start, { session: 's2' })));
  await send(await fleet.enrol(), batchOf(toolCall(start, { tool: '_of_another_device' })));
  expect(await timeline()).toEqual(['_1', '_beside', '_first_rule _second_rule _effect', '_note', '_5', '_repeats']);

  await fleet.db.delete(records);
  expect(await timeline()).toEqual(['_1', '_2 _effect', '_beside', '_4', '_5', '_6']);
});

test.each([
  ['a few large batches', 3, 70, 0],
  ['more batches than a page opens', 65, 1, 0],
  ['a clock that is a day ahead', 3, 70, DAY_MS],
])('pages skip and repeat nothing with %s', async (_, batches, size, ahead) => {
  const { fleet, device, timeline, start } = await setUp();
  const names = times(batches * size, (n) => `_${n}`);
  const [at, isDenied] = [(n) => start + ahead + 1000 * n, (n) => n % 3 === 0];
  await device.push(names.flatMap((name, n) => (isDenied(n) ? refusal(at(n), name) : [])));
  const calls = names.map((tool, n) => (isDenied(n) ? denied(at(n), tool) : toolCall(at(n), { tool })));
  for (let first = 0; first < calls.length; first += size) {
    fleet.clock.now += 1000;
    await send(device, batchOf(...calls.slice(first, first + size)));
  }
  const shown = await timeline();
  expect(ahead ? shown.sort() : shown).toEqual(ahead ? names.sort() : names);
});

test('History lists the sessions of a day, and says when it stopped short or has no bucket', async () => {
  const { fleet, device, visitor, start } = await setUp();
  const env = { read: ['.env', 'other'] };
  await send(
    device,
    batchOf(toolCall(start - 7 * DAY_MS, env), denied(start - 7 * DAY_MS, 'Read', env), toolCall(start, env)),
  );
  const day = await visitor.get('/history?path=.env&day=2026-03-03&period=24h');
  expect(day.text).toMatch(/shop\s*claude-code\s*s1\s*1 denied\s*read\s+\.env\s+ann-mbp\s*2\s*7 days ago/);
  expect(day.text).not.toMatch('part way');
  expect((await visitor.get('/history?host=example.com')).text).toMatch('No call matches');

  for (const _ of times(31, () => 0)) await send(device, batchOf(toolCall(start)));
  expect((await visitor.get('/history')).text).toMatch(
    /stopped part way: calls of 10 Mar and earlier.*Search further/s,
  );
  fleet.services.bucket = undefined;
  expect((await visitor.get('/history')).text).toMatch('This server keeps no activity');
});
