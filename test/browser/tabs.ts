import { expect, onTestFinished } from 'vitest';
import { SCREENS } from './chromium.ts';

export const button = (within, name: string | RegExp) => within.getByRole('button', { name, exact: true });
export const link = (within, name: string | RegExp) => within.getByRole('link', { name, exact: true });
export const textOf = (locator) => expect.poll(() => locator.innerText());

/** A script error, a blocked resource, a dialog or a request to a host that is not among `others` fails the test. */
export async function newTab(browser, url: string, options = {}, others: string[] = []) {
  const context = await browser.newContext({ ...SCREENS.light, baseURL: url, ...options });
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('dialog', (dialog) => faults.push(dialog.message()));
  page.on('console', (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()));
  page.on(
    'request',
    (request) => [url, ...others].some((known) => request.url().startsWith(known)) || faults.push(request.url()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return page;
}

export async function signIn(page, path: string, token: string) {
  await page.goto(path);
  await page.getByLabel('API token').fill(token);
  await page.keyboard.press('Enter');
  await page.waitForURL(path);
  return page;
}
