// What requests cost in D1, by its own count of rows and by its query plans.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { drizzle } from 'drizzle-orm/d1';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { ROLES } from '../../schema/access.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { sign } from '../../schema/signing.ts';
import { app } from '../../worker/app.ts';
import { PAGES } from '../../worker/dashboard/pages/index.ts';
import { runJobs } from '../../worker/jobs/index.ts';
import { rolloutJob } from '../../worker/jobs/rollouts.ts';
import { ROUTES } from '../../worker/routes/index.ts';
import { gatherWords } from '../../worker/store/board-words.ts';
import { findRecord, MAX_RECORDS_EXAMINED } from '../../worker/store/records.ts';
import { meteredD1 } from '../support/metered-d1.ts';
import { startMiniflare } from '../support/servers.ts';
import { signedIn } from '../support/visitor.ts';
import { clientFor, failureOf, health, keys, record, reject, times } from './client.ts';
import { useReceiver } from './receiver.ts';

const RECORDS = MAX_RECORDS_EXAMINED + 1000;
const START = Date.parse('2025-03-01T00:00:00Z');

const dir = mkdtempSync(join(tmpdir(), 'holdgate-cost-'));
const { d1, stop } = await startMiniflare(dir);
afterAll(async () => {
  await stop();
  rmSync(dir, { recursive: true });
});

let queries = [];
const bound = ({ sql, params }) => d1.prepare(sql).bind(...params);

/** Miniflare takes larger values than D1 does. */
const MAX_VALUE_BYTES = 2_000_000;

const metered = meteredD1(d1, (query) => {
  const sizes = query.params.map((value) => Buffer.byteLength(String(value)));
  expect(Math.max(...sizes)).toBeLessThan(MAX_VALUE_BYTES);
  queries.push(query);
});

let now = Date.now();
const services = {
  db: drizzle(metered),
  variables: { HOLDGATE_ADMIN_TOKEN: 'secret\n' },
  clock: () => now,
  databaseBytes: async () => (await metered.prepare('select 1').run()).meta.size_after,
};
const api = clientFor({ url: 'http://127.0.0.1', adminToken: 'secret' }, (url, init) =>
  app.request(url, init, services),
);

async function costOf(work) {
  queries = [];
  const result = await work();
  const sum = (key) => queries.reduce((total, query) => total + query[key], 0);
  const explained = queries.map(({ sql, params }) => bound({ sql: `explain query plan ${sql}`, params }));
  const plans = explained.length > 0 ? await d1.batch(explained) : [];
  const plan = plans.flatMap(({ results }) => results.map(({ detail }) => detail)).join('\n');
  return { queries: queries.length, read: sum('rows_read'), written: sum('rows_written'), plan, result };
}

const device = await api.init().then(() => api.enrol('red'));

beforeAll(async () => {
  await api.publish(await api.nextRelease());
  for (let first = 0; first < RECORDS; first += 500) {
    await device.push(
      times(500, (index) => {
        const fields = { ts: timestamp(START + (first + index) * 1000), session: 's' };
        return index % 2 ? reject({ ...fields, rule: 'r' }) : record('note', { ...fields, text: '' });
      }),
    );
  }
});

const middle = `${RECORDS / 2}_${START + (RECORDS / 2) * 1000}`;

test.each([
  ['', 'records_by_team_and_kind'],
  ['since=2025-03-01T01:00Z&until=2025-03-01T02:00Z', 'records_by_team_and_kind'],
  ['kind=reject', 'rejects_by_time'],
  ['kind=note', 'records_by_team_and_kind'],
  ['kind=absent', 'records_by_team_and_kind'],
  ['team=red&kind=reject', 'records_by_team_and_kind'],
  ['team=red', 'records_by_team_and_kind'],
  ['team=absent', 'records_by_team_and_kind'],
  [`device=${device.id}&team=red`, 'records_by_device'],
  [`rule=r&device=${device.id}&kind=reject`, 'records_by_device'],
  ['rule=r&team=red&kind=reject&layer=fleet', 'records_by_rule'],
  ['op=exit_hold&team=red&kind=reject', 'records_by_op'],
  ['session=s&rule=r&until=2026-01-01', 'records_by_session'],
])('a page of records costs a page, at any depth (%#)', async (filter, index) => {
  for (const paging of ['', `cursor=${middle}`, 'order=oldest', `order=oldest&cursor=${middle}`]) {
    const { plan, read } = await costOf(() => api.get(`/records?limit=20&${filter}&${paging}`));
    expect(plan).not.toMatch(/SCAN records/);
    expect(plan).toMatch(RegExp(`INDEX ${index} \\((\\S+=\\? AND )*at>\\? AND at<\\?\\)`));
    expect(read, paging).toBeLessThan(200);
  }
});

