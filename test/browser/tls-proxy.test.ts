// Chromium, a proxy that ends TLS, and the real server behind it on plain HTTP.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { decodeInviteCode } from '../../schema/invite-code.ts';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';
import { startServer } from '../support/servers.ts';
import { launchChromium } from './chromium.ts';

/** Like most proxies, it names the server in `Host` and the public address in headers of its own. */
async function startProxy(target, dir) {
  const [key, cert] = [join(dir, 'proxy.key'), join(dir, 'proxy.pem')];
  const subject = ['-subj', '/CN=proxy', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const made = ['-newkey', 'rsa:2048', '-nodes', '-days', '2', '-keyout', key, '-out', cert];
  execFileSync('openssl', ['req', '-x509', ...subject, ...made], { stdio: 'ignore' });
  const proxy = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (incoming, response) => {
    const { host, ...rest } = incoming.headers;
    const headers = { ...rest, 'x-forwarded-host': host, 'x-forwarded-proto': 'https' };
    const onward = request(target + incoming.url, { method: incoming.method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  return { url: `https://127.0.0.1:${proxy.address().port}`, cert };
}

test('behind a TLS proxy, the cookie is secure, and every address that a page gives out is the public one', async () => {
  const fleet = await useFleet();
  const proxy = await startProxy(fleet.url, fleet.admin.root);
  const browser = await launchChromium(fleet.admin.root);
  onTestFinished(() => browser.close());
  const context = await browser.newContext({ ignoreHTTPSErrors: true });
  const page = await context.newPage();

  await page.goto(`${proxy.url}/devices/invites`);
  await page.getByLabel('API token').fill(fleet.adminToken);
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.waitForURL(`${proxy.url}/devices/invites`);
  expect(await context.cookies()).toMatchObject([{ name: '__Host-holdgate', secure: true, httpOnly: true }]);

  await fleet.publish(canaryPolicy());
  await page.getByRole('button', { name: 'Create invite' }).click();
  const [code] = (await page.getByText(/hg1_/).first().textContent()).match(/hg1_[\w-]+/);
  expect(decodeInviteCode(code).url).toBe(proxy.url);
  const laptop = useMachine();
  Object.assign(laptop.env, { NODE_EXTRA_CA_CERTS: proxy.cert, HOLDGATE_NO_RELAY: '1' });
  await laptop.must(['join', code]);
  expect((await fleet.get('/devices')).items).toHaveLength(1);

  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.waitForURL(`${proxy.url}/sign-in`);
  expect((await context.cookies()).map(({ name }) => name)).not.toContain('__Host-holdgate');
});

test('behind a TLS proxy, the first steps name the public address', async () => {
  const { root } = useMachine();
  const server = await startServer('node', { dir: join(root, 'server') });
  onTestFinished(server.stop);
  const proxy = await startProxy(server.url, root);
  const browser = await launchChromium(root);
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  await page.goto(proxy.url);
  await page.getByLabel('API token').fill(server.adminToken);
  await page.getByRole('button', { name: 'Sign in' }).click();
  expect(await page.getByText('holdgate fleet init').textContent()).toContain(`init ${proxy.url}`);
});
