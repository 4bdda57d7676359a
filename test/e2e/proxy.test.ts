// The fleet has a name that only the proxy knows, and a certificate from a CA that only this test trusts.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join, relative } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { decodeInviteCode, encodeInviteCode } from '../../schema/invite-code.ts';
import { canaryPolicy, PATIENTLY, useFleet, useMachine } from '../support/fixtures.ts';
import { run } from '../support/machine.ts';

/** Nothing listens there, so a request that goes around the proxy fails, and stays on loopback. */
const FLEET = 'localhost:2';

function makeCertificates(cwd) {
  const common = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '2'];
  const openssl = (...args) => execFileSync('openssl', [...common, ...args], { cwd, stdio: 'ignore' });
  openssl('-subj', '/CN=Test CA', '-keyout', 'ca.key', '-out', 'ca.pem');
  openssl(
    ...['-subj', '/CN=localhost', '-keyout', 'fleet.key', '-out', 'fleet.pem', '-CA', 'ca.pem', '-CAkey', 'ca.key'],
    ...['-addext', 'subjectAltName=DNS:localhost', '-addext', 'basicConstraints=CA:FALSE'],
  );
  return {
    ca: join(cwd, 'ca.pem'),
    key: readFileSync(join(cwd, 'fleet.key')),
    cert: readFileSync(join(cwd, 'fleet.pem')),
  };
}

/** Asks for a password, and opens the TLS itself, as an inspecting proxy does. It leads to one loopback port alone. */
async function startProxy(fleetPort, { key, cert }) {
  const asked = new Set();
  const inspector = createTlsServer({ key, cert }, (client) =>
    pipeline(client, connect(fleetPort, '127.0.0.1'), client, () => {}),
  );
  const proxy = createServer((request, response) => {
    asked.add(request.url);
    response.writeHead(403).end();
  });
  proxy.on('connect', ({ url, headers }, socket) => {
    asked.add(url);
    socket.on('error', () => {});
    if (headers['proxy-authorization'] !== `Basic ${btoa('dev:sesame')}`) return socket.end('HTTP/1.1 407 Who\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    inspector.emit('connection', socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return { asked, at: (password) => `http://dev:${password}@127.0.0.1:${proxy.address().port}` };
}

test('behind a proxy and a private CA, the installer, the commands and the relay all reach the fleet', async () => {
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy());
  await fleet.admin.must(['fleet', 'package']);
  const { ca, ...pair } = makeCertificates(fleet.admin.root);
  const proxy = await startProxy(Number(new URL(fleet.url).port), pair);
  const code = encodeInviteCode({ ...decodeInviteCode(await fleet.invite()), url: `https://${FLEET}` });
  const laptop = useMachine();

  const proxied = { HTTPS_PROXY: proxy.at('sesame'), HTTP_PROXY: proxy.at('sesame') };
  const failure = async (env) => (await laptop.holdgate(['join', code], { env })).stderr;
  expect(await failure(proxied)).toMatch(/ECONNREFUSED.*ignores HTTPS_PROXY until you set NODE_USE_ENV_PROXY=1/);
  expect(await failure({ ...proxied, NODE_USE_ENV_PROXY: '1' })).toMatch(/certificate.*NODE_EXTRA_CA_CERTS/);
  const turnedAway = await failure({ HTTPS_PROXY: proxy.at('wrong-password'), NODE_USE_ENV_PROXY: '1' });
  expect(turnedAway).toMatch(/407.*the proxy in HTTPS_PROXY/);
  expect(turnedAway).not.toContain('wrong-password');

  // The spellings that the relay, in another folder and without NODE_OPTIONS, would be the likeliest to lose.
  Object.assign(laptop.env, proxied, {
    NODE_OPTIONS: '--use-env-proxy',
    NODE_EXTRA_CA_CERTS: relative(laptop.project, ca),
  });
  const input = readFileSync('worker/downloads/install.sh', 'utf8');
  const installer = await run(['sh', '-s', '--', code], { input, cwd: laptop.project, env: laptop.env });
  expect([installer.status, installer.stderr]).toEqual([0, '']);

  expect((await laptop.shell('touch canary')).verdict).toBe('deny');
  await expect.poll(() => fleet.records(), PATIENTLY).toMatchObject([{ rule: 'no-touch' }]);
  expect((await laptop.status()).relay.pid).toEqual(expect.any(Number));
  delete laptop.env.NODE_EXTRA_CA_CERTS;
  // The relay's own secrets never went to the proxy.
  expect([...proxy.asked]).toEqual([FLEET]);
});
