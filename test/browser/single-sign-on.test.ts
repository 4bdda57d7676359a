// Chromium, a real provider, the real server and the real `fleet login`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { useMachine } from '../support/fixtures.ts';
import { startProvider } from '../support/oidc.ts';
import { freshServer } from '../worker/client.ts';
import { launchChromium } from './chromium.ts';
import { button, link, newTab, textOf } from './tabs.ts';

/** The provider is on another host, so that it is another site to the browser's rules for cookies. */
async function setUp() {
  const provider = await startProvider('localhost');
  onTestFinished(provider.stop);
  provider.add('ada', ['admins']);
  const api = await freshServer('node', { variables: provider.variables });
  await api.init();
  const laptop = useMachine();
  const browser = await launchChromium(laptop.root);
  onTestFinished(() => browser.close());
  const page = await newTab(browser, api.url, {}, [provider.issuer]);
  async function atProvider(login: string) {
    await page.getByLabel('Login').fill(login);
    await button(page, 'Go').click();
  }
  return { provider, api, laptop, page, atProvider };
}

test('a person signs in to the dashboard, ends their own sign-in, and is told why a stranger is refused', async () => {
  const { provider, page, atProvider } = await setUp();
  await page.goto('/sign-ins');
  await link(page, 'Continue with single sign-on').click();
  await atProvider('ada');
  await page.waitForURL('/sign-ins');
  await textOf(page.locator('.account')).toMatch(/ada@example.com\s+admin/i);

  await button(page, 'End').click();
  await button(page.getByRole('alertdialog'), 'End').click();
  await textOf(page.getByRole('alert')).toContain('ada@example.com ended it');

  provider.add('ada', ['staff']);
  await link(page, 'Continue with single sign-on').click();
  await textOf(page.getByRole('alert')).toContain('has no role here');
});

test('`fleet login` on a machine with no browser is confirmed in one elsewhere, by a code that is typed', async () => {
  const { api, laptop, page, atProvider } = await setUp();
  const cli = join(import.meta.dirname, '../../dist/holdgate.js');
  const login = spawn(process.execPath, [cli, 'fleet', 'login', api.url], { env: laptop.env });
  onTestFinished(() => void login.kill());
  // Node discards what nobody is reading when a child exits.
  const printed = text(login.stdout);
  const [line] = await once(createInterface(login.stderr), 'line');
  const [, address, code] = line.match(/(http\S+)\?code=(\S+)/);

  await page.goto(address);
  await page.getByLabel('The code that your terminal shows').fill(code.toLowerCase());
  await page.keyboard.press('Enter');
  await link(page, 'Continue with single sign-on').click();
  await atProvider('ada');
  await textOf(page.locator('.hand-off-code')).toBe(code);
  await button(page, 'Confirm').click();
  await textOf(page.getByRole('status')).toContain('Confirmed');

  expect(await printed).toContain('as ada@example.com, with the role admin');
  const made = await laptop.holdgate(['fleet', 'token', 'create', 'ci']);
  const [, id] = made.stderr.match(/fleet token keep (\w+)/);
  await laptop.must(['fleet', 'token', 'keep', id], { env: { HOLDGATE_ADMIN_TOKEN: api.adminToken } });
  expect(await laptop.must(['fleet', 'sign-ins'])).toMatch(/ada@example.com +admin .* active/);
  await laptop.must(['fleet', 'sign-ins', 'end', 'Ada@Example.com']);
  expect((await laptop.holdgate(['fleet', 'devices'])).stderr).toContain('run `holdgate fleet login URL` again');
  expect((await api.call(made.stdout.trim(), 'GET', '/whoami')).status).toBe(200);
});