test('arrival order walks on from its cursor', async () => {
  const { plan, read } = await costOf(() => api.get(`/records?order=arrival&kind=reject&limit=20&cursor=${middle}`));
  expect(plan).toMatch('INTEGER PRIMARY KEY (rowid>?)');
  expect(read).toBeLessThan(200);
});

const LISTS = ROUTES.filter(({ method, access, params }) => method === 'GET' && !params && ROLES.includes(access));

test.each(LISTS)('$path scans neither records nor roll-ups', async ({ path }) => {
  const { plan, read, queries } = await costOf(() => api.admin('GET', path));
  expect(plan).not.toMatch(/SCAN (records|hourly)/);
  expect(read).toBeLessThan(['/records', '/export'].includes(path) ? 3000 : 100);
  expect(queries).toBeLessThan(10);
});

test('no page of the dashboard scans records or roll-ups, or comes near the limit on queries', async () => {
  const visitor = await signedIn({ ...api, transport: (url, init) => app.request(url, init, services) });
  const [{ id }] = (await api.get('/records?kind=reject&limit=1')).items;
  const addresses = [
    ...PAGES.map(({ path }) => path).filter((path) => !/:|session|live-check/.test(path)),
    ...[`/rejects/${device.id}/${id}`, `/devices/${device.id}`, `/board/session?device=${device.id}&session=s`],
    ...['/?period=30d', '/policy/releases/1', `/live-check?kind=reject&after=${RECORDS - 5}`],
  ];
  for (const address of addresses) {
    const { plan, queries, read, written, result } = await costOf(() => visitor.get(address));
    expect([result.status, written], address).toEqual([200, 0]);
    expect(plan, address).not.toMatch(/SCAN (records|hourly|daily)/);
    expect(queries, address).toBeLessThan(40);
    if (address !== '/rejects/export') expect(read, address).toBeLessThan(1000);
  }
});

test.each(['/stats?since=2025-01-01', '/rules?since=2025-01-01'])('%s reads no record', async (path) => {
  expect((await costOf(() => api.get(path))).plan).not.toMatch(/records|SCAN hourly/);
});

test.each(['q=absent', 'q=absent&order=oldest', 'session=s&kind=absent', 'order=arrival&kind=absent'])(
  'a list that matches nothing stops early, and says where (%s)',
  async (filter) => {
    const { plan, result: page } = await costOf(() => api.get(`/records?${filter}`));
    expect(plan).not.toMatch('SCAN records');
    const seq = /order=/.test(filter) ? MAX_RECORDS_EXAMINED : RECORDS - MAX_RECORDS_EXAMINED + 1;
    expect(page).toEqual({ items: [], next: expect.stringMatching(`^${seq}_`) });
    expect(await api.get(`/records?${filter}&cursor=${page.next}`)).toEqual({ items: [], next: null });
  },
);

test('the longest search, with every filter, fits in a statement', async () => {
  const q = encodeURIComponent('абвгдеёжзийклмнопрстуфхцчшщъыьэюя "αβγδεζηθ σμiss" '.repeat(3));
  const filters = `kind=note&device=x&team=x&rule=x&op=x&layer=x&suppressed=true&session=x&since=2025-01-01&until=2026-01-01&cursor=${middle}`;
  expect((await api.get(`/records?q=${q}&${filters}`)).items).toEqual([]);
  expect((await api.get(`/devices?q=${q}&problem=any&team=x&owner=x&state=active`)).items).toEqual([]);
});

test('the largest roster is stored, and the same again writes only its audit entry', async () => {
  const upload = () => api.admin('PUT', '/roster', { owners: times(24_000, (n) => `Person.${n}@Example.com`) });
  expect((await upload()).body).toEqual({ owners: 24_000, missing: 24_000 });
  expect((await costOf(upload)).written).toBeLessThanOrEqual(2);
  await api.admin('PUT', '/roster', { owners: [] });
});

/** As a relay makes it: its id starts with its time. */
const timed = (made, at = now - 1) => ({ ...made, id: timePrefixedId(at), ts: timestamp(at) });

test('a record writes its row and its indexes, and a repeated one writes neither', async () => {
  const rejects = times(100, () => timed(reject({ session: 's' })));
  const fresh = await costOf(() => device.push(rejects));
  expect(fresh.plan).not.toMatch(/SCAN (records|devices)/);
  expect(Math.floor(fresh.written / 100)).toBe(6);
  expect((await costOf(() => device.push(rejects))).written).toBe(0);

  const holds = times(100, () => timed(reject({ session: 's', op: 'exit_hold', rule: undefined })));
  expect(Math.floor((await costOf(() => device.push(holds))).written / 100)).toBe(6);
});

