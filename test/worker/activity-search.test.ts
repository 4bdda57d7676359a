import { sql } from 'drizzle-orm';
import { describe, expect, test } from 'vitest';
import { touchesFound } from '../../schema/activity-search.ts';
import { DAY_MS, HOUR_MS, startOfDay } from '../../schema/time.ts';
import { MOST_STRETCHES, ROWS_IN_STRETCH } from '../../worker/activity/search.ts';
import { activityIndex } from '../../worker/store/tables.ts';
import { batchOf, send, seqsOf, toolCall } from './activity-batches.ts';
import { activityFleet } from './activity-fleet.ts';
import { failureOf, times } from './client.ts';

const CALLS = {
  env: { read: ['.env'] },
  source: { written: ['src/pay/card.ts'] },
  sibling: { written: ['src/payments.ts'] },
  bracket: { read: ['app/[id]/page.tsx'] },
  key: { read: ['~/.ssh/deploy.pem'] },
  system: { read: ['/etc/hosts'] },
  removed: { deleted: ['src/**'] },
  grep: { read: ['./**'] },
  api: { hosts: ['api.example.com'], session: 's2' },
  lookalike: { hosts: ['notexample.com'], repo: 'github.com/Example/Web' },
  both: { hosts: ['example.com'], read: ['docs/a.md'] },
};

test('the index opens only what may match, and hides no match', async () => {
  const fleet = await activityFleet();
  const device = await fleet.enrol();
  for (const [tool, fields] of Object.entries(CALLS)) {
    await send(device, batchOf(toolCall(fleet.clock.now, { tool, ...fields })));
  }
  for (const [query, expected] of [
    ['path=.env', 'env'],
    ['path=./.env', 'env'],
    ['path=.env&broad=true', 'env grep'],
    ['path=src/pay', 'source removed'],
    ['path=src/pay/', 'source removed'],
    ['path=src\\pay\\card.ts', 'source removed'],
    ['path=src', 'source sibling removed'],
    ['path=src/*.ts', 'sibling removed'],
    ['path=app/[id]', 'bracket'],
    ['path=*.pem', 'key'],
    ['path=~/.ssh', 'key'],
    ['path=/etc', 'system'],
    ['path=.', 'env source sibling bracket removed grep both'],
    ['path=absent', ''],
    ['host=example.com', 'api both'],
    ['host=*.Example.com', 'api both'],
    ['host=https://API.example.com:8443/v1', 'api'],
    ['host=example.com&path=docs', 'both'],
    ['session=s2', 'api'],
    ['repo=GitHub.com/example/web', 'lookalike'],
    ['repo=web', 'lookalike'],
    ['repo=example/web/', 'lookalike'],
    ['repo=git@github.com:Example/web.git', 'lookalike'],
    ['repo=https://github.com/example/web', 'lookalike'],
    ['repo=other/web', ''],
    ['repo=eb', ''],
  ]) {
    const { result, opened } = await fleet.costOf(() => fleet.search(query));
    expect(
      result
        .map(({ tool }) => tool)
        .reverse()
        .join(' '),
      query,
    ).toBe(expected);
    expect(opened, query).toBeLessThanOrEqual(result.length + 1);
  }
});

test('a glob that would stall a regular expression is answered', () => {
  const call = { read: ['a'.repeat(300)], written: [], deleted: [], hosts: [] };
  expect(touchesFound(call, { path: `${'*a'.repeat(140)}b` })).toEqual([]);
});

test('a batch with too many names for the index is still found', async () => {
  const fleet = await activityFleet();
  const calls = times(25, (n) => toolCall(fleet.clock.now, { read: times(100, (file) => `${n}/${file}`) }));
  await send(await fleet.enrol(), batchOf(...calls));
  expect(seqsOf(await fleet.search({ path: '24/99' }))).toEqual([calls[24].seq]);
});

