// Every number that is a link opens exactly the rows that it counts.
import { expect, test } from 'vitest';
import { timestamp } from '../../../schema/common.ts';
import { policy } from '../../schema/release-fixture.ts';
import { signedIn } from '../../support/visitor.ts';
import { health, record, reject, times } from '../client.ts';
import { clockedFleet, HOUR } from '../clocked.ts';
import { created, RULE } from './seed.ts';

/** No name here holds a number, so that every number on a page is the page's own. */
async function busyFleet() {
  const api = await clockedFleet();
  // In the morning, a clock that is hours fast is past the last bar of a chart and still within the day.
  api.clock.now += 24 * HOUR - (api.clock.now % (24 * HOUR)) + 8.5 * HOUR;
  const rules = [RULE.id, 'exit_hold', 'red-only'].map((id) => ({ ...RULE, id }));
  await created(api.publish(await api.nextRelease({ stable: { ...policy, rules } })));
  await created(api.admin('PUT', '/roster', { owners: ['nobody@example.com'] }));

  const refusals = [
    { rule: RULE.id, layer: 'fleet', evidence: 'rules about exit_hold' },
    { rule: RULE.id, suppressed: true },
    { rule: RULE.id, count: 7 },
    { rule: RULE.id, op: 'another_op' },
    { rule: RULE.id, layer: 'user' },
    { rule: 'my-own', layer: 'user' },
    { rule: 'exit_hold' },
    { rule: undefined, op: 'exit_hold', action: 'hold' },
    { rule: undefined, op: 'rules', failure: true },
  ];
  const agents = [{ name: 'claude-code', wired: true, last_event_at: timestamp(api.clock.now) }];
  const fleet = [
    { team: 'red', hoursFast: 0, report: { ...health, agents }, own: [{ rule: 'red-only' }] },
    { team: 'red', hoursFast: 5, report: { ...health, agents: [] } },
    { team: 'blue', hoursFast: 20, report: { ...health, outbox: { pending: 0, lost: 2 } } },
    { team: 'blue', hoursFast: 400, report: { ...health, release: null }, leaves: true },
    { team: undefined, hoursFast: 0 },
  ];
  for (const { team, hoursFast, report, own = [], leaves } of fleet) {
    const device = await api.enrol(team);
    if (report) await created(device.call('PUT', '/device/health', report));
    await created(device.call('POST', '/device/exceptions', { rule: RULE.id, reason: 'Please' }));
    const sent = [0, 23, 24, 160, 168, 700, 800].flatMap((hoursAgo) => {
      const header = { ts: timestamp(api.clock.now + (hoursFast - hoursAgo) * HOUR), session: 'one' };
      return [...refusals, ...own].flatMap((fields, index) =>
        times(1 + (index % 2), () => reject({ evidence: 'a call', ...header, ...fields })),
      );
    });
    const { ts, id } = sent[0];
    const others = [
      record('report', { ts, op: 'rules', rule: RULE.id, reject: id, evidence: '' }),
      record('session', { ts, session: 'one', state: 'unposted' }),
    ];
    expect(await device.push([...sent, ...others])).toMatchObject({ refused: [] });
    if (leaves) await device.call('DELETE', '/device');
  }
  await created(api.admin('POST', `/reports/${(await api.get('/reports')).items[0].id}/close`, {}));
  return signedIn(api);
}

const textOf = (html) => html.replace(/<time.*?<\/time>/g, '').replace(/<[^>]*>/g, ' ');
const linksIn = (html) =>
  [...html.matchAll(/<a [^>]*href="(\/[^"]*)"[^>]*>(.*?)<\/a>/gs)].map(([, href, inner]) => ({
    href: href.replaceAll('&amp;', '&'),
    text: textOf(inner),
  }));