test("a batch adds only its hour's totals to the cost of its records", async () => {
  const written = async (made) => (await costOf(() => device.push([made]))).written;
  const counts = () => record('counts', { allowed: 1, refused: 0, errors: 0 });
  expect(await written(timed(counts(), START - 1))).toBe(3 + 1);
  expect(await written(timed(record('note', { session: 's', text: '' })))).toBe(4 + 1);
  expect(await written({ ...counts(), id: 'tells-no-time' })).toBe(4 + 1);
});

test('a record is known again and found by its id, whether or not that starts with its time', async () => {
  const sent = [
    timed(reject()),
    timed(reject()),
    timed(reject(), now + 60_000),
    { ...timed(reject()), ts: timestamp(now - 5000) },
    { ...timed(reject()), id: timePrefixedId(now - 1).toUpperCase() },
    { ...timed(reject()), id: 'short' },
  ];
  expect(await device.push(sent)).toMatchObject({ stored: 6, duplicates: 0 });
  // The one from the future is now filed under another time, and so is any whose time is changed.
  now += 3_600_000;
  await device.poll();
  for (const again of [sent, sent.map((made) => ({ ...made, ts: timestamp(now - 7) }))]) {
    const { result, written } = await costOf(() => device.push(again));
    expect([result.stored, result.duplicates, written]).toEqual([0, 6, 0]);
  }
  for (const { id } of sent) {
    const { result, read } = await costOf(() => findRecord(services.db, device.id, id));
    expect([result.id, read < 1000]).toEqual([id, true]);
  }
});

test('the numbers of the newest records are not used again when those are deleted', async () => {
  const newest = () => d1.prepare('select max(seq) as seq from records').first('seq');
  await device.push(times(3, () => reject()));
  const last = await newest();
  await d1
    .prepare('delete from records where seq > ?')
    .bind(last - 2)
    .run();
  await d1
    .prepare('delete from records where seq = ?')
    .bind(last - 2)
    .run();
  await device.push(times(2, () => reject()));
  expect(await newest()).toBe(last + 2);
});

test('an unchanged poll is one query, and writes one row each quarter of an hour', async () => {
  const etag = (await device.poll()).headers.get('etag');
  const costs = [];
  for (let minute = 0; minute < 30; minute++) {
    now += 60_000;
    costs.push(await costOf(() => device.poll(etag)));
  }
  expect(costs[0]).toMatchObject({ queries: 1, written: 0, plan: expect.not.stringContaining('SCAN') });
  expect(costs.map(({ written }) => written).filter(Boolean)).toEqual([1, 1]);
  expect((await api.get('/devices?team=red')).items[0].last_seen_at).toBe(timestamp(now));
});

test('mail, however much of it, adds no query or written row to an unchanged poll', async () => {
  const etag = (await device.poll()).headers.get('etag');
  const before = await costOf(() => device.poll(etag));
  const { id: fleet } = await api.get('/fleet');
  const dates = { sent_at: timestamp(now), expires_at: timestamp(now + 60_000) };
  for (let index = 0; index < 20; index++) {
    const message = { format: 1, fleet, id: `m${index}`, audience: { kind: 'fleet' }, text: 'Hello', ...dates };
    await api.admin('POST', '/mail', await sign('mail', message, keys));
  }
  const withMail = (await device.poll(etag)).headers.get('etag');
  const after = await costOf(async () => expect((await device.poll(withMail)).status).toBe(304));
  expect(after).toMatchObject({ queries: 1, written: 0 });
  expect(after.read - before.read).toBeLessThan(4);
});

test('health writes a row only when it changes', async () => {
  const report = () => device.call('PUT', '/device/health', health);
  expect([(await costOf(report)).written, (await costOf(report)).written]).toEqual([1, 0]);
});

test('a failed insert counts nothing, and is logged without its contents', async () => {
  await d1.exec("create trigger broken before insert on records begin select raise(abort, 'disk trouble'); end");
  onTestFinished(() => d1.exec('drop trigger broken'));
  const log = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());

  const before = await api.get('/stats?since=2025-01-01');
  const answer = await device.call('POST', '/device/records', { records: [reject({ evidence: 'private' })] });
  expect(failureOf(answer)).toBe('500 internal');
  expect(await api.get('/stats?since=2025-01-01')).toEqual(before);
  expect(String(log.mock.calls)).toMatch('disk trouble');
  expect(String(log.mock.calls)).not.toMatch('private');
});

test('a body that is cut off writes nothing, and is not called bad', async () => {
  const body = new ReadableStream({ pull: (stream) => stream.error(new Error('connection lost')) });
  const send = async () => expect(failureOf(await device.call('POST', '/device/records', body))).toBe('408 incomplete');
  expect((await costOf(send)).written).toBe(0);
});

