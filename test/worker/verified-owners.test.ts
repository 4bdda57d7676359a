// Owners who sign in at a real provider, and the rule that nobody grants their own exception.
import { is } from 'drizzle-orm';
import { SQLiteTable } from 'drizzle-orm/sqlite-core';
import { afterAll, describe, expect, test } from 'vitest';
import * as tables from '../../worker/store/tables.ts';
import { startProvider } from '../support/oidc.ts';
import { createVisitor } from '../support/visitor.ts';
import { failureOf, health, reject } from './client.ts';
import { clockedFleet, liftablePolicy, MINUTE } from './clocked.ts';

const provider = await startProvider();
afterAll(provider.stop);

const HOLDGATE_OIDC_TEAMS = 'Web=eng-web;\r\n sre = CN=on call,OU=groups';
const ON_CALL = 'CN=on call,OU=groups';

async function openFleet(database = 'sqlite') {
  const api = await clockedFleet(database, { ...provider.variables, HOLDGATE_OIDC_TEAMS });
  await api.publish(await api.nextRelease({ stable: liftablePolicy }));

  /** All of a hand-off, up to the answer that the waiting command collects. */
  async function signIn(kind, token, login) {
    const { code, secret } = (await api.call(token, 'POST', `/${kind}/sign-in`, { hostname: 'laptop' })).body;
    await provider.confirm(api, login, code);
    return api.call(token, 'POST', `/${kind}/sign-in/collect`, { secret, user: 'dev', owner: 'boss@example.com' });
  }
  async function join(login, fields?) {
    const { body } = await signIn('invite', (await api.invite({ sign_in: true, ...fields })).token, login);
    return { id: body.enrolled.device, token: body.enrolled.token };
  }
  return {
    ...{ ...api, signIn, join },
    read: ({ id }) => api.get(`/devices/${id}`),
    ask: async ({ token }) =>
      (await api.call(token, 'POST', '/device/exceptions', { rule: 'r', reason: 'Why' })).body.id,
    grant: ({ token }, id) => api.call(token, 'POST', `/exceptions/${id}/grant`, {}),
    tokenFrom: async ({ token }, name) => (await api.call(token, 'POST', '/tokens', { name, role: 'admin' })).body,
  };
}

describe('an invite that requires a sign-in', () => {
  test.for(['sqlite', 'd1'])('gives the device an owner that nothing it sends can change (%s)', async (database) => {
    const fleet = await openFleet(database);
    const device = await fleet.join(provider.add('ana', ['eng-web']));
    await fleet.call(device.token, 'PUT', '/device/health', { ...health, owner: 'boss', owner_verified: false });
    expect(await fleet.read(device)).toMatchObject({ owner: 'ana@example.com', owner_verified: true, team: 'web' });
  });

  test('refuses the enrolment of 0.1.0 with what to do, and keeps its use', async () => {
    const fleet = await openFleet();
    const refused = await fleet.enrolWith((await fleet.invite({ sign_in: true })).token, { owner_verified: true });
    expect(failureOf(refused)).toBe('403 sign_in_required');
    expect(refused.body.error.message).toContain('0.2.0 or later');
    expect((await fleet.get('/invites')).items).toMatchObject([{ sign_in: true, used: 0 }]);
  });

  test('enrols nobody before the confirmation, twice, with another invite, or with an unverified address', async () => {
    const fleet = await openFleet();
    const [invite, other] = [await fleet.invite({ sign_in: true, uses: 5 }), await fleet.invite()];
    const { code, secret } = (await fleet.call(invite.token, 'POST', '/invite/sign-in', { hostname: 'a' })).body;
    const collect = ({ token }) => fleet.call(token, 'POST', '/invite/sign-in/collect', { secret, user: 'dev' });
    expect((await collect(invite)).body).toEqual({ enrolled: null });
    await provider.confirm(fleet, provider.add('ana', ['admins']), code);
    expect(failureOf(await fleet.call('', 'POST', '/logins/collect', { secret }))).toBe('401 unauthorized');
    expect([await collect(other), await collect(invite), await collect(invite)].map(({ status }) => status)).toEqual([
      401, 200, 401,
    ]);
    const unverified = await fleet.signIn('invite', invite.token, provider.add('eve', [], { email_verified: false }));
    expect(unverified.body.error.message).toContain('has not verified');
    expect((await fleet.get('/devices')).items).toHaveLength(1);
  });

  test('cannot be made on a server that has no provider', async () => {
    const fleet = await clockedFleet();
    expect((await fleet.invite({ sign_in: true })).error.code).toBe('no_sso');
  });
});