/** A release's serial is a name, not a count, and so is a shortened id that happens to be all digits. */
const countIn = (text) => text.match(/(?<![\w#,…]|release )\d[\d,]*\b/i)?.[0].replaceAll(',', '');

/** Links that hold a count, and the names of rules, which open what their row counts in all. */
function countsOn({ html }) {
  const counts = (part) =>
    linksIn(part).flatMap((link) => (countIn(link.text) ? [{ ...link, count: Number(countIn(link.text)) }] : []));
  const names = [...html.matchAll(/<tr>.*?<\/tr>/gs)].flatMap(([row]) => {
    const [name] = linksIn(row);
    const count = counts(row).reduce((sum, cell) => sum + (cell.href.startsWith('/rejects?') ? cell.count : 0), 0);
    return name?.href.startsWith('/rejects?') ? [{ ...name, count }] : [];
  });
  return [...counts(html), ...names];
}

/** A queue is a list of articles, with its history in a table below. Any other list is a table. */
async function rowsBehind(visitor, address) {
  const page = await visitor.get(address);
  expect(page.status, address).toBe(200);
  const queued = page.html.match(/<article/g);
  if (queued) return queued.length;
  const table = page.html.match(/<tbody>.*<\/tbody>/s)?.[0].match(/<tr[ >].*?<\/tr>/gs) ?? [];
  // A row that stands for repeated rejects says how many.
  const rows = table.reduce((sum, row) => sum + Number(textOf(row).match(/(\d+) times/)?.[1] ?? 1), 0);
  const [next] = page.all(/rel="next" href="([^"]*)"/g);
  return rows + (next ? await rowsBehind(visitor, next) : 0);
}

/** Every page that links lead to. Of those for one device or one reject, and of each list's filters, the first. */
async function crawl(visitor, queue) {
  const pages = new Map();
  const starts = [...queue];
  for (const address of queue) {
    const isVaried = starts.includes(address) || address.startsWith('/policy/rules');
    const key = isVaried ? address : address.replace(/[\da-f]{32}|\?.*/g, '');
    if (pages.has(key) || address.includes('/export')) continue;
    pages.set(key, { address, ...(await visitor.get(address)) });
    queue.push(...linksIn(pages.get(key).html).map(({ href }) => href));
  }
  return [...pages.values()];
}

test('each linked number on each page opens that many rows, for any team and period, with fast clocks', async () => {
  const visitor = await busyFleet();
  const overviews = ['', '&team=red', '&team=blue'].flatMap((team) =>
    ['24h', '7d', '30d'].map((period) => `/?period=${period}${team}`),
  );
  const opened = new Map();
  for (const page of await crawl(visitor, overviews)) {
    const team = new URL(page.address, 'http://host').searchParams.get('team');
    for (const { href, text, count } of countsOn(page)) {
      if (!opened.has(href)) opened.set(href, await rowsBehind(visitor, href));
      const about = `"${text}" on ${page.address} opens ${href}`;
      expect.soft(opened.get(href), about).toBe(count);
      if (team) expect.soft(href, about).toContain(`team=${team}`);
    }
  }
  const lists = [...opened.keys()].map((href) => href.split('?')[0]);
  expect(lists).toEqual(
    expect.arrayContaining(['/rejects', '/devices', '/devices/missing', '/exceptions', '/reports']),
  );
  expect(opened.size).toBeGreaterThan(150);
});

test('the chart and Top rules agree, and each row is named for what it counts', async () => {
  const { html, text } = await (await busyFleet()).get('/?team=blue');
  const counts = countsOn({ html }).filter(({ href }) => href.startsWith('/rejects?'));
  const sum = (links) => links.reduce((total, { count }) => total + count, 0);
  const rows = counts.filter(({ href }) => !href.includes('suppressed='));
  expect(sum(rows)).toBe(sum(counts.filter(({ href }) => !href.includes('layer='))));
  expect(rows.map((row) => row.text.trim().replace(/\s+/g, ' ')).sort()).toEqual([
    'Calls that could not be judged',
    'exit_hold',
    'exit_hold',
    'frozen',
    'frozen user policy',
    'my-own user policy',
  ]);
  expect(text).toContain('1 exception waiting');
});

test("rule health holds the fleet's rules alone, and with a team, only what that team fired", async () => {
  const visitor = await busyFleet();
  expect((await visitor.get('/policy/rules')).text).not.toMatch(/my-own|Never fired/);
  expect((await visitor.get('/policy/rules?team=blue')).text).toMatch(/Never fired in blue1 rulered-only/);
});
