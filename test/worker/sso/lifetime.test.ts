// When a sign-in ends, and the tokens that were made with it.
import { describe, expect, test } from 'vitest';
import { handOffs, personSignIns } from '../../../worker/store/tables.ts';
import { failureOf, times } from '../client.ts';
import { HOUR, MINUTE } from '../clocked.ts';
import { fleetWithProvider } from './fleet.ts';

async function adaLoggedIn(database?) {
  const fleet = await fleetWithProvider(database);
  const { api, provider } = fleet;
  const ada = await provider.logIn(api, 'ada');
  const mint = async (name, token = ada.token, fields = {}) =>
    (await api.call(token, 'POST', '/tokens', { name, role: 'admin', ...fields })).body;
  function pass(ms) {
    api.clock.now += ms;
  }
  return { ...fleet, ada, mint, pass };
}

describe.each(['sqlite', 'd1'])('%s', (database) => {
  test('parallel requests ask the provider once every five minutes, with the refresh token that it gave last', async () => {
    const { provider, whoami, ada, pass } = await adaLoggedIn(database);
    for (const [wait, refreshes] of [
      [4 * MINUTE, 0],
      [MINUTE, 1],
      [5 * MINUTE, 2],
      [HOUR, 3],
    ]) {
      pass(wait);
      const answers = await Promise.all(times(6, () => whoami(ada.token)));
      expect([answers.map(({ status }) => status), provider.seen.refreshes]).toEqual([Array(6).fill(200), refreshes]);
    }
    provider.people.delete('ada');
    pass(5 * MINUTE);
    const answers = await Promise.all(times(6, () => whoami(ada.token)));
    expect(answers.map(failureOf)).toEqual(Array(6).fill('401 sign_in_ended'));
  });
});

