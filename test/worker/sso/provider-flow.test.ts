// Signing in through a real provider, on every runtime.
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { RUNTIMES } from '../../support/servers.ts';
import { createVisitor } from '../../support/visitor.ts';
import { failureOf, useFleet } from '../client.ts';

describe.each(RUNTIMES)('%s', (runtime) => {
  const api = useFleet(runtime, { sso: true });
  beforeAll(() => void api.provider.add('ada', ['staff', 'admins'], { email: 'Ada@Example.com' }));
  afterEach(() => void Object.assign(api.provider.faults, { idToken: undefined, down: undefined }));

  const count = async () => (await api.get('/sign-ins')).items.length;

  async function expectRefusal(attempt, words) {
    const before = await count();
    const { visitor, answer } = await attempt();
    expect([answer.status, answer.text]).toEqual([403, expect.stringMatching(words)]);
    expect((await visitor.get('/')).location).toBe('/sign-in');
    expect(await count()).toBe(before);
  }

  async function halfway() {
    const visitor = createVisitor(api.url);
    const { location } = await visitor.get('/sign-in/provider');
    return { visitor, location, back: await api.provider.authorize(location, 'ada') };
  }

  test('a person signs in, lands where they were going, and the audit log names them', async () => {
    const { visitor, answer } = await api.provider.visit(api, 'ada', '/sign-in/provider?next=/tokens');
    expect(answer.location).toBe('/tokens');
    expect((await visitor.post('/tokens/new', { name: 'ci', role: 'viewer', lifetime: '60' })).status).toBe(200);
    await visitor.post('/sign-out');
    const actor = { id: expect.stringMatching(/^person-/), name: 'ada@example.com' };
    expect((await api.get('/audit?limit=3')).items).toMatchObject(
      ['sign_in.end', 'token.create', 'sign_in.start'].map((action) => ({ action, actor })),
    );
    expect((await api.get('/sign-ins')).items[0]).toMatchObject({ state: 'ended', role: 'admin', hostname: null });
  });

  test('asks with PKCE, a state and a nonce that are new each time, and returns to this dashboard alone', async () => {
    const asked = async () => Object.fromEntries(new URL((await halfway()).location).searchParams);
    const [first, second] = [await asked(), await asked()];
    expect(first).toMatchObject({ code_challenge_method: 'S256', scope: 'openid email profile offline_access groups' });
    for (const name of ['state', 'nonce', 'code_challenge']) expect(first[name]).not.toBe(second[name]);
    const { answer } = await api.provider.visit(api, 'ada', '/sign-in/provider?next=https://evil.example//x');
    expect(answer.location).toBe('/x');
  });

  test.each([
    ['a wrong issuer', { iss: 'https://other.example' }, /another issuer/],
    ['a wrong audience', { aud: 'other' }, /another audience/],
    ['a wrong nonce', { nonce: 'other' }, /wrong nonce/],
    ['no nonce', { nonce: undefined }, /nonce/],
    ['an expired token', { exp: 1 }, /has expired/],
    ['a forged token', { name: 'Other', forged: true }, /signature/],
  ])('%s gets a clear refusal and no sign-in', (_, claims, words) => {
    api.provider.faults.idToken = claims;
    return expectRefusal(() => api.provider.visit(api, 'ada'), words);
  });

  test.each([
    ['an unverified email', ['admins'], { email_verified: false }, /not verified the email address eve@example.com/],
    ['an email that nothing calls verified', ['admins'], { email_verified: undefined }, /not verified/],
    ['no email', ['admins'], { email: undefined }, /no email address/],
    ['a person in no group that has a role', ['staff'], {}, /has no role here/],
  ])('%s gets a clear refusal and no sign-in', (_, groups, claims, words) =>
    expectRefusal(() => api.provider.visit(api, api.provider.add('eve', groups, claims)), words),
  );

  test("the provider's own refusal is passed on", () =>
    expectRefusal(() => api.provider.visit(api, 'nobody'), /provider refused \(access_denied/));

  test.each([
    ['a wrong state', (back) => back.replace(/state=[^&]*/, 'state=other'), /wrong state/],
    ['no state', (back) => back.replace(/state=[^&]*/, ''), /wrong state/],
    ['an answer from another issuer', (back) => back.replace(/iss=[^&]*/, 'iss=https://other.example'), /issuer/],
    [
      "another sign-in's code",
      (back, other) => back.replace(/code=[^&]*/, other.match(/code=[^&]*/)[0]),
      /invalid_grant/,
    ],
  ])('%s gets a clear refusal and no sign-in', async (_, change, words) => {
    const [{ visitor, back }, other] = [await halfway(), await halfway()];
    await expectRefusal(async () => ({ visitor, answer: await visitor.get(change(back, other.back)) }), words);
  });

  test('an answer is good only in the browser that asked for it', async () => {
    const [{ back }, { visitor }] = [await halfway(), await halfway()];
    await expectRefusal(async () => ({ visitor, answer: await visitor.get(back) }), /wrong state/);
  });

  test('a provider that is down is called so', async () => {
    api.provider.faults.down = '/token';
    const { answer } = await api.provider.visit(api, 'ada');
    expect([answer.status, answer.text]).toEqual([503, expect.stringContaining('could not be asked')]);
  });

  test('a login gives a token for twelve hours, which an admin can end', async () => {
    const { token, id, expires_at } = await api.provider.logIn(api, 'ada');
    expect(Math.round((Date.parse(expires_at) - Date.now()) / 3_600_000)).toBe(12);
    expect((await api.call(token, 'GET', '/whoami')).body).toMatchObject({
      name: 'ada@example.com',
      role: 'admin',
      person: { issuer: api.provider.issuer, subject: 'ada', email: 'ada@example.com', groups: ['staff', 'admins'] },
    });
    await api.admin('DELETE', `/sign-ins/${id}`);
    expect(failureOf(await api.call(token, 'GET', '/whoami'))).toBe('401 sign_in_ended');
  });
});
