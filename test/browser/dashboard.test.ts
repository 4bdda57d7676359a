// The main journeys in real Chromium, on workerd, with the fleet of `npm start`.

import { readFileSync } from 'node:fs';
import axe from 'axe-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { createDemoFleet } from '../demo/fleet.ts';
import { apiOf } from '../support/api.ts';
import { createFleet } from '../support/fleet.ts';
import { createMachine } from '../support/machine.ts';
import { addressesOfPages } from '../support/page-addresses.ts';
import { launchChromium, SCREENS } from './chromium.ts';
import { button, link, newTab, signIn, textOf } from './tabs.ts';

let fleet: Awaited<ReturnType<typeof createFleet>>;
let demo: ReturnType<typeof createDemoFleet>;
let browser: Awaited<ReturnType<typeof launchChromium>>;
let adminToken: string;

beforeAll(async () => {
  fleet = await createFleet('workerd');
  demo = createDemoFleet(fleet, { brief: true });
  browser = await launchChromium(fleet.admin.root);
  adminToken = await demo.populate();
});

afterAll(async () => {
  await browser?.close();
  demo?.close();
  await fleet?.close();
});

const laptopOf = (name: string) => demo.laptops.find((laptop) => laptop.name === name);
const openTab = (options = {}) => newTab(browser, fleet.url, options);
const signedIn = async (path: string, options = {}, token = adminToken) => signIn(await openTab(options), path, token);

async function expectAccessible(page, name: string, runOnly?: string[]) {
  await page.evaluate(axe.source);
  const found = await page.evaluate(async (runOnly) => {
    const options = {
      runOnly,
      resultTypes: ['violations'],
      preload: false,
      rules: { 'target-size': { enabled: true } },
    };
    const { violations } = await window.axe.run(options);
    const tooWide = document.documentElement.scrollWidth > visualViewport.width * visualViewport.scale + 1;
    const clipped = [...document.querySelectorAll('.card')].some((card) => card.scrollWidth > card.clientWidth);
    const faults = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
    return tooWide || clipped ? [...faults, 'something is wider than its room'] : faults;
  }, runOnly);
  expect.soft(found, name).toEqual([]);
}

test("the demo's link signs in, leaves no token behind, and shows how the fleet stands", async () => {
  const page = await openTab();
  await page.goto(`/sign-in#token=${adminToken}`);
  await page.waitForURL('/');
  await textOf(page.locator('main')).toMatch(
    /5 of 7 devices protected.*2 exceptions waiting.*no-prod-changes.*Running/s,
  );
  expect(await page.evaluate(() => document.cookie)).toBe('');
  expect(
    await page.evaluate(() =>
      navigation
        .entries()
        .map(({ url }) => url)
        .join(),
    ),
  ).not.toContain(adminToken);
  await link(page, /^Unhooked/).click();
  await textOf(page.locator('tbody')).toMatch(
    /^gus-workstation[^\n]*\s+Self-declared\s+gus@example.com\s+Unhooked\s+No hooks/,
  );

  await button(page, 'Sign out').click();
  await page.waitForURL('/sign-in');
  await page.goto('/devices');
  await expectAccessible(page, 'sign-in');
  expect(page.url()).toContain('/sign-in');
});

test.each(['light', 'phone'])('every page passes axe and fits the screen: %s', async (screen) => {
  const page = await signedIn('/', SCREENS[screen]);
  for (const [name, address] of Object.entries(await addressesOfPages(fleet.get))) {
    expect((await page.goto(address)).status(), name).toBe(200);
    await expectAccessible(page, name);
  }
});

test('every colour has enough contrast in the dark', async () => {
  const page = await signedIn('/', SCREENS.dark);
  const addresses = await addressesOfPages(fleet.get);
  for (const name of ['overview', 'session', 'inventory', 'policy', 'rules', 'exceptions']) {
    await page.goto(addresses[name]);
    await expectAccessible(page, name, ['color-contrast', 'link-in-text-block']);
  }
});

test('rejects are filtered, exported and followed to their session', async () => {
  const page = await signedIn('/rejects');
  await page.getByLabel('Team').selectOption('payments');
  await page.waitForURL('/rejects?team=payments');
  await page.keyboard.press('/');
  await page.keyboard.type('bigint');
  await page.keyboard.press('Enter');
  await page.waitForURL('/rejects?q=bigint&team=payments');

  const [download] = await Promise.all([page.waitForEvent('download'), link(page, 'Export CSV').click()]);
  const lines = readFileSync(await download.path(), 'utf8')
    .trim()
    .split('\r\n');
  expect(lines).toHaveLength(1 + (await page.locator('tbody tr').count()));

  await page
    .locator('tr', { hasText: 'ana-mbp' })
    .getByRole('link', { name: /bigint/ })
    .first()
    .click();
  await textOf(page.locator('main')).toMatch(/frozen-migrations.*Applied migrations never change.*ana-mbp/s);
  await link(page, 'Open the session').click();
  await textOf(page.locator('.timeline')).toMatch(/Denied.*Finding.*refunds.*Held.*Note.*idempotency key/s);
});

test('a new reject appears without a reload, as text, and leaves the focus where it is', async () => {
  const page = await signedIn('/rejects?rule=no-prod-changes');
  const focused = await page.locator('tbody a').first().elementHandle();
  await focused.focus();
  const { machine } = laptopOf('emil');
  const markup = '<img src=x onerror=alert(1)>';
  expect((await machine.shell(`kubectl --context prod-eu apply -f '${markup}'`)).verdict).toBe('deny');
  await textOf(page.locator('tbody tr').first()).toContain(markup);
  expect(await page.locator('img').count()).toBe(0);
  expect(await focused.evaluate((element) => element === document.activeElement)).toBe(true);
  expect(await page.getByRole('status').textContent()).toBe('1 new');
});