test.each([
  ['is removed', (provider) => provider.people.delete('ada'), /provider refused \(invalid_grant/],
  ['leaves the group', (provider) => provider.add('ada', ['staff']), /has no role/],
  [
    'loses a verified address',
    (provider) => provider.add('ada', ['admins'], { email_verified: false }),
    /not verified/,
  ],
  [
    'turns into somebody else',
    (provider) => Object.assign(provider.faults, { idToken: { sub: 'bo' } }),
    /somebody else/,
  ],
])('a person who %s is out of the terminal, the browser and their tokens for good', async (_, change, words) => {
  const { api, provider, whoami, ada, mint, pass } = await adaLoggedIn();
  const { visitor } = await provider.visit(api, 'ada');
  const made = await mint('made');
  const madeByMade = await mint('made by made', made.token);
  change(provider);
  pass(5 * MINUTE);
  expect(failureOf(await whoami(madeByMade.token))).toBe('401 sign_in_ended');
  expect((await whoami(ada.token)).body.error.message).toMatch(words);
  expect(await visitor.get('/')).toMatchObject({ status: 401, text: expect.stringMatching(words) });

  provider.add('ada', ['admins']);
  for (const { token } of [ada, made, madeByMade]) expect((await whoami(token)).status).toBe(401);
  expect((await api.get('/tokens')).items.map(({ state }) => state)).toEqual(['revoked', 'revoked']);
  expect(await api.actions('sign_in.end')).toMatchObject(times(2, () => ({ actor: { id: 'server' } })));
});

test("a change of groups or of the settings changes the role, of the person's tokens too", async () => {
  const { provider, whoami, change, ada, mint, pass } = await adaLoggedIn();
  const made = await mint('made');
  const roles = async () => [(await whoami(ada.token)).body.role, (await whoami(made.token)).body.role];
  provider.add('ada', ['viewers']);
  pass(5 * MINUTE);
  expect(await roles()).toEqual(['viewer', 'viewer']);
  change({ HOLDGATE_OIDC_APPROVERS: 'domain:example.com' });
  expect(await roles()).toEqual(['approver', 'approver']);
});

test.each(['/token', '/me'])('while %s is down nobody is let through, and nobody is signed out', async (down) => {
  const { provider, whoami, ada, pass } = await adaLoggedIn();
  provider.faults.down = down;
  pass(5 * MINUTE);
  expect(failureOf(await whoami(ada.token))).toBe('503 provider_unavailable');
  provider.faults.down = undefined;
  expect((await whoami(ada.token)).status).toBe(200);
});

test.each([
  ['twelve hours', false, 12 * HOUR],
  ['fifteen minutes without a refresh token', true, 15 * MINUTE],
])('a sign-in lasts %s, and its row goes a day later', async (_, noRefreshToken, lifetime) => {
  const { api, provider, whoami } = await fleetWithProvider();
  provider.faults.noRefreshToken = noRefreshToken;
  const { token } = await provider.logIn(api, 'ada');
  api.clock.now += lifetime - 1;
  expect((await whoami(token)).status).toBe(200);
  api.clock.now += 1;
  expect((await whoami(token)).body.error.message).toMatch(/expired at .* run `holdgate fleet login URL` again/);
  await api.tick(25 * HOUR - (api.clock.now % HOUR));
  expect([await api.db.select().from(personSignIns), await api.db.select().from(handOffs)]).toEqual([[], []]);
});

test.each([
  ['another provider', { HOLDGATE_OIDC_ISSUER: 'http://127.0.0.1/other' }],
  ['another secret', { HOLDGATE_ADMIN_TOKEN: 'other' }],
  ['no roles', { HOLDGATE_OIDC_ADMINS: '' }],
])('a sign-in ends when the server gets %s', async (_, variables) => {
  const { whoami, change, ada, pass } = await adaLoggedIn();
  change(variables);
  pass(5 * MINUTE);
  expect(failureOf(await whoami(ada.token))).toBe('401 sign_in_ended');
});

test("the database holds none of the provider's tokens, and none of its own, in the clear", async () => {
  const { api, provider, whoami, ada, pass } = await adaLoggedIn();
  pass(5 * MINUTE);
  await whoami(ada.token);
  const { code, secret } = (await api.call('', 'POST', '/logins', { hostname: 'laptop' })).body;
  await provider.confirm(api, 'bo', code);
  const stored = JSON.stringify([await api.db.select().from(personSignIns), await api.db.select().from(handOffs)]);
  expect(provider.seen.tokens).toHaveLength(9);
  expect([...provider.seen.tokens, ada.token, secret].filter((token) => stored.includes(token))).toEqual([]);
});

test("a person's token outlasts their sign-in only when another admin keeps it", async () => {
  const { api, provider, whoami, ada, mint, pass } = await adaLoggedIn();
  const [kept, left] = [await mint('kept', ada.token, { expires_in_seconds: 86_400 }), await mint('left')];
  expect(left).toMatchObject({ ends_with_sign_in: true, expires_at: ada.expires_at, created_by: 'ada@example.com' });

  const keep = ({ token }, { id }) => api.call(token, 'POST', `/tokens/${id}/keep`);
  const [adaAgain, bo] = [await provider.logIn(api, 'ada'), await provider.logIn(api, 'bo')];
  for (const own of [ada, adaAgain, left, kept]) expect(failureOf(await keep(own, kept))).toBe('403 forbidden');
  expect((await keep(bo, kept)).status).toBe(204);
  expect(failureOf(await keep(kept, left))).toBe('403 forbidden');

  await api.admin('DELETE', `/sign-ins/${ada.id}`);
  expect(failureOf(await keep(bo, left))).toBe('409 state_conflict');
  pass(23 * HOUR);
  expect((await whoami(kept.token)).body).toMatchObject({ name: 'kept', person: { subject: 'ada' } });
  pass(HOUR);
  expect(failureOf(await whoami(kept.token))).toBe('401 token_expired');
});

describe("a person's invite", () => {
  const WEEK = 7 * 24 * HOUR;
  async function adaInviting() {
    const fleet = await adaLoggedIn();
    const { api, ada } = fleet;
    const invite = async (fields = {}, by = ada.token) =>
      (await api.call(by, 'POST', '/invites', { uses: 9, expires_in_seconds: WEEK / 1000, ...fields })).body;
    return { ...fleet, invite, use: ({ token }) => api.call(token, 'GET', '/invite/release') };
  }

  test.each([
    ['is removed', (provider) => provider.people.delete('ada')],
    ['is no longer an admin', (provider) => provider.add('ada', ['viewers'])],
  ])('lets nobody join once its maker %s, though they never come back', async (_, change) => {
    const { api, provider, invite, use, mint, pass } = await adaInviting();
    const [own, byToken] = [await invite(), await invite({}, (await mint('made')).token)];
    const withSignIn = await invite({ sign_in: true });
    expect((await api.enrolWith(own.token)).status).toBe(201);
    change(provider);
    pass(5 * MINUTE);
    for (const { token } of [own, byToken]) expect(failureOf(await api.enrolWith(token))).toBe('401 invite_revoked');
    pass(WEEK - HOUR);
    expect((await use(withSignIn)).status).toBe(200);
  });

  test('outlasts their sign-in only when another admin keeps it', async () => {
    const { api, provider, ada, invite, use, pass } = await adaInviting();
    const [kept, left] = [await invite(), await invite()];
    expect(left).toMatchObject({ ends_with_sign_in: true, expires_at: ada.expires_at });
    const keep = ({ token }, { id }) => api.call(token, 'POST', `/invites/${id}/keep`);
    const bo = await provider.logIn(api, 'bo');
    expect(failureOf(await keep(ada, kept))).toBe('403 forbidden');
    expect((await keep(bo, kept)).status).toBe(204);

    provider.faults.down = '/';
    pass(5 * MINUTE);
    expect(failureOf(await use(left))).toBe('503 provider_unavailable');
    expect((await api.call('', 'POST', '/logins/end', ada)).status).toBe(204);
    expect(failureOf(await use(left))).toBe('401 invite_revoked');
    expect(failureOf(await keep({ token: api.adminToken }, left))).toBe('409 state_conflict');
    pass(WEEK - HOUR);
    expect((await use(kept)).status).toBe(200);
    pass(HOUR);
    expect(failureOf(await use(kept))).toBe('401 invite_expired');
  });
});

test('a token cannot be named as a person is', async () => {
  const { mint } = await adaLoggedIn();
  expect((await mint('bo@example.com')).error.code).toBe('name_taken');
});

test("signing out of a browser leaves a terminal's sign-in, even one whose token was pasted there", async () => {
  const { api, provider, whoami, ada } = await adaLoggedIn();
  const { visitor } = await provider.visit(api, 'ada');
  await visitor.signIn(ada.token);
  await visitor.post('/sign-out');
  expect((await whoami(ada.token)).status).toBe(200);
});

test('erasing a person deletes their sign-ins', async () => {
  const { api, whoami, ada } = await adaLoggedIn();
  await api.enrol(undefined, { owner: 'ada@example.com' });
  await api.admin('POST', '/erasures', { owner: 'Ada@example.com' });
  expect([(await whoami(ada.token)).status, (await api.get('/sign-ins')).items]).toEqual([401, []]);
});
