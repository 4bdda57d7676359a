import { expect, test } from 'vitest';
import { HAND_OFF_PATH } from '../../../schema/sign-in.ts';
import { createVisitor } from '../../support/visitor.ts';
import { failureOf, times } from '../client.ts';
import { clockedFleet, MINUTE } from '../clocked.ts';
import { fleetWithProvider } from './fleet.ts';

async function started(settings?) {
  const { api, provider } = await fleetWithProvider('sqlite', settings);
  const start = (hostname = '<b>laptop</b>') => api.call('', 'POST', '/logins', { hostname });
  const { code, secret } = (await start()).body;
  const collect = (given = secret) => api.call('', 'POST', '/logins/collect', { secret: given });
  async function signInFor(its = code) {
    const { visitor, answer } = await provider.visit(api, 'ada', `${HAND_OFF_PATH}?code=${its}`);
    return { visitor, answer, offer: answer.all(/name="offer" value="([^"]*)"/g)[0] };
  }
  return { api, provider, start, code, collect, signInFor };
}

test('signing in gives the command nothing until the person confirms, and then one token', async () => {
  const { code, collect, signInFor } = await started();
  const { visitor, answer, offer } = await signInFor();
  expect(answer.text).toContain(
    `<b>laptop</b> is waiting. That machine will act as ada@example.com, with the role admin.${code}`,
  );
  expect((await collect()).body).toEqual({ login: null });

  const confirm = async () => (await visitor.post(HAND_OFF_PATH, { code, offer })).status;
  expect([await confirm(), await confirm()]).toEqual([200, 200]);
  expect(failureOf(await collect(code))).toBe('401 unauthorized');
  const answers = await Promise.all(times(4, () => collect()));
  expect(answers.map(({ status }) => status).toSorted()).toEqual([200, 401, 401, 401]);
  expect([await confirm(), (await collect()).status]).toEqual([200, 401]);
  expect((await visitor.get('/')).location).toBe('/sign-in');
});

test('a confirmation counts only for its own code, and from the page that asked for it', async () => {
  const { start, code, collect, signInFor } = await started();
  const [{ visitor, offer }, other] = [await signInFor(), await signInFor((await start()).body.code)];
  for (const wrong of ['', 'wrong', other.offer]) {
    expect((await visitor.post(HAND_OFF_PATH, { code, offer: wrong })).status).toBe(404);
  }
  expect((await visitor.post(HAND_OFF_PATH, { code, offer }, { 'sec-fetch-site': 'cross-site' })).status).toBe(403);
  expect((await collect()).body).toEqual({ login: null });
});

test.each([
  ['refuses', ['admins'], { refuse: '' }, /refused in the browser/],
  ['has no role', ['staff'], {}, /eve@example.com has no role/],
])('the command is told when the person %s', async (_, groups, fields, words) => {
  const { api, provider, code, collect } = await started();
  await provider.confirm(api, provider.add('eve', groups), code, fields);
  expect((await provider.confirm(api, 'ada', code)).status).toBe(404);
  expect((await collect()).body.error).toEqual({ code: 'sign_in_refused', message: expect.stringMatching(words) });
});

test('a request lasts ten minutes', async () => {
  const { api, provider, code, collect } = await started();
  await provider.confirm(api, 'ada', code);
  api.clock.now += 10 * MINUTE;
  expect(failureOf(await collect())).toBe('401 unauthorized');
});

test("collecting late does not put off the provider's next check", async () => {
  const { api, provider, code, collect } = await started();
  await provider.confirm(api, 'ada', code);
  provider.people.delete('ada');
  api.clock.now += 9 * MINUTE;
  expect(failureOf(await api.call((await collect()).body.login.token, 'GET', '/whoami'))).toBe('401 sign_in_ended');
});

test('a code can be typed in any case, with or without its dash', async () => {
  const { api, code } = await started();
  const page = await createVisitor(api.url, api.transport).get(
    `${HAND_OFF_PATH}?typed=+${code.toLowerCase().replace('-', '+')}`,
  );
  expect(page.html).toContain(`href="${HAND_OFF_PATH}?code=${code}"`);
});

test('starting requests and guessing codes count against an address', async () => {
  const { api, start } = await started({ HOLDGATE_ANONYMOUS_REQUESTS: '2' });
  api.clock.now += 60 * MINUTE;
  const guess = async () => (await createVisitor(api.url, api.transport).get(`${HAND_OFF_PATH}?code=B`)).status;
  expect([(await start()).status, await guess(), await guess(), (await start()).status]).toEqual([201, 404, 429, 429]);
});

test('a server without a provider says so, and offers none', async () => {
  const api = await clockedFleet();
  const visitor = createVisitor(api.url, api.transport);
  expect(failureOf(await api.call('', 'POST', '/logins', { hostname: 'laptop' }))).toBe('404 no_sso');
  expect((await visitor.get('/sign-in/provider')).status).toBe(404);
  expect((await visitor.get('/sign-in')).text).not.toContain('single sign-on');
});