test("time is the call's own, and the team is the one that the device had", async () => {
  const fleet = await activityFleet();
  const [web, other, { now }] = [await fleet.enrol('web'), await fleet.enrol('web-2'), fleet.clock];
  const [old, late, recent, moved, others] = [-9 * DAY_MS, -7 * DAY_MS, -HOUR_MS, 0, 0].map((ms) => toolCall(now + ms));
  await send(web, batchOf(old, late, recent));
  await fleet.admin('PUT', `/devices/${web.id}/team`, { teams: ['sre', 'db'], new_team: true });
  await send(web, batchOf(moved));
  await send(other, batchOf(others));
  for (const [filters, expected] of [
    [{ since: '2026-03-03', until: '2026-03-04' }, [late]],
    [{ since: '2026-03-02', until: '2026-03-03' }, []],
    [{ since: recent.ts, until: moved.ts }, [recent]],
    [{ team: 'web' }, [old, late, recent]],
    [{ team: 'db' }, [moved]],
    [{ device: web.id, since: '2026-03-10' }, [recent, moved]],
    [{ device: other.id, team: 'web' }, []],
  ]) {
    expect(seqsOf(await fleet.search(filters)), JSON.stringify(filters)).toEqual(seqsOf(expected));
  }
  for (const query of ['cursor=x', 'since=2026-02-01&until=2026-01-01', 'paht=a', `path=${'a'.repeat(301)}`]) {
    expect(failureOf(await fleet.admin('GET', `/activity?${query}`))).toBe('400 bad_request');
  }
});

test('pages hold each call once while batches arrive, within the limits of a request', async () => {
  const fleet = await activityFleet();
  const devices = await Promise.all(times(33, () => fleet.enrol()));
  const large = { read: times(100, (n) => `${n}`.padEnd(300, 'x')) };
  const sent = [];
  for (const [index, device] of [...devices, ...times(35, () => devices[0])].entries()) {
    const batch = batchOf(...times(7, () => toolCall(fleet.clock.now, index < 6 ? large : {})));
    await send(device, batch);
    sent.push(...batch.entries);
  }
  const found = [];
  for (let cursor = ''; cursor !== null; ) {
    const { result, opened } = await fleet.costOf(() => fleet.admin('GET', `/activity?cursor=${cursor}`));
    expect(opened).toBeLessThanOrEqual(30);
    expect(result.text.length).toBeLessThan(1_000_000);
    found.push(...result.body.items.filter(({ session }) => session === 's1'));
    cursor = result.body.next;
    await send(devices[0], batchOf(toolCall(fleet.clock.now, { session: 'later' })));
  }
  expect(seqsOf(found)).toEqual(seqsOf(sent));
});

describe('in D1', () => {
  test("one request searches a day of 10,000 devices and reads no other day's rows, and a batch writes two", async () => {
    const fleet = await activityFleet('r2');
    const [device, devices] = [await fleet.enrol(), MOST_STRETCHES * ROWS_IN_STRETCH - 2];
    const wanted = toolCall(fleet.clock.now - 2 * DAY_MS, { read: ['.env'] });
    await send(device, batchOf(wanted));
    const again = await fleet.costOf(() => send(device, batchOf(toolCall(fleet.clock.now - 2 * DAY_MS))));
    expect(again.written).toBe(2);
    async function fill(daysAgo) {
      const day = startOfDay(fleet.clock.now) - daysAgo * DAY_MS;
      await fleet.db.run(sql`
        with recursive n(i) as (select 1 union all select i + 1 from n where i < ${devices})
        insert into ${activityIndex} select null, 'd' || i, ${day}, '', ${day}, ${day}, 0, 0, 0, 0, 0, '{}' from n`);
    }
    const searchDay = () => fleet.costOf(() => fleet.get('/activity?path=.env&since=2026-03-08&until=2026-03-09'));

    await fill(2);
    const alone = await searchDay();
    for (const daysAgo of [0, 3]) await fill(daysAgo);
    const day = await searchDay();
    expect(day.result).toMatchObject({ items: [{ seq: wanted.seq }], next: null });
    expect([day.opened, day.queries]).toEqual([1, 2 * MOST_STRETCHES]);
    expect(day.read - alone.read).toBeLessThan(100);

    const ofDevice = await fleet.costOf(() => fleet.get(`/activity?device=${device.id}`));
    expect([ofDevice.result.items.length, ofDevice.result.next]).toEqual([2, null]);
    expect(ofDevice.read).toBeLessThan(20);

    await fleet.admin('POST', '/erasures', { device: (await fleet.enrol()).id });
    expect((await fleet.costOf(() => fleet.tick())).read).toBeLessThan(500);

    const pages = await fleet.everyPage('/activity?path=.env');
    expect(pages.map(({ length }) => length)).toEqual([0, 1, 0]);
    expect(seqsOf((await fleet.exported({ path: '.env' })).calls)).toEqual([wanted.seq]);
  });
});
