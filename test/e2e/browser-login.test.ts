import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { canaryPolicy, PATIENTLY, useMachine } from '../support/fixtures.ts';
import { createFleet } from '../support/fleet.ts';
import { openedLink } from '../support/opened-link.ts';
import { freshServer } from '../worker/client.ts';
import { useProvider } from '../worker/sso/fleet.ts';

test('`fleet login` opens the link that it prints, and saves nothing for a person who has no role', async () => {
  const provider = await useProvider();
  const server = await freshServer('node', { variables: provider.variables });
  const laptop = useMachine();
  const BROWSER = laptop.write('browser', '#!/bin/sh\necho "$1" > link\n');
  chmodSync(BROWSER, 0o755);
  const login = laptop.holdgate(['fleet', 'login', server.url], { env: { BROWSER } });

  await expect.poll(() => laptop.read('link'), PATIENTLY).toContain(`${server.url}/sign-in/command?code=`);
  const link = laptop.read('link').trim();
  await provider.confirm(server, provider.add('eve'), new URL(link).searchParams.get('code'));
  const { status, stderr } = await login;
  expect([status, stderr]).toEqual([1, expect.stringContaining('eve@example.com has no role here')]);
  expect(stderr).toContain(link);
  expect((await laptop.holdgate(['fleet', 'devices'])).stderr).toContain('manages no fleet');
});

test('`fleet logout` ends the sign-in, and neither it nor a new login forgets what was published', async () => {
  const provider = await useProvider();
  const fleet = await createFleet('node', 0, provider.variables);
  onTestFinished(fleet.close);
  const { admin } = fleet;
  const saved = () => JSON.parse(admin.read(join(admin.holdgateHome, 'admin.json')));
  await fleet.publish(canaryPolicy());
  delete admin.env.HOLDGATE_ADMIN_TOKEN;
  expect(await admin.must(['fleet', 'logout'])).toContain('still works for anyone who has it');
  expect((await admin.holdgate(['fleet', 'devices'])).stderr).toContain(`Run \`holdgate fleet login ${fleet.url}\``);

  const { link, finished } = await openedLink(admin, ['fleet', 'login', fleet.url]);
  await provider.confirm(fleet, provider.add('ada', ['admins']), link.searchParams.get('code'));
  await finished;
  expect((await admin.holdgate(['fleet', 'invite'])).stderr).toContain('it ends when your sign-in does');
  expect(await admin.must(['fleet', 'logout'])).toContain('The sign-in has ended');
  expect(saved()).toMatchObject({ token: '', published: 1 });
  expect((await fleet.get('/sign-ins')).items).toMatchObject([{ state: 'ended', ended_because: 'logged out' }]);
  expect((await fleet.get('/invites')).items).toMatchObject([{ state: 'revoked' }]);
});

test('`fleet login` asks for a token when the server has no provider', async () => {
  const { url } = await freshServer('node');
  expect(await useMachine().holdgate(['fleet', 'login', url])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Set HOLDGATE_ADMIN_TOKEN .* no single sign-on/),
  });
});
