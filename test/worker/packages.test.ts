import { createHash, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MAX_PACKAGE_BYTES, tarballPath } from '../../schema/package.ts';
import { readMigrations } from '../../scripts/migrations.ts';
import { app } from '../../worker/app.ts';
import { expireDevices } from '../../worker/jobs/expire-devices.ts';
import { openSqlite, toDatabase } from '../../worker/runtimes/sqlite.ts';
import { RUNTIMES } from '../support/servers.ts';
import { clientFor, failureOf, reject, scratchDir, useFleet } from './client.ts';

const HOUR = 3_600_000;
const hashOf = (bytes) => createHash('sha256').update(bytes).digest('hex');
const upload = (api, bytes, sha256 = hashOf(bytes)) =>
  api.admin('PUT', `/packages/${sha256}`, { base64: bytes.toString('base64') });

describe.each(RUNTIMES)('%s', (runtime) => {
  const api = useFleet(runtime);

  test('serves the installer and the largest tarball byte for byte, with no token', async () => {
    const script = await fetch(`${api.url}/install.sh`);
    expect(await script.text()).toBe(readFileSync('worker/downloads/install.sh', 'utf8'));

    const tarball = randomBytes(MAX_PACKAGE_BYTES);
    expect((await upload(api, tarball)).status).toBe(204);
    const served = await fetch(api.url + tarballPath(hashOf(tarball)));
    expect(served.headers.get('cache-control')).toContain('immutable');
    expect(hashOf(await served.bytes())).toBe(hashOf(tarball));
  });

  test('stores nothing that is damaged or too large', async () => {
    const sha256 = hashOf('meant');
    expect(failureOf(await upload(api, Buffer.from('came'), sha256))).toBe('400 bad_request');
    expect(failureOf(await api.admin('PUT', `/packages/${sha256}`, { base64: '*' }))).toBe('400 bad_request');
    expect(failureOf(await upload(api, Buffer.alloc(MAX_PACKAGE_BYTES + 1000)))).toBe('413 too_large');
    expect((await fetch(api.url + tarballPath(sha256))).status).toBe(404);
  });

  test('an invite reads the release without being used', async () => {
    const { token } = await api.invite({ team: 'ci' });
    const read = async () => (await api.call(token, 'GET', '/invite/release')).body;
    expect(await read()).toMatchObject({ release: null, team: 'ci' });
    await api.publish(await api.nextRelease());
    expect(await read()).toMatchObject({ release: (await api.get('/releases/1')).release, uses_left: 1 });
  });
});

/** The app in this process, on real SQLite, with a clock that the test turns. */
async function fleetWithClock() {
  const sqlite = openSqlite(join(scratchDir(), 'fleet.db'), readMigrations());
  onTestFinished(() => sqlite.close());
  let now = Date.now();
  const services = { db: toDatabase(sqlite), variables: { HOLDGATE_ADMIN_TOKEN: 'secret' }, clock: () => now };
  const api = clientFor({ url: 'http://fleet', adminToken: 'secret' }, (url, init) => app.request(url, init, services));
  await api.init();
  async function pass(ms) {
    now += ms;
    await expireDevices.run({ db: services.db, now });
  }
  return { api, sqlite, pass };
}

test('keeps the current package and recent uploads, in rows that D1 takes', async () => {
  const { api, sqlite, pass } = await fleetWithClock();
  const [old, current, recent, next] = [9, MAX_PACKAGE_BYTES, 9, 9].map((size) => randomBytes(size));
  for (const tarball of [old, current, current]) await upload(api, tarball);
  await api.publish(await api.nextRelease({ package: { version: '1.0.0', sha256: hashOf(current), bytes: 1 } }));
  await pass(25 * HOUR);
  for (const tarball of [recent, next]) await upload(api, tarball);

  const kept = sqlite
    .prepare('select sha256, count(*) parts, max(length(base64)) size from package_parts group by 1')
    .all();
  expect(kept.map(({ sha256 }) => sha256)).toEqual([current, recent, next].map(hashOf).sort());
  expect(kept.filter(({ parts, size }) => parts > 40 || size > 1_900_000)).toEqual([]);
});

test('silent ephemeral devices leave the list, and one that was asleep comes back with its records', async () => {
  const { api, pass } = await fleetWithClock();
  const { token } = await api.invite({ uses: 9, ephemeral_seconds: 3600 });
  const enrol = async (hostname) => (await api.enrolWith(token, { hostname })).body;
  const [asleep, busy, left, revoked] = [
    await enrol('asleep'),
    await enrol('busy'),
    await enrol('left'),
    await enrol('revoked'),
  ];
  await api.enrol(undefined, { hostname: 'laptop' });
  await api.call(left.token, 'DELETE', '/device');
  await api.admin('DELETE', `/devices/${revoked.device}`);
  const listed = async (query = '') =>
    (await api.get(`/devices?${query}`)).items.map(({ hostname }) => hostname).sort();

  await pass(0.9 * HOUR);
  expect(await listed()).toHaveLength(5);
  await api.call(busy.token, 'GET', '/device/release');
  await pass(0.2 * HOUR);
  expect([await listed(), await listed('state=expired')]).toEqual([
    ['busy', 'laptop', 'revoked'],
    ['asleep', 'left'],
  ]);
  expect((await api.get('/stats')).devices).toEqual({ active: 2, left: 0, revoked: 1 });

  expect((await api.call(left.token, 'GET', '/device/release')).status).toBe(401);
  expect((await api.call(asleep.token, 'POST', '/device/records', { records: [reject()] })).body.stored).toBe(1);
  expect(await listed('state=active')).toEqual(['asleep', 'busy', 'laptop']);
});

test('looking for silent devices does not scan the fleet', async () => {
  const { sqlite, pass } = await fleetWithClock();
  const prepare = sqlite.prepare.bind(sqlite);
  const plans = [];
  sqlite.prepare = (query) => {
    plans.push(
      ...prepare(`explain query plan ${query}`)
        .all()
        .map(({ detail }) => detail),
    );
    return prepare(query);
  };
  await pass(HOUR);
  expect(plans.join('\n')).toContain('devices_by_invite');
  expect(plans.join('\n')).not.toContain('SCAN devices');
});