test("teams follow the owner's groups whenever the provider is heard from, beside those that were given", async () => {
  const fleet = await openFleet();
  const device = await fleet.join(provider.add('ana', ['viewers', 'eng-web', 'sre']), { team: 'laptops' });
  const teams = async () => (await fleet.read(device)).teams;
  expect(await teams()).toEqual(['laptops', 'web']);

  const { token } = await provider.logIn(fleet, provider.add('ana', ['viewers', ON_CALL]));
  expect(await teams()).toEqual(['laptops', 'sre']);
  await fleet.admin('PUT', `/devices/${device.id}/team`, { teams: ['sre', 'data'] });
  provider.add('ana', ['viewers', 'eng-web'], { email: 'ana.ng@example.com' });
  fleet.clock.now += 6 * MINUTE;
  await fleet.call(token, 'GET', '/whoami');
  expect(await fleet.read(device)).toMatchObject({ teams: ['data', 'web'], owner: 'ana.ng@example.com' });

  // Someone with no role cannot open the dashboard, and is heard of all the same.
  await provider.visit(fleet, provider.add('ana', [ON_CALL]));
  expect(await teams()).toEqual(['data', 'sre']);
  expect((await fleet.actions('device.move')).map(({ actor }) => actor.id)).toEqual([
    'server',
    'server',
    'root',
    'server',
  ]);
});

test.for(['web', 'web=a,sre=b', 'no team=a'])('the setting %j is refused', async (value) => {
  const fleet = await openFleet();
  fleet.services.variables = { ...fleet.services.variables, HOLDGATE_OIDC_TEAMS: value };
  expect((await fleet.admin('GET', '/fleet')).body.error.message).toContain('HOLDGATE_OIDC_TEAMS');
});

test('a declared name passes for a verified one nowhere', async () => {
  const fleet = await openFleet();
  const real = await fleet.join(provider.add('ana'));
  const fake = await fleet.enrol(undefined, { owner: 'ana@example.com', owner_verified: true, ownerId: 'x' });
  for (const { token } of [real, fake]) {
    const records = [reject({ verified_owner: 'boss@example.com', owner_verified: true })];
    await fleet.call(token, 'POST', '/device/records', { records });
    fleet.clock.now++;
    await fleet.ask({ token });
  }
  const ids = async (verified) => (await fleet.get(`/devices?verified=${verified}`)).items.map(({ id }) => id);
  expect([await ids(true), await ids(false)]).toEqual([[real.id], [fake.id]]);
  expect((await fleet.get('/exceptions')).items.map(({ device }) => device.owner_verified)).toEqual([false, true]);
  expect((await fleet.events('exception.requested')).map(({ text }) => text.split(' on ')[0])).toEqual([
    '[verified] ana@example.com',
    '[self-declared] ana@example.com',
  ]);
  expect(JSON.stringify(await fleet.get('/records'))).not.toMatch(/verified/);
  const rows = (await fleet.admin('GET', '/export?format=csv')).text.trim().split('\r\n');
  expect(rows.map((row) => row.split(',').slice(-2).join())).toEqual([
    'verified_owner,self_declared_owner',
    '"ana@example.com",',
    ',"ana@example.com"',
  ]);
  const visitor = createVisitor(fleet.url, fleet.transport);
  await visitor.post('/sign-in', { token: fleet.adminToken });
  const badges = async (path) => new Set((await visitor.get(path)).all(/class="badge \w+">(Verified|Self-declared)</g));
  expect([await badges(`/devices/${real.id}`), await badges(`/devices/${fake.id}`)]).toEqual([
    new Set(['Verified']),
    new Set(['Self-declared']),
  ]);
});

