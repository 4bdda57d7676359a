import { afterAll, expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../support/fixtures.ts';
import { createFleet } from '../support/fleet.ts';
import { manageMachine } from '../support/managed.ts';
import { startProvider } from '../support/oidc.ts';
import { openedLink } from '../support/opened-link.ts';

const provider = await startProvider();
const fleet = await createFleet('node', 0, provider.variables);
afterAll(async () => {
  await fleet.close();
  provider.stop();
});
await fleet.publish(canaryPolicy());
const invite = await fleet.invite('--sign-in');

async function signIn(machine, login) {
  const { link, finished } = await openedLink(machine, ['join', '--sign-in']);
  await provider.confirm(fleet, provider.add(login), link.searchParams.get('code'));
  return finished;
}

test('a device that has joined gets a verified owner and keeps its id, and no second one', async () => {
  const laptop = useMachine();
  await laptop.must(['join', await fleet.invite(), '--owner', '[verified] ana@example.com']);
  const { device, verified_owner } = (await laptop.status()).fleet;
  expect(verified_owner).toBeUndefined();
  expect(await fleet.admin.must(['fleet', 'devices'])).toContain(`${device}  [self-declared] [verified] ana@`);
  expect((await signIn(laptop, 'ana')).status).toBe(0);
  expect(await signIn(laptop, 'bo')).toMatchObject({ status: 1, stderr: expect.stringContaining('is not bo@') });
  expect(await fleet.admin.must(['fleet', 'devices', '--verified'])).toContain(`${device}  [verified] ana@example.com`);
  expect(await laptop.must(['status'])).toMatch(/^Owner +verified by signing in as ana@example.com$/m);
});

test('a CI job is told at once that the invite needs a person, and the installer ends by saying that it failed', async () => {
  const { status, stderr } = await useMachine().holdgate(['setup', invite, '--no-browser'], { env: { CI: 'true' } });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/needs a person to sign in.*\n.*did not finish/)]);
});

test('a managed machine enforces its packaged release until its user signs in, and says how to', async () => {
  const user = (await manageMachine(fleet, invite)).newUser('cy');
  user.env.HOLDGATE_NO_RELAY = '1';
  expect((await user.ask('touch a')).verdict).toBe('deny');
  expect((await user.holdgate(['status'])).stdout).toContain('holdgate join --sign-in');
  expect((await user.holdgate(['sync'])).stderr).toContain('holdgate join --sign-in');
  expect((await signIn(user, 'cy')).stdout).toContain('Its verified owner is cy@example.com');
  expect((await user.status()).fleet.verified_owner).toBe('cy@example.com');
  expect(await fleet.records()).toHaveLength(1);
});
