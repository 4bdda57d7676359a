// A search of the Board that is ruled out by the gathered words must give what reading the records would.
import { drizzle } from 'drizzle-orm/d1';
import { expect, test } from 'vitest';
import { timestamp } from '../../../schema/common.ts';
import { DAY_MS } from '../../../schema/time.ts';
import { gatherWords, ruledOutThrough } from '../../../worker/store/board-words.ts';
import { boardWords } from '../../../worker/store/tables.ts';
import { meteredD1 } from '../../support/metered-d1.ts';
import { signedIn } from '../../support/visitor.ts';
import { record, reject, times } from '../client.ts';
import { clockedFleet } from '../clocked.ts';

const note = (text, fields = {}) => record('note', { text, ...fields });
const filler = (count = 200) => times(count, (n) => note(`routine work ${n}`));
const storedWords = async ({ db }) => (await db.select().from(boardWords)).map(({ words }) => words).join();

async function board(database?) {
  const fleet = await clockedFleet(database);
  const visitor = await signedIn(fleet);
  const search = (q, more = {}) => visitor.get(`/board?${new URLSearchParams({ q, ...more })}`);
  return {
    ...{ fleet, search, device: await fleet.enrol('red', { hostname: 'zanzibar', user: 'u', owner: 'quinn' }) },
    count: async (q, more?) => (await search(q, more)).all(/<article class="(post)"/g).length,
    async gather() {
      while (await gatherWords(fleet.db));
    },
  };
}

test('on D1, a search in vain reads no more among many records, and the words cost few rows', async () => {
  const { fleet, device, search, gather } = await board('d1');
  const cost = { read: 0, written: 0 };
  fleet.services.db = drizzle(
    meteredD1(fleet.db.$client, (meta) => {
      cost.read += meta.rows_read;
      cost.written += meta.rows_written;
    }),
  );
  const costOf = async (work) => {
    Object.assign(cost, { read: 0, written: 0 });
    await work();
    return { ...cost };
  };
  const inVain = async () => expect((await search('absent')).text).toContain('Nothing matches');
  const reads = [];
  let written = 0;
  for (let batch = 0; batch < 10; batch++) {
    await device.push(filler(500));
    written += (await costOf(() => gatherWords(fleet.services.db))).written;
    reads.push((await costOf(inVain)).read);
  }
  expect(Math.max(...reads)).toBeLessThan(100);
  expect(written).toBeLessThanOrEqual(30);

  // Words that never repeat, in more bytes than one of D1's values holds.
  const word = (n) => n.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit]);
  const long = (first) => note(times(1500, (n) => word(1e6 + first * 1500 + n)).join(' '));
  for (let batch = 0; batch < 3; batch++) await device.push(times(100, (n) => long(100 * batch + n)));
  await device.push(filler());
  await gather();
  expect(Math.max(...(await fleet.db.select().from(boardWords)).map(({ bytes }) => bytes))).toBeLessThan(2e6);
  expect(await ruledOutThrough(fleet.db, word(1e6 + 449_999))).toBeUndefined();
  expect(await ruledOutThrough(fleet.db, 'absent')).toBeGreaterThan(5300);
});

test('whatever a search found before the words were gathered, it finds after', async () => {
  const { fleet, device, count, gather } = await board();
  const texts = [
    'Straße İstanbul ΟΔΟΣ',
    'Cafe\u0301 ПРИВЕТ 数据库迁移',
    'say "src/jobs\\refund.ts:41"\nE4041x\u0001ctl a\u00a0nbsp',
  ];
  const first = note('one', { session: 'Wombat-Session', repo: 'github.com/example/kiosk' });
  await device.push([
    ...texts.map((text) => note(text)),
    first,
    record('journal', { subagent: 'Explorer', task: 'Chase flakes', text: 'two' }),
    record('session', { session: 'yak', state: 'unposted', changes: 1, holds: 1 }),
    ...filler(),
  ]);
  const queries = [
    ...[
      'STRASSE',
      'istanbul',
      'οδος',
      'café',
      'привет',
      '据库',
      'jobs\\refund.ts:4',
      'efun',
      'e4041X',
      'ctl',
      '"a nbsp"',
    ],
    ...['wombat-s', first.id, device.id, 'KIOSK', 'explorer flakes', 'zanzi', 'quinn two', '199', 'routine 7'],
  ];
  const counts = () => Promise.all([...queries.map((q) => count(q)), count('yak', { show: 'unposted' })]);
  const before = await counts();
  expect(before).not.toContain(0);
  await gather();
  expect(await ruledOutThrough(fleet.db, 'routine absent')).toBe(206);
  expect(await counts()).toEqual(before);
});

test('records that came after the words are found, in order of time, by team and page by page', async () => {
  const { fleet, device, search, count, gather } = await board();
  await device.push(filler());
  await gather();
  const at = (n) => ({ ts: timestamp(fleet.clock.now - n * DAY_MS) });
  await device.push([
    ...times(30, (n) => note(`fresh ${(n * 7) % 30}.`, at((n * 7) % 30))),
    reject({ evidence: 'fresh' }),
  ]);
  expect(await ruledOutThrough(fleet.db, 'fresh')).toBe(200);
  const first = await search('fresh');
  const cursor = first.all(/cursor=([\d_]+)/g)[0];
  const found = [first, await search('fresh', { cursor })].flatMap(({ all }) => all(/fresh (\d+)\./g));
  expect(found).toEqual(times(30, String));
  expect([await count('fresh', { team: 'red' }), await count('fresh', { team: 'blue' })]).toEqual([25, 0]);
});

test("an erased person's words go at once, and expired words with their week", async () => {
  const { fleet, device, count, gather } = await board();
  const other = await fleet.enrol();
  await device.push([note('pseudonym')]);
  await other.push([note('keepsake'), ...filler()]);
  await gather();
  expect(await storedWords(fleet)).toContain('pseudonym');
  await fleet.admin('POST', '/erasures', { owner: 'quinn' });
  expect([await storedWords(fleet), await count('keepsake')]).toEqual(['', 1]);

  fleet.clock.now += 8 * DAY_MS;
  await other.push([note('latecomer'), ...filler()]);
  for (let minute = 0; minute < 3; minute++) await fleet.tick();
  expect((await storedWords(fleet)).match(/pseudonym|keepsake|latecomer/g)).toEqual(['keepsake', 'latecomer']);
  await fleet.tick(85 * DAY_MS);
  await fleet.tick();
  expect((await storedWords(fleet)).match(/keepsake|latecomer/g)).toEqual(['latecomer']);
});
