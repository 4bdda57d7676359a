// A person joins from a terminal and signs in with Chromium, at a real provider and on workerd.
import { expect, onTestFinished, test } from 'vitest';
import { useMachine } from '../support/fixtures.ts';
import { createFleet } from '../support/fleet.ts';
import { startProvider } from '../support/oidc.ts';
import { openedLink } from '../support/opened-link.ts';
import { launchChromium, SCREENS } from './chromium.ts';
import { button, newTab, signIn, textOf } from './tabs.ts';

test('an invite from the dashboard has its holder sign in, and the device is listed as verified', async () => {
  const provider = await startProvider();
  onTestFinished(provider.stop);
  const fleet = await createFleet('workerd', 0, { ...provider.variables, HOLDGATE_OIDC_TEAMS: 'web=eng-web' });
  onTestFinished(fleet.close);
  const browser = await launchChromium(fleet.admin.root);
  onTestFinished(() => browser.close());
  const [laptop, imposter] = [useMachine(), useMachine()];
  await imposter.must(['join', await fleet.invite(), '--owner', 'Verified ana@example.com']);

  const admin = await signIn(await newTab(browser, fleet.url), '/devices/invites', fleet.adminToken);
  await admin.getByLabel('Owners').selectOption('Must sign in');
  await button(admin, 'Create invite').click();
  const [code] = (await admin.getByText('holdgate join').innerText()).match(/hg1_\S+/);

  const { link, finished } = await openedLink(laptop, ['join', code]);
  const page = await browser.newPage(SCREENS.light);
  await page.goto(link.href);
  await page.getByLabel('Login').fill(provider.add('ana', ['eng-web']));
  await page.keyboard.press('Enter');
  await textOf(page.getByRole('main')).toContain('with ana@example.com as its verified owner');
  await button(page, 'Confirm').click();
  expect((await finished).stdout).toContain('Its verified owner is ana@example.com, and it is in team web.');

  await admin.goto('/devices');
  expect(await admin.locator('.owner .badge').allInnerTexts()).toEqual(['Self-declared', 'Verified']);
});
