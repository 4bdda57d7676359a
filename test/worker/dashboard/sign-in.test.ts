import { expect, test } from 'vitest';
import { app } from '../../../worker/app.ts';
import { signIns } from '../../../worker/store/tables.ts';
import { createVisitor, signedIn } from '../../support/visitor.ts';
import { clockedFleet, HOUR } from '../clocked.ts';
import { newToken } from './seed.ts';

const strangerAt = ({ url, transport }) => createVisitor(url, transport);

const withSecret = (api, secret) => (url, init) =>
  app.request(url, init, { db: api.db, variables: { HOLDGATE_ADMIN_TOKEN: secret }, clock: Date.now });

test('a token, even one pasted with a line end, is traded for a cookie that scripts and the API cannot use', async () => {
  const api = await clockedFleet();
  const { token } = await newToken(api, 'admin');
  const visitor = strangerAt(api);
  const { headers } = await visitor.signIn(` ${token}\r\n`);
  expect(headers.get('set-cookie')).toMatch(/^holdgate=[\da-f]{64}; Max-Age=604800; Path=\/; HttpOnly; SameSite=Lax$/);
  const cookie = visitor.cookies.get('holdgate');
  expect(token).not.toContain(cookie);
  expect(JSON.stringify(await api.db.select().from(signIns))).not.toContain(cookie);
  expect((await visitor.get('/')).status).toBe(200);
  expect((await visitor.get('/api/v1/fleet')).status).toBe(401);
  expect((await api.call(cookie, 'GET', '/fleet')).status).toBe(401);
});

test('behind a TLS proxy, the cookie is secure and an invite names the public address', async () => {
  const api = await clockedFleet();
  const visitor = strangerAt(api);
  const proxied = { origin: 'https://fleet.example.com', 'sec-fetch-site': 'same-origin' };
  const { headers } = await visitor.post('/sign-in', { token: api.adminToken }, proxied);
  expect(headers.get('set-cookie')).toMatch(/^__Host-holdgate=.*; Secure/);
  const { text } = await visitor.post('/devices/invites/new', { uses: '1', lifetime: '60' }, proxied);
  expect(String(Buffer.from(text.match(/hg1_(\S+)/)[1], 'base64url'))).toContain('"https://fleet.example.com"');
});

test('only an API token signs in, and only from the own form', async () => {
  const api = await clockedFleet();
  const visitor = strangerAt(api);
  for (const token of ['', 'wrong', (await api.enrol()).token, (await api.invite()).token]) {
    expect(await visitor.signIn(token)).toMatchObject({ status: 401, html: expect.stringContaining('role="alert"') });
  }
  expect((await visitor.post('/sign-in', { token: api.adminToken }, { origin: 'http://example.com' })).status).toBe(
    403,
  );
  expect((await visitor.signIn('x'.repeat(20_000))).status).toBe(413);
  expect(visitor.cookies.size).toBe(0);
});

test('signing in leads on to the page that was asked for, and never to another site', async () => {
  const api = await clockedFleet();
  const visitor = strangerAt(api);
  const form = await visitor.get((await visitor.get('/rejects?q=a+b&team=red')).location);
  const [asked] = form.all(/name="next" value="([^"]*)"/g);
  const landing = async (next) => (await visitor.post('/sign-in', { token: api.adminToken, next })).location;
  expect(await landing(asked)).toBe('/rejects?q=a+b&team=red');
  const others = [
    '//example.com',
    'https://example.com',
    '/\\example.com',
    '/.//example.com',
    'x:\\example.com',
    '/\t/a',
  ];
  for (const next of [...others, 'javascript:alert(1)', 'http://', '/a\r\nset-cookie: a=b']) {
    expect(new URL(await landing(next), api.url).origin, next).toBe(api.url);
  }
});

test('a copy of the cookie is dead after signing out', async () => {
  const api = await clockedFleet();
  const visitor = await signedIn(api);
  const copy = visitor.cookies.get('holdgate');
  await visitor.post('/sign-out');
  expect(visitor.cookies.size).toBe(0);
  visitor.cookies.set('holdgate', copy);
  expect((await visitor.get('/')).location).toBe('/sign-in');
});

test('a sign-in ends with its token, or after a week, and is then cleared away', async () => {
  const api = await clockedFleet();
  const brief = await signedIn(api, (await newToken(api, 'viewer', { expires_in_seconds: 60 })).token);
  const lasting = await signedIn(api);
  api.clock.now += HOUR;
  expect([(await brief.get('/')).status, (await lasting.get('/')).status]).toEqual([401, 200]);
  api.clock.now += 7 * 24 * HOUR;
  expect((await lasting.get('/')).location).toBe('/sign-in');
  await signedIn(api);
  expect(await api.db.select().from(signIns)).toHaveLength(1);
});

test("changing the server's secret signs everyone out, and without one a page says what to set", async () => {
  const api = await clockedFleet();
  const cookie = `holdgate=${(await signedIn(api)).cookies.get('holdgate')}`;
  const visit = (secret) => createVisitor(api.url, withSecret(api, secret)).get('/', { headers: { cookie } });
  expect((await visit(api.adminToken)).status).toBe(200);
  expect((await visit('another')).location).toBe('/sign-in');
  expect(await visit('')).toMatchObject({ status: 503, text: expect.stringContaining('HOLDGATE_ADMIN_TOKEN') });
});