describe('nobody grants their own exception', () => {
  test('with their login, on the dashboard, with a token that they made, or under a new address', async () => {
    const fleet = await openFleet();
    const id = await fleet.ask(await fleet.join(provider.add('ana', ['admins'])));
    const [login, colleague] = [
      await provider.logIn(fleet, 'ana'),
      await provider.logIn(fleet, provider.add('bo', ['admins'])),
    ];
    const made = await fleet.tokenFrom(login, 'robot');
    const madeByMade = await fleet.tokenFrom(made, 'other robot');
    const renamed = await provider.logIn(fleet, provider.add('ana', ['admins'], { email: 'new@example.com' }));
    for (const holder of [login, made, madeByMade, renamed]) {
      expect((await fleet.grant(holder, id)).body.error.message).toContain('nobody grants their own exception');
    }
    const { visitor } = await provider.visit(fleet, 'ana');
    expect((await visitor.get('/exceptions')).text).toContain('Your own request');
    await visitor.post(`/exceptions/${id}/grant`, {});
    expect((await fleet.get(`/exceptions/${id}`)).state).toBe('pending');
    expect((await fleet.grant(colleague, id)).body).toMatchObject({ state: 'granted', decided_by: 'bo@example.com' });
  });

  test('by lending the device to a colleague', async () => {
    const fleet = await openFleet();
    const device = await fleet.join(provider.add('ana', ['approvers']));
    const lent = await fleet.signIn('device', device.token, provider.add('bo'));
    expect(lent.body.error.message).toContain('verified owner is not bo@example.com');
    expect((await fleet.read(device)).owner).toBe('ana@example.com');
  });

  test("by granting under another's declared name, and then verifying the device", async () => {
    const fleet = await openFleet();
    const device = await fleet.enrol(undefined, { owner: 'bo@example.com' });
    const [id, login] = [await fleet.ask(device), await provider.logIn(fleet, provider.add('ana', ['approvers']))];
    expect((await fleet.grant(login, id)).status).toBe(200);
    const { body } = await fleet.signIn('device', device.token, 'ana');
    expect(body.verified).toEqual({ owner: 'ana@example.com', teams: [] });
    expect((await fleet.get(`/exceptions/${id}`)).state).toBe('revoked');
    expect(failureOf(await fleet.grant(login, await fleet.ask(device)))).toBe('403 forbidden');
  });

  test.for(['sqlite', 'd1'])(
    "under a token's name that the device declared, but the server's secret can (%s)",
    async (database) => {
      const fleet = await openFleet(database);
      const root = { token: fleet.adminToken };
      const id = await fleet.ask(await fleet.enrol(undefined, { owner: ' ANA Ng' }));
      const named = await fleet.tokenFrom(root, 'Ana NG');
      const made = await fleet.tokenFrom(named, 'robot');
      for (const holder of [named, made, await fleet.tokenFrom(made, 'other robot')]) {
        expect(failureOf(await fleet.grant(holder, id))).toBe('403 forbidden');
      }
      expect((await fleet.grant(root, id)).status).toBe(200);
    },
  );
});

test('erasing an owner leaves their address, subject and machine in no table', async () => {
  const fleet = await openFleet();
  const login = provider.add('subject-of-zoe', ['eng-web'], { email: 'zoe@example.com' });
  await fleet.ask(await fleet.join(login));
  await fleet.signIn('device', (await fleet.enrol()).token, login);
  const everything = async () => {
    const all = Object.values(tables).filter((table) => is(table, SQLiteTable));
    return JSON.stringify(await Promise.all(all.map((table) => fleet.db.select().from(table))));
  };
  expect(await everything()).toMatch(/subject-of-zoe/);
  expect((await fleet.admin('POST', '/erasures', { owner: 'Zoe@example.com' })).body.devices).toBe(2);
  expect(await everything()).not.toMatch(/zoe|laptop/);
});
