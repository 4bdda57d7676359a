// What the pages say.
import { eq } from 'drizzle-orm';
import { expect, test } from 'vitest';
import { timestamp } from '../../../schema/common.ts';
import { records } from '../../../worker/store/tables.ts';
import { policy } from '../../schema/release-fixture.ts';
import { signedIn } from '../../support/visitor.ts';
import { health, record, reject, times } from '../client.ts';
import { clockedFleet, HOUR, MINUTE } from '../clocked.ts';
import { askException, RULE, startRollout } from './seed.ts';

async function openDashboard(stable = { ...policy, rules: [RULE] }) {
  const api = await clockedFleet();
  await api.publish(await api.nextRelease({ stable }));
  const ago = (ms) => timestamp(api.clock.now - ms);
  return { api, ago, visitor: await signedIn(api), device: await api.enrol('red', { hostname: 'first' }) };
}

const rowsOf = (page) => page.all(/<code><bdi>([^<]*)<\/bdi><\/code><\/a>/g);
const nextOf = (page) => page.all(/rel="next" href="([^"]*)"/g)[0];

async function everyPage(visitor, address, pick) {
  const page = await visitor.get(address);
  return [pick(page), ...(nextOf(page) ? await everyPage(visitor, nextOf(page), pick) : [])];
}

test('the overview sorts each active device into one standing, and its links list just those', async () => {
  const { api, visitor, ago } = await openDashboard();
  await api.publish(await api.nextRelease());
  const current = { ...health, release: { serial: 2, variant: 'stable' } };
  async function add(hostname, report) {
    const device = await api.enrol('blue', { hostname });
    await device.call('PUT', '/device/health', report);
    return device;
  }
  api.clock.now -= 8 * 24 * HOUR;
  await add('silent', current);
  api.clock.now += 8 * 24 * HOUR;
  await add('fine', { ...current, agents: [{ name: 'claude-code', wired: true, last_event_at: ago(0) }] });
  await add('behind', health);
  await add('unwired', { ...health, agents: [] });
  await api.admin('DELETE', `/devices/${(await add('revoked', current)).id}`);

  const overview = await visitor.get('/');
  expect(overview.text).toMatch(/1 of 5 devices protected.*Protected1.*Stale2.*Unhooked2/);
  expect(overview.text).toContain('1 device with no hooks wired');
  const lists = await Promise.all(overview.all(/class="figure" href="([^"]*)"/g).map((href) => visitor.get(href)));
  expect(lists.map((list) => list.all(/<b><bdi>([^<]*)/g).sort())).toEqual([
    ['fine'],
    ['behind', 'silent'],
    ['first', 'unwired'],
  ]);
  expect((await visitor.get('/?team=red')).text).toContain('0 of 1 device protected');
});

test('a fleet that only observes is not called protected', async () => {
  const { visitor } = await openDashboard({ ...policy, mode: 'observe' });
  expect((await visitor.get('/')).text).toMatch(/device observed.*The policy is in observe mode/);
});

test.each([
  ['24h', 2, 10],
  ['7d', 3, 30],
  ['30d', 4, 30],
])('over %s, the charts count what the list behind them holds', async (period, enforced, calls) => {
  const { api, visitor, device, ago } = await openDashboard();
  await device.push([
    ...[0, 20, 100, 500, 1000].map((hours) => reject({ ts: ago(hours * HOUR) })),
    reject({ ts: ago(0), suppressed: true }),
    api.counts({ allowed: 8, refused: 1, errors: 1 }),
    api.counts({ ts: ago(100 * HOUR), allowed: 20 }),
  ]);
  const overview = await visitor.get(`/?period=${period}`);
  expect(overview.text).toMatch(RegExp(`Refusals${enforced} enforced1 suppressed.*Tool calls${calls} judged`));
  const [list] = overview.all(/class="line" href="(\/rejects\?[^"]*)"/g);
  expect(rowsOf(await visitor.get(`${list}&suppressed=false`))).toHaveLength(enforced);
  expect(rowsOf(await visitor.get(`${list}&suppressed=true`))).toHaveLength(1);
});

