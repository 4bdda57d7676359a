import { describe, expect, test, vi } from 'vitest';
import { app } from '../../worker/app.ts';
import { RUNTIMES } from '../support/servers.ts';
import { clientFor, failureOf, freshServer, reject, times } from './client.ts';
import { clockedFleet, MINUTE } from './clocked.ts';

const LIMITS = { HOLDGATE_DEVICE_REQUESTS: '5', HOLDGATE_ANONYMOUS_REQUESTS: '3' };

/** The server's minute can end on the way, once. */
async function untilRefused(request) {
  for (let sent = 0; sent <= 10; sent++) {
    const answer = await request();
    if (answer.status === 429) return answer;
  }
}

test.for(RUNTIMES)('on %s, a device and a stranger are each told when to come back', async (runtime) => {
  const api = await freshServer(runtime, { variables: LIMITS });
  await api.init();
  const [noisy, quiet] = [await api.enrol(), await api.enrol()];
  for (const request of [() => noisy.poll(), () => api.call('hgd_wrong', 'GET', '/device/release')]) {
    const answer = await untilRefused(request);
    expect(failureOf(answer)).toBe('429 rate_limited');
    expect(answer.headers.get('retry-after')).toMatch(/^([1-9]|[1-5]\d|60)$/);
  }
  expect((await quiet.poll()).status).toBe(204);
});

describe('in one minute', () => {
  let minutesUsed = 0;

  async function limitedFleet(settings = LIMITS) {
    const fleet = await clockedFleet('sqlite', settings);
    minutesUsed += 100;
    fleet.clock.now = (Math.floor(fleet.clock.now / MINUTE) + minutesUsed) * MINUTE + 15_000;
    const from = (address) => (url, init) => app.request(url, init, { ...fleet.services, address });
    return { ...fleet, from, at: (address) => clientFor(fleet, from(address)) };
  }

  test('a device past its limit costs no query, and is served again when it was told', async () => {
    const fleet = await limitedFleet();
    const device = await fleet.enrol();
    const upload = () => device.call('POST', '/device/records', { records: [reject()] });
    const burst = await Promise.all(times(8, upload));
    expect(burst.map(({ status }) => status).sort()).toEqual([200, 200, 200, 200, 200, 429, 429, 429]);

    const spies = ['select', 'insert', 'update', 'batch'].map((method) => vi.spyOn(fleet.db, method));
    expect((await upload()).headers.get('retry-after')).toBe('45');
    for (const spy of spies) expect(spy).not.toHaveBeenCalled();
    expect((await fleet.get('/records')).items).toHaveLength(5);

    fleet.clock.now += 45_000;
    expect((await upload()).status).toBe(200);
  });

  test('by default, the 400 batches of a full outbox go through', async () => {
    const device = await (await limitedFleet({})).enrol();
    for (let batch = 0; batch < 400; batch++) expect((await device.push([reject()])).stored).toBe(1);
  });

  test("a flood from an office's address holds back none of its devices, invites or API tokens", async () => {
    const fleet = await limitedFleet();
    const office = fleet.at('192.0.2.1');
    const { token: invite } = await office.invite({ uses: 20 });
    const { token: viewer } = (await office.admin('POST', '/tokens', { name: 'ci', role: 'viewer' })).body;
    await untilRefused(() => office.call('', 'GET', '/fleet'));

    for (let joined = 0; joined < 20; joined++) {
      const { token } = (await office.enrolWith(invite)).body;
      expect((await office.call(token, 'GET', '/device/release')).status).toBe(204);
    }
    expect((await office.call(viewer, 'GET', '/fleet')).status).toBe(200);
    expect(failureOf(await fleet.at('192.0.2.2').call('', 'GET', '/fleet'))).toBe('401 unauthorized');
  });

  test("the server's secret cannot be guessed faster than the limit, by the API or the sign-in form", async () => {
    const fleet = await limitedFleet();
    const signIn = (token) =>
      fleet.from('192.0.2.1')(`${fleet.url}/sign-in`, {
        method: 'POST',
        headers: { origin: fleet.url, 'sec-fetch-site': 'same-origin' },
        body: new URLSearchParams({ token }),
      });
    for (const guess of ['a', 'b', 'c']) expect((await signIn(guess)).status).toBe(401);
    expect((await signIn(fleet.adminToken)).headers.get('retry-after')).toBe('45');
    expect(failureOf(await fleet.at('192.0.2.1').admin('GET', '/fleet'))).toBe('429 rate_limited');
    expect((await fleet.at('192.0.2.2').admin('GET', '/fleet')).status).toBe(200);
  });

  test('downloads count, and the health check does not', async () => {
    const fleet = await limitedFleet();
    const paths = [...times(4, () => '/install.sh'), `/packages/${'0'.repeat(64)}.tgz`, '/healthz'];
    const statuses = [];
    for (const path of paths) statuses.push((await fleet.from('192.0.2.1')(fleet.url + path)).status);
    expect(statuses).toEqual([200, 200, 200, 429, 429, 200]);
  });
});
