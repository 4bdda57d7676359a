import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PATIENTLY, useMachine } from '../support/fixtures.ts';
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

test('`fleet login` asks for a token when the server has no provider', async () => {
  const { url } = await freshServer('node');
  expect(await useMachine().holdgate(['fleet', 'login', url])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Set HOLDGATE_ADMIN_TOKEN .* no single sign-on/),
  });
});