test('filters last through paging and into the export, whose cells stay text', async () => {
  const { api, visitor, device, ago } = await openDashboard();
  const wanted = times(120, (index) => `=Needle ${index}`);
  await device.push(wanted.flatMap((evidence, index) => [reject({ evidence, ts: ago(index * MINUTE) }), reject()]));
  await (await api.enrol('blue')).push([reject({ evidence: 'needle' })]);

  const address = '/rejects?q=NEEDLE&team=red&rule=&period=';
  const pages = await everyPage(visitor, address, rowsOf);
  expect([pages.map((rows) => rows.length), pages.flat()]).toEqual([[50, 50, 20], wanted]);

  const second = await visitor.get(nextOf(await visitor.get(address)));
  const [csv, lines] = await Promise.all(
    second.all(/href="(\/rejects\/export[^"]*)"/g).map((href) => visitor.get(href)),
  );
  expect(csv.headers.get('content-disposition')).toMatch(/^attachment; filename="rejects-[\d-]+\.csv"$/);
  expect(csv.all(/"'(=Needle \d+)"/g)).toEqual(wanted);
  expect(
    lines.html
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).evidence),
  ).toEqual(wanted);
});

test('an export that is cut short says so in its name', async () => {
  const { visitor, device } = await openDashboard();
  for (let batch = 0; batch < 11; batch++) await device.push(times(460, () => reject()));
  const { headers, html } = await visitor.get('/rejects/export?format=jsonl');
  expect(headers.get('content-disposition')).toContain('newest-only.jsonl');
  expect(html.trim().split('\n')).toHaveLength(5000);
});

test('a live list hears of a match, even one uploaded late, and of nothing else', async () => {
  const { visitor, device, ago } = await openDashboard();
  let [liveCheck] = (await visitor.get('/rejects?rule=a&period=24h')).all(/data-live="([^"]*)"/g);
  async function changedBy(records) {
    await device.push(records);
    const { changed, next } = JSON.parse((await visitor.get(liveCheck)).html);
    liveCheck = next;
    return changed;
  }
  expect(await changedBy([reject({ rule: 'b', ts: ago(0) }), reject({ rule: 'a', ts: ago(48 * HOUR) })])).toBe(false);
  expect(await changedBy([reject({ rule: 'a', ts: ago(5 * HOUR) })])).toBe(true);
  expect(await changedBy([])).toBe(false);
});

test('a reject shows the rule as its release had it', async () => {
  const { api, visitor, device } = await openDashboard({ ...policy, rules: [{ ...RULE, instead: 'Add a new one.' }] });
  await api.publish(await api.nextRelease({ stable: { ...policy, rules: [{ ...RULE, instead: 'Changed since.' }] } }));
  const [fleets, own] = ['fleet', 'user'].map((layer) => reject({ rule: RULE.id, layer, serial: 1, session: 's' }));
  await device.push([fleets, own]);
  const { text } = await visitor.get(`/rejects/${device.id}/${fleets.id}`);
  expect(text).toMatch(
    /migrations\/0001\.sql.*Add a new one\..*\{ write: \["migrations\/\*\*"\] \}.*Release#1.*Sessions/,
  );
  expect((await visitor.get(`/rejects/${device.id}/${own.id}`)).text).not.toContain('Add a new one.');
});

test("a timeline is in order, and holds only its own device's records", async () => {
  const { api, visitor, device, ago } = await openDashboard();
  const at = (minutes) => ({ session: '../a b', ts: ago(minutes * MINUTE) });
  await device.push([
    record('note', { ...at(1), text: 'Learned' }),
    reject({ ...at(2), op: 'exit_hold', rule: undefined, action: 'hold' }),
    record('journal', { ...at(3), subagent: 'Explore', task: 'Look', text: 'Found' }),
    reject(at(4)),
  ]);
  await (await api.enrol()).push([record('note', { ...at(5), text: 'Forged' })]);
  const { text } = await visitor.get((await visitor.get('/board')).all(/href="(\/board\/session[^"]*)"/g)[0]);
  expect(text).toMatch(/Denied.*Finding Explore: LookFound.*Held exit_hold.*Note Learned/);
  expect(text).not.toContain('Forged');
});

