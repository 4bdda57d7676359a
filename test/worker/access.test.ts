import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { ROLES } from '../../schema/access.ts';
import { sha256Hex, utf8 } from '../../schema/bytes.ts';
import { generateKeyPair } from '../../schema/signing.ts';
import { ROUTES } from '../../worker/routes/index.ts';
import { RUNTIMES } from '../support/servers.ts';
import { failureOf, freshServer, health, keys, reject, scratchDir, times, useFleet } from './client.ts';

const concrete = (path) => path.replace(/:\w+/, '1');

test('viewers change nothing, and no route of a device takes the id of another', () => {
  const named = (routes) => routes.map(({ method, path }) => `${method} ${path}`);
  expect(named(ROUTES.filter(({ access, method }) => access === 'viewer' && method !== 'GET'))).toEqual([]);
  expect(named(ROUTES.filter(({ access }) => access === 'anyone'))).toEqual([
    'POST /logins',
    'POST /logins/collect',
    'POST /logins/end',
  ]);
  const namesDevice = ({ params, query, body }) => [params, query, body].some((schema) => schema?.entries?.device);
  const ofDevices = ROUTES.filter(({ access }) => access === 'device');
  expect(named(ofDevices.filter((route) => !/^\/device(\/|$)/.test(route.path) || namesDevice(route)))).toEqual([]);
});