test('a rollout, a backtest and an exception add no query or written row to an unchanged poll, and scan no record', async () => {
  const rules = [
    { id: 'r', action: 'deny', reason: 'No.', match: { tool: 'Bash' }, exceptions: { max: '1h', by: 'user' } },
  ];
  const release = await api.nextRelease();
  const { fleet, serial, stable } = release;
  const envelope = await sign('release', { ...release, candidate: { ...stable, rules } }, keys);
  const id = 'b'.repeat(32);
  const draft = {
    format: 1,
    fleet,
    id,
    level: 1,
    since: timestamp(0),
    expires_at: timestamp(now + 600_000),
    policy: stable,
  };
  const succeeds = async (request) => expect((await request).status).toBeLessThan(300);

  const control = await costOf(async () => {
    await succeeds(
      api.admin('POST', '/releases', { ...envelope, rollout: { stages: [{ team: 'red' }, { percent: 100 }] } }),
    );
    await succeeds(api.admin('POST', '/backtests', await sign('draft', draft, keys)));
    await succeeds(
      device.call('PUT', `/device/backtests/${id}`, { calls: 1, newly_refused: 0, newly_passed: 0, rules: [] }),
    );
    await succeeds(device.call('POST', '/device/exceptions', { rule: 'r', reason: 'Why not' }));
    await device.push([record('counts', { serial, variant: 'candidate', allowed: 1, refused: 0, errors: 0 })]);
    for (const path of [`/rollouts/${serial}`, `/backtests/${id}`, '/exceptions?state=pending']) await api.get(path);
  });
  expect(control.plan).not.toMatch(/SCAN (records|rollout_tallies|backtest_|exceptions)/);

  const review = await costOf(() => rolloutJob.run({ db: services.db, now }));
  expect(review).toMatchObject({
    written: 0,
    plan: expect.not.stringMatching(/records|SCAN (rollout_tallies|backtest_)/),
  });
  expect(review.queries).toBeLessThanOrEqual(6);

  const etag = (await device.poll()).headers.get('etag');
  const poll = await costOf(async () => expect((await device.poll(etag)).status).toBe(304));
  expect(poll).toMatchObject({ queries: 1, written: 0, plan: expect.not.stringContaining('SCAN') });
  expect(poll.read).toBeLessThan(16);
});

test("an idle minute's jobs read next to nothing, and write nothing", async () => {
  now += 3_600_000 - (now % 3_600_000) + 60_000;
  while (await gatherWords(services.db));
  await runJobs(services);
  const { read, written } = await costOf(() => runJobs(services));
  expect([read < 100, written]).toEqual([true, 0]);
});

// Last, since it deletes the records.
test("the busiest minute's jobs fit in the free plan's 50 queries and 50 subrequests", async () => {
  const receiver = await useReceiver();
  receiver.answer = () => ({ status: 400 });
  const rollout = { stages: [{ percent: 50 }, { percent: 100 }] };
  const release = await api.nextRelease();
  const envelope = await sign('release', { ...release, candidate: release.stable }, keys);
  expect((await api.admin('POST', '/releases', { ...envelope, rollout })).status).toBe(201);
  const sinks = ['WEBHOOK', 'RECORDS_WEBHOOK', 'OTLP'].map((name) => [`HOLDGATE_${name}_URL`, receiver.url]);
  const variables = { ...services.variables, ...Object.fromEntries(sinks), HOLDGATE_MAX_DATABASE_MB: 1 };
  await d1.prepare('update records set received_at = 0 where seq <= 6000').run();
  now += 86_400_000 - (now % 3_600_000);

  // Each statement of a batch is counted as a query.
  const { queries } = await costOf(async () => expect(await runJobs({ ...services, variables })).toEqual([]));
  expect(queries).toBeLessThanOrEqual(50);
  expect(receiver.requests.length).toBeLessThanOrEqual(50);
});

test('a page of a team whose devices are in other teams too reads a few pages', async () => {
  const [one, both] = [await api.enrol('green'), await api.enrol()];
  await api.admin('PUT', `/devices/${both.id}/team`, { teams: ['blue', 'green'] });
  for (const member of [one, one, both, both]) await member.push(times(500, () => reject()));
  const { read, result } = await costOf(() => api.get('/records?limit=20&team=green&kind=reject'));
  expect(result.items.map(({ team }) => team)).toEqual(times(20, () => 'blue'));
  expect(read).toBeLessThan(1000);
});

test('a page of all teams reads a few rows for each team and kind', async () => {
  for (let team = 0; team < 10; team++) {
    const member = await api.enrol(`team-${team}`);
    const ts = (index) => timestamp(now - 10_000 + index * 10 + team);
    await member.push(times(300, (index) => record('note', { ts: ts(index), text: `${team}` })));
  }
  const { read, result } = await costOf(() => api.get('/records?limit=10&kind=note'));
  expect(result.items.map(({ text }) => text).join('')).toBe('9876543210');
  expect(read).toBeLessThan(300);
  expect((await costOf(() => api.get('/records?limit=10'))).read).toBeLessThan(400);
});