test('the board pages through notes and findings as one list, beside the sessions that left no note', async () => {
  const { visitor, device, ago } = await openDashboard();
  const texts = times(70, (index) => `post ${index}.`);
  const post = (text, index) =>
    record(index % 5 && index < 50 ? 'note' : 'journal', { text, ts: ago(index * MINUTE), subagent: 'a', task: 'b' });
  await device.push([
    ...texts.map(post),
    record('session', { session: 's', state: 'unposted', changes: 3, holds: 1 }),
    record('session', { session: 't', state: 'ended', changes: 9, repo: 'unposted' }),
  ]);
  const posts = (page) => page.all(/class="long-text"><bdi>([^<]*)/g);
  expect((await everyPage(visitor, '/board', posts)).flat()).toEqual(texts);
  expect(posts(await visitor.get('/board?q=POST+60.'))).toEqual(['post 60.']);
  for (const address of ['/board', '/board?show=unposted']) {
    expect((await visitor.get(address)).text.match(/\d changes[^·]{0,11}/g)).toEqual(['3 changes, held once']);
  }
});

test('a session is under "Left without a note" once, and only until it posts', async () => {
  const { api, visitor, device, ago } = await openDashboard();
  const left = (session, minutes, changes) =>
    record('session', { session, state: 'unposted', changes, ts: ago(minutes * MINUTE) });
  const note = (session, minutes) => record('note', { session, text: 'Learned', ts: ago(minutes * MINUTE) });
  await device.push([
    ...[left('resumed', 9, 2), note('resumed', 8)],
    ...[left('twice', 7, 3), left('twice', 6, 4)],
    ...[note('worked-on', 5), left('worked-on', 4, 5)],
    ...[left('fast-clock', -60, 6), note('fast-clock', -61)],
    left('shared-id', 3, 7),
  ]);
  await (await api.enrol()).push([note('shared-id', 0)]);
  for (const address of ['/board', '/board?team=red', '/board?show=unposted']) {
    expect((await visitor.get(address)).all(/(\d) changes/g), address).toEqual(['7', '5', '4']);
  }
  expect((await visitor.get('/board?q=twice')).all(/(\d) changes/g)).toEqual(['4']);
  const { text } = await visitor.get(`/board/session?device=${device.id}&session=resumed`);
  expect([text.includes('Left, and posted later'), text.includes('Left without a note')]).toEqual([true, false]);
});

test('among many rejects, filters and a search find every match, or say how far they looked', async () => {
  const { api, visitor, device: busy, ago } = await openDashboard();
  const quiet = await api.enrol('red', { hostname: 'quiet-mbp', owner: 'ana@example.com' });
  const old = (fields) => reject({ ts: ago(2 * HOUR), ...fields });
  await quiet.push(times(24, () => old({ rule: 'noisy', session: 'abc-123' })));
  await busy.push([old({ rule: 'rare' }), old({ rule: undefined, op: 'exit_hold' })]);
  async function flood(batches) {
    for (let batch = 0; batch < batches; batch++)
      await busy.push(times(500, () => reject({ rule: 'noisy', ts: ago(HOUR) })));
  }
  async function expectWhole(expected) {
    for (const [query, length] of Object.entries(expected)) {
      const page = await visitor.get(`/rejects?${query}`);
      expect([rowsOf(page).length, nextOf(page)], query).toEqual([length, undefined]);
    }
  }
  await flood(21);
  await expectWhole({ 'q=quiet-mbp': 24, 'q=ana@example.com': 24, 'q=abc-123': 24, 'q=absent': 0 });
  await flood(40);
  await expectWhole({
    [`rule=noisy&device=${quiet.id}`]: 24,
    [`rule=rare&device=${busy.id}&team=red`]: 1,
    [`op=exit_hold&device=${busy.id}`]: 1,
  });

  const cut = await visitor.get('/rejects?q=quiet-mbp');
  expect(cut.text).toMatch(/No match so far.*Searched back to .* UTC\. Older records may match too\.Search older/);
  expect(cut.html).toContain(`<option value="${quiet.id}">quiet-mbp ([self-declared] ana@example.com)</option>`);
  expect(rowsOf(await visitor.get(nextOf(cut)))).toHaveLength(24);
  for (const q of ['ANA@example.com', 'abc-123']) {
    const [all] = (await visitor.get(`/rejects?q=${q}`)).all(/href="([^"]*)">All from/g);
    expect(rowsOf(await visitor.get(all)), q).toHaveLength(24);
  }
});