test('an approver grants an exception in one click, and the laptop honours it', async () => {
  const { id, token } = await apiOf(fleet)('POST', '/tokens', { name: 'Night shift', role: 'approver' });
  const page = await signedIn('/exceptions', SCREENS.phone, token);
  const { machine } = laptopOf('ana');
  const edit = async (file_path = 'migrations/001.sql') =>
    (await machine.call('Write', { file_path, content: '' })).verdict;
  expect(await edit()).toBe('deny');

  const request = page.locator('article', { hasText: 'ana-mbp' });
  await request.getByLabel('Note').fill('Only 001.');
  await page.keyboard.press('Enter');
  await button(request, /^Grant/).click();
  await textOf(page.getByRole('status')).toContain('Granted');
  await machine.must(['sync']);
  expect([await edit(), await edit('migrations/014.sql')]).toEqual(['none', 'deny']);
  await link(page, 'Audit log').click();
  await textOf(page.locator('tbody tr').first()).toMatch(/exception\.grant.*Night shift/s);

  await apiOf(fleet)('DELETE', `/tokens/${id}`);
  await page.reload();
  await textOf(page.getByRole('alert')).toContain('revoked');
});

test('a machine joins with an invite from the dashboard, and is moved and revoked', async () => {
  const page = await signedIn('/devices', { permissions: ['clipboard-read', 'clipboard-write'] });
  await link(page, 'Invite devices').click();
  await page.getByLabel('Team').fill('data');
  await button(page, 'Create invite').click();
  await button(page, 'Copy').click();
  await button(page, 'Copied').waitFor();
  const [, ...args] = (await page.evaluate(() => navigator.clipboard.readText())).split(' ');
  await expectAccessible(page, 'new invite');
  await page.reload();
  expect(await page.locator('tr', { hasText: 'data' }).count()).toBe(1);

  const machine = createMachine();
  onTestFinished(machine.close);
  await machine.must([...args, '--owner', 'ida@example.com']);
  await page.goto('/devices?team=data');
  await page.locator('tbody a').first().click();
  await page.getByLabel('Team').fill('web');
  await button(page, 'Move').click();
  await textOf(page.locator('.facts', { hasText: 'Owner' })).toMatch(/ida@example.com.*Team\s+web/s);
  await button(page, 'Revoke').click();
  await button(page.getByRole('alertdialog'), 'Revoke').click();
  await textOf(page.getByRole('status')).toContain('Revoked');
  expect((await machine.holdgate(['sync'])).stderr).toContain('revoked');
});

test('a rollout is advanced with no script, and halted by keyboard alone', async () => {
  const plain = await signedIn('/policy', { javaScriptEnabled: false });
  await button(plain, 'Advance to 50%').click();
  await button(plain.getByRole('alertdialog'), 'Advance to 50%').click();
  await textOf(plain.locator('main')).toContain('Stage 2 of 3');

  const page = await signedIn('/policy');
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  // Skip to the content, past the five tabs, and open the question.
  await press('Tab', 'Enter', ...Array(6).fill('Tab'), 'Enter', 'Tab');
  await page.keyboard.type('It blocks the nightly job.');
  await expectAccessible(page, 'the question');
  await press('Enter');
  await textOf(page.locator('main')).toMatch(/Halted .* by Demo admin\. It blocks the nightly job\./);

  const { machine } = laptopOf('bo');
  await machine.must(['sync']);
  await page.goto('/devices?q=bo-thinkpad');
  await textOf(page.locator('tbody')).not.toContain('Candidate');
});

// This comes last, since from here on a release needs two signers.
test('a waiting proposal is reached from the overview, and its pages pass axe on every screen', async () => {
  const [ana, bo] = [fleet.admin, laptopOf('bo').machine];
  const keyOf = async (machine) => (await machine.must(['fleet', 'signers', 'key'])).trim();
  await ana.must(['fleet', 'signers', 'add', 'Ana', await keyOf(ana)]);
  await ana.must(['fleet', 'signers', 'add', 'Bo', await keyOf(bo), '--threshold', '2']);
  const [{ id }] = (await fleet.get('/proposals')).items;
  await bo.must(['policy', 'approve', id, '--yes'], {
    env: { HOLDGATE_URL: fleet.url, HOLDGATE_ADMIN_TOKEN: adminToken },
  });
  await ana.must([
    'policy',
    'publish',
    'candidate.json',
    '--message',
    'Try the new rules again, with a narrower match',
  ]);

  for (const [screen, options] of Object.entries(SCREENS)) {
    const page = await signedIn('/', options);
    await link(page, '1 proposal waiting for signers').click();
    await page.waitForURL('/policy/proposals?state=waiting');
    await expectAccessible(page, `proposals, ${screen}`);
    await link(page, /^Release \d/).click();
    await textOf(page.locator('main')).toMatch(/holdgate policy approve \w{64}.*May still sign\s+Bo/s);
    await expectAccessible(page, `a proposed release, ${screen}`);
    for (const address of [`/policy/proposals/${id}`, '/policy/signers']) {
      await page.goto(address);
      await expectAccessible(page, `${address}, ${screen}`);
    }
  }
});