describe.each(RUNTIMES)('%s', (runtime) => {
  const api = useFleet(runtime, { sso: true });

  const credentials = { none: '', wrong: 'wrong' };
  beforeAll(async () => {
    const create = async (role, fields?) => (await api.admin('POST', '/tokens', { name: role, role, ...fields })).body;
    const [expired, revoked] = [await create('admin', { name: 'brief', expires_in_seconds: 1 }), await create('admin')];
    const [revokedDevice, revokedInvite, invite] = [await api.enrol(), await api.invite(), await api.invite()];
    await api.admin('DELETE', `/tokens/${revoked.id}`);
    await api.admin('DELETE', `/devices/${revokedDevice.id}`);
    await api.admin('DELETE', `/invites/${revokedInvite.id}`);
    const all = { expired, revoked, revokedDevice, revokedInvite, invite, root: { token: api.adminToken } };
    for (const role of ROLES) all[role] = await create(role);
    const logIn = (role) => api.provider.logIn(api, api.provider.add(role, [`${role}s`]));
    const madeBy = async ({ token }, name) => (await api.call(token, 'POST', '/tokens', { name, role: 'admin' })).body;
    for (const role of ROLES) all[`${role} person`] = await logIn(role);
    all.personsToken = await madeBy(all['admin person'], 'tied');
    all.endedSignIn = await logIn('admin');
    all.endedSignInsToken = await madeBy(all.endedSignIn, 'ended');
    const inviteBy = async ({ token }) =>
      (await api.call(token, 'POST', '/invites', { uses: 9, expires_in_seconds: 999 })).body;
    all.personsInvite = await inviteBy(all['admin person']);
    all.endedSignInsInvite = await inviteBy(all.endedSignIn);
    await api.admin('DELETE', `/sign-ins/${all.endedSignIn.id}`);
    all.loggedOut = await logIn('admin');
    await api.call('', 'POST', '/logins/end', all.loggedOut);
    all.signInInvite = await api.invite({ sign_in: true });
    all.joiningHandOff = {
      token: (await api.call(all.signInInvite.token, 'POST', '/invite/sign-in', { hostname: 'laptop' })).body.secret,
    };
    const { code, secret } = (await api.call('', 'POST', '/logins', { hostname: 'laptop' })).body;
    await api.provider.confirm(api, 'admin', code);
    all.handOff = { token: secret };
    all.providersToken = { token: api.provider.seen.tokens.at(-1) };
    for (const [kind, { token }] of Object.entries(all)) credentials[kind] = token;
    await new Promise((wake) => setTimeout(wake, Date.parse(expired.expires_at) - Date.now() + 20));
  });

  const admins = ['root', 'admin', 'admin person', 'personsToken'];
  const approvers = [...admins, 'approver', 'approver person'];
  const ADMITTED = {
    viewer: [...approvers, 'viewer', 'viewer person'],
    approver: approvers,
    admin: admins,
    invite: ['invite', 'personsInvite', 'signInInvite'],
    device: ['device'],
  };

  test.each(ROUTES)('$method $path is open to $access alone', async ({ method, path, access }) => {
    // A fresh device, since one of the routes makes it leave.
    const tokens = { ...credentials, device: (await api.enrol()).token };
    const admitted = [];
    for (const [kind, token] of Object.entries({ ...tokens, hash: await sha256Hex(utf8(tokens[access] ?? '')) })) {
      const { status } = await api.call(token, method, concrete(path));
      expect(status).toBeLessThan(500);
      if (status !== 401 && status !== 403) admitted.push(kind);
    }
    const expected = access === 'anyone' ? [...Object.keys(tokens), 'hash'] : ADMITTED[access];
    expect(admitted.toSorted()).toEqual(expected.toSorted());
  });

  test('reads the scheme in any case, and no other scheme', async () => {
    const send = (authorization) => api.call('', 'GET', '/fleet', undefined, { authorization });
    expect((await send(`bEARER  ${api.adminToken}`)).status).toBe(200);
    for (const value of [api.adminToken, `Basic ${api.adminToken}`, 'Bearer', 'Bearer undefined', 'Bearer é']) {
      const answer = await send(value);
      expect([answer.status, answer.headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
    }
  });

  test('without an admin token, answers /healthz alone, even to devices enrolled before', async () => {
    const dir = scratchDir();
    const before = await freshServer(runtime, { dir });
    await before.init();
    const { token } = await before.enrol();
    await before.stop();

    const server = await freshServer(runtime, { dir, adminToken: '' });
    expect(await (await fetch(`${server.url}/healthz`)).json()).toEqual({ ok: true });
    for (const { method, path } of ROUTES) {
      expect(failureOf(await server.call(token, method, concrete(path)))).toBe('503 not_configured');
    }
  });

  test('the first key makes the fleet, and keeps it', async () => {
    const server = await freshServer(runtime);
    expect(failureOf(await server.admin('GET', '/fleet'))).toBe('404 no_fleet');
    expect(failureOf(await server.admin('POST', '/invites', { uses: 1, expires_in_seconds: 9 }))).toBe('404 no_fleet');

    const rivals = await Promise.all(times(5, generateKeyPair));
    const answers = await Promise.all(rivals.map(({ public_key }) => server.admin('POST', '/fleet', { public_key })));
    const [winner, ...losers] = answers.toSorted((a, b) => a.status - b.status);
    expect(winner).toMatchObject({ status: 201, body: { serial: 0 } });
    expect(losers.map(failureOf)).toEqual(times(4, () => '409 fleet_exists'));
    expect(await server.admin('POST', '/fleet', winner.body)).toMatchObject({ status: 200, body: winner.body });
  });

  test('keeps its data over a restart, and no token on disk', async () => {
    const dir = scratchDir();
    const first = await freshServer(runtime, { dir });
    await first.init();
    const [device, invite, sent] = [await first.enrol(), await first.invite(), reject()];
    await device.push([sent]);
    await first.stop();

    const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const disk = files.map((file) => readFileSync(join(file.parentPath, file.name), 'latin1')).join();
    expect(disk.includes(sent.id)).toBe(true);
    expect([device.token, invite.token, first.adminToken].filter((token) => disk.includes(token))).toEqual([]);

    const second = await freshServer(runtime, { dir, port: first.port });
    expect(await device.push([sent])).toEqual({ stored: 0, duplicates: 1, refused: [] });
    expect((await second.get('/records')).items).toMatchObject([sent]);
  });

  test('an invite gives its team, the fleet and the key', async () => {
    const who = { hostname: "Zoë's <b>Mac</b>", user: 'zoe', owner: 'zoe@example.com' };
    const { body } = await api.enrolWith((await api.invite({ team: 'données' })).token, { ...who, team: 'infra' });
    expect(body).toMatchObject({ team: 'données', fleet: (await api.get('/fleet')).id, public_key: keys.public_key });
    expect((await api.get('/devices?team=données')).items).toMatchObject([
      { id: body.device, ...who, state: 'active', health: null },
    ]);
  });

  test.each([1, 3])('racing enrolments take exactly the %i use(s) of an invite', async (uses) => {
    const { token } = await api.invite({ uses, team: `race-${uses}` });
    expect(failureOf(await api.enrolWith(token, { hostname: 7 }))).toBe('400 bad_request');
    const answers = await Promise.all(times(12, () => api.enrolWith(token)));
    expect(answers.filter(({ status }) => status !== 201).map(failureOf)).toEqual(
      times(12 - uses, () => '401 invite_used_up'),
    );
    expect((await api.get(`/devices?team=race-${uses}`)).items).toHaveLength(uses);
  });

  test('an invite expires', async () => {
    const { token, expires_at } = await api.invite({ expires_in_seconds: 1 });
    await new Promise((wake) => setTimeout(wake, Date.parse(expires_at) - Date.now() + 20));
    expect(failureOf(await api.enrolWith(token))).toBe('401 invite_expired');
  });

  test('a device that left or was revoked is told so, and its records stay', async () => {
    const [leaver, revoked, stayer] = [await api.enrol('gone'), await api.enrol('gone'), await api.enrol('gone')];
    await revoked.push([reject()]);
    expect((await leaver.call('DELETE', '/device')).status).toBe(204);
    expect((await api.admin('DELETE', `/devices/${revoked.id}`)).status).toBe(204);
    expect((await api.admin('DELETE', `/devices/${revoked.id}`)).status).toBe(204);

    expect(failureOf(await leaver.poll())).toBe('401 device_left');
    expect(failureOf(await revoked.call('DELETE', '/device'))).toBe('401 device_revoked');
    expect((await api.get('/devices?team=gone&state=active')).items).toMatchObject([{ id: stayer.id }]);
    expect((await api.get('/stats?team=gone')).devices).toEqual({ active: 1, left: 1, revoked: 1 });
    expect((await api.get(`/records?device=${revoked.id}`)).items).toHaveLength(1);
    expect(failureOf(await api.admin('DELETE', '/devices/nobody'))).toBe('404 not_found');
  });

  test("health is the caller's own, and devices come in pages", async () => {
    const devices = await Promise.all(times(5, () => api.enrol('paged')));
    expect((await devices[0].call('PUT', '/device/health', { ...health, device: devices[1].id })).status).toBe(204);
    const pages = await api.everyPage('/devices?team=paged&limit=2');
    expect(pages.map((page) => page.length)).toEqual([2, 2, 1]);
    expect(Object.fromEntries(pages.flat().map((device) => [device.id, device.health]))).toEqual(
      Object.fromEntries(devices.map(({ id }, index) => [id, index === 0 ? health : null])),
    );
  });
});