test('a list says when records that its period counts have been deleted', async () => {
  const { api, visitor, device, ago } = await openDashboard();
  await device.push([reject({ ts: ago(0) })]);
  api.clock.now += 48 * HOUR;
  await device.push([reject({ ts: ago(0) })]);
  const says = async (period) => (await visitor.get(`/rejects?period=${period}`)).text.includes('have been deleted');
  expect(await says('7d')).toBe(false);
  await api.db.delete(records).where(eq(records.seq, 1));
  api.clock.now += 48 * HOUR;
  expect([await says('7d'), await says('24h')]).toEqual([true, false]);
});

test('a release is compared with what the fleet had settled on, so a halted candidate is not counted', async () => {
  const { api, visitor } = await openDashboard();
  await api.admin('POST', `/rollouts/${(await startRollout(api)).serial}/halt`, {});
  await api.publish(await api.nextRelease({ stable: { ...policy, rules: [{ ...RULE, action: 'ask' }] } }));
  const lines = (await visitor.get('/policy/releases/3')).all(/<((?:ins|del)>.*?)<\/bdi>/g);
  expect(lines.map((line) => line.replace('><code><bdi>', ' '))).toEqual(['del action: deny', 'ins action: ask']);
});

test('a form that is refused says why, and keeps what was typed', async () => {
  const { visitor } = await openDashboard();
  const page = await visitor.post('/devices/invites/new', { team: 'two words', uses: '7', lifetime: '86400' });
  expect([page.status, page.text]).toEqual([400, expect.stringContaining('A team name is up to 64')]);
  expect(page.html).toMatch(/value="two words".*value="7".*value="86400" selected/);
});

test('of two people who decide or advance at once, the second is told', async () => {
  const { api, visitor, device } = await openDashboard();
  const { id } = await askException(device);
  await visitor.post(`/exceptions/${id}/refuse`);
  expect(await visitor.post(`/exceptions/${id}/grant`)).toMatchObject({
    status: 409,
    text: expect.stringMatching('is refused'),
  });

  const { serial } = await startRollout(api);
  const advance = async () => (await visitor.post(`/policy/rollouts/${serial}/advance`, { from: '0' })).status;
  expect([await advance(), await advance(), (await api.get(`/rollouts/${serial}`)).stage]).toEqual([303, 409, 1]);
});

test.each([
  ['/rejects?cursor=x', 400, 'Cursor'],
  ['/rejects?since=yesterday', 400, 'Expected a date'],
  [`/board?q=${'a'.repeat(201)}`, 400, '200'],
  ['/?period=1y', 400, '24h, 7d, 30d'],
  ['/board/session', 400, 'Session'],
  ['/rejects/a/b', 404, 'no such reject'],
  ['/devices/nobody', 404, 'no device nobody'],
  ['/policy/releases/0', 404, 'no release 0'],
  ['/policy/backtests/a', 404, 'no backtest'],
  ['/nothing', 404, 'no such page'],
])('a wrong address gets a page that names the cause (%#)', async (address, status, cause) => {
  const page = await (await openDashboard()).visitor.get(address);
  expect([page.status, page.headers.get('content-type'), page.text]).toEqual([
    status,
    expect.stringContaining('text/html'),
    expect.stringContaining(cause),
  ]);
});

test('rule totals are exact wherever a period cuts the days', async () => {
  const { api, device } = await openDashboard();
  const at = (hours) => timestamp(Date.parse('2025-03-01T00:00Z') + hours * HOUR);
  await device.push(times(96, (hour) => reject({ rule: 'a', ts: at(hour) })));
  const edges = [0, 1, 23, 24, 25, 48, 71, 96];
  for (const [since, until] of edges.flatMap((since) =>
    edges.filter((until) => until > since).map((until) => [since, until]),
  )) {
    const period = `since=${at(since)}&until=${at(until)}`;
    const [{ rules }, { items }] = await Promise.all([api.get(`/stats?${period}`), api.get(`/rules?${period}`)]);
    expect([rules[0].enforced, items[0].enforced], period).toEqual([until - since, until - since]);
  }
});
