// Double clicks, Back, and live lists under a reader, in real Chromium on workerd.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { policy } from '../schema/release-fixture.ts';
import { record, reject, times, useFleet } from '../worker/client.ts';
import { askException, created, RULE, startRollout } from '../worker/dashboard/seed.ts';
import { launchChromium } from './chromium.ts';
import { button, link, newTab, signIn, textOf } from './tabs.ts';

const api = useFleet('workerd');
const home = mkdtempSync(join(tmpdir(), 'holdgate-browser-'));
let browser: Awaited<ReturnType<typeof launchChromium>>;

beforeAll(async () => {
  browser = await launchChromium(home);
  await created(api.publish(await api.nextRelease({ stable: { ...policy, rules: [RULE] } })));
});

afterAll(async () => {
  await browser?.close();
  rmSync(home, { recursive: true });
});

const open = async (path: string, options = {}) =>
  signIn(await newTab(browser, api.url, options), path, api.adminToken);
const logged = async (action: string) => (await api.get(`/audit?action=${action}`)).items.length;
const rejects = (count: number, fields = {}) => times(count, () => reject({ ts: new Date().toISOString(), ...fields }));

async function centreOf(target) {
  await target.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await target.boundingBox();
  return [x + width / 2, y + height / 2];
}

/** The first request acts and its answer is dropped, as a browser does when the second click comes before it. */
async function clickTwiceBeforeTheAnswer(page, target) {
  await page.route(
    () => true,
    async (route) => {
      const headers = { ...(await route.request().allHeaders()), origin: api.url };
      await route.fetch({ headers, maxRedirects: 0 });
      await route.continue();
    },
    { times: 1 },
  );
  await target.click();
}

test.each([
  ['the top of the queue', 0, {}],
  ['a row that was scrolled to', 10, {}],
  ['the top of the queue, with no script', 0, { javaScriptEnabled: false }],
])('a second click that lands on the next page grants nothing more: %s', async (_, row, options) => {
  for (let index = 0; index < 12; index++) await askException(await api.enrol(undefined, { owner: `owner${index}` }));
  const before = await logged('exception.grant');
  const page = await open('/exceptions', options);
  const request = page.locator('article').nth(row);
  const owner = await request.locator('b').first().innerText();
  const [x, y] = await centreOf(button(request, /^Grant/));

  await page.mouse.click(x, y);
  await textOf(page.getByRole('status')).toContain(
    `Granted an exception to frozen for [self-declared] ${owner} on laptop`,
  );
  await page.mouse.click(x, y);
  const box = await request.boundingBox();
  expect([box.y < y, y < box.y + box.height]).toEqual([true, true]);
  await textOf(request).toMatch(RegExp(`^Self-declared ${owner} .*Granted by`, 's'));
  expect(await logged('exception.grant')).toBe(before + 1);
});

test('a form that is sent twice acts once, and the page says what it did', async () => {
  await askException(await api.enrol(undefined, { owner: 'twice' }));
  const page = await open('/exceptions');
  await clickTwiceBeforeTheAnswer(page, button(page.locator('article', { hasText: 'twice' }), 'Refuse'));
  await textOf(page.getByRole('status')).toContain('Refused an exception to frozen for [self-declared] twice');

  await page.goto('/tokens');
  await page.getByLabel('Name').fill('nightly');
  await clickTwiceBeforeTheAnswer(page, button(page, 'Create token'));
  const token = await page.locator('.command code').innerText();
  expect((await api.call(token, 'GET', '/whoami')).body.name).toBe('nightly');
  expect(await logged('token.create')).toBe(1);
});

test('a real double click makes one invite, and advances a rollout by one stage', async () => {
  const invites = await logged('invite.create');
  const page = await open('/devices/invites');
  await button(page, 'Create invite').dblclick();
  await textOf(page.locator('h1')).toBe('The invite is ready');
  expect(await logged('invite.create')).toBe(invites + 1);

  await api.enrol('red');
  await startRollout(api);
  await page.goto('/policy');
  await button(page, /^Advance/).dblclick();
  await button(page.getByRole('alertdialog'), /^Advance/).dblclick();
  await textOf(page.getByRole('status')).toMatch(/rollout of release \d+ is (now at stage 2|complete)/);
  expect(await logged('rollout.advance')).toBe(1);
});

test('a reply has room to be typed, and a double click closes one report', async () => {
  const reports = times(3, () => record('report', { reject: 'x', op: 'rules', rule: RULE.id, evidence: 'a call' }));
  await (await api.enrol()).push(reports);
  const page = await open('/reports');
  await button(page.locator('article').first(), 'Answer').dblclick();
  const dialog = page.getByRole('alertdialog');
  await dialog.getByLabel('Reply').fill('Mended.');
  expect((await dialog.getByLabel('Reply').boundingBox()).width).toBeGreaterThan(200);
  await button(dialog, 'Answer').dblclick();
  await textOf(page.getByRole('status')).toContain('Closed the report of frozen');
  expect((await api.get('/reports?state=closed')).items).toMatchObject([{ reply: 'Mended.' }]);
});

test('Back and the link up show the filters that apply, and a paused list stays paused', async () => {
  await (await api.enrol()).push(rejects(3, { evidence: 'needle' }));
  const page = await open('/rejects?q=needle');
  await button(page, 'Live').click();
  await page.getByRole('searchbox').fill('typed but never applied');
  await page.getByLabel('Outcome').selectOption('true');
  await page.waitForURL(/suppressed=true/);
  await page.goBack();
  await expect.poll(() => page.getByLabel('Outcome').inputValue()).toBe('');
  expect(await page.getByRole('searchbox').inputValue()).toBe('needle');
  expect(await button(page, 'Paused').getAttribute('aria-pressed')).toBe('false');

  await page.locator('tbody').getByRole('link', { name: 'needle' }).first().click();
  await link(page, 'laptop').click();
  await page.goBack();
  await page.locator('a.parent').click();
  await page.waitForURL('/rejects?q=needle');
});

test('rows hold still under a reader who has scrolled, and Live is green only while it is true', async () => {
  const device = await api.enrol();
  await device.push(rejects(40));
  const page = await open(`/rejects?device=${device.id}`);
  const live = page.locator('[data-live-switch]');
  const row = await page.locator('tbody tr').last().elementHandle();
  await row.scrollIntoViewIfNeeded();
  const place = await row.boundingBox();
  await device.push(rejects(20, { evidence: 'the newest' }));
  await textOf(live).toBe('New rows above');
  expect(await row.boundingBox()).toEqual(place);
  await page.evaluate(() => scrollTo(0, 0));
  await textOf(page.locator('tbody tr').first()).toContain('the newest');
  await textOf(live).toBe('Live');

  await page.locator('h1').selectText();
  await textOf(live).toBe('Paused while you select');
  await page.evaluate(() => getSelection().empty());
  await page.route('**/live-check?*', () => {});
  await expect.poll(() => live.innerText(), { timeout: 30_000 }).toBe('Reconnecting');
});

test('a timeline that outgrows its page says so', async () => {
  const device = await api.enrol();
  await device.push(rejects(99, { session: 'long' }));
  const page = await open(`/board/session?device=${device.id}&session=long`);
  await device.push(rejects(5, { session: 'long' }));
  await textOf(page.locator('[data-live-switch]')).toBe('Continues on the next page');
  await link(page, 'Later').click();
  await textOf(page.locator('[data-live-switch]')).toBe('Live');
  expect(await page.locator('.timeline li').count()).toBe(4);
});
