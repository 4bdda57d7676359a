import { describe, expect, test } from 'vitest';
import { timestamp } from '../../schema/common.ts';
import { generateKeyPair, sign, signText } from '../../schema/signing.ts';
import { failureOf, keys, times } from './client.ts';
import { clockedFleet, percents } from './clocked.ts';

async function rotationTo(api, next, { signer = keys, from = keys } = {}) {
  const { id: fleet, serial } = await api.get('/fleet');
  const link = { previous_key: from.public_key, public_key: next.public_key };
  const rotation = await sign('rotation', { format: 1, fleet, serial, created_at: timestamp(0), ...link }, signer);
  if (serial === 0) return { rotation, release: null };
  const { signature } = await signText('release', (await api.get(`/releases/${serial}`)).release.payload, next);
  return { rotation, release: { serial, signature } };
}

describe.each(['sqlite', 'd1'])('%s', (database) => {
  test('of racing rotations one wins whole, a rollout goes on under it, and the old key is spent', async () => {
    const api = await clockedFleet(database);
    const device = await api.enrol();
    const serial = await api.start({ stages: percents(50, 100) });
    const etag = (await device.poll()).headers.get('etag');
    const bodies = await Promise.all(times(4, async () => rotationTo(api, await generateKeyPair())));
    const answers = await Promise.all(bodies.map((body) => api.admin('POST', '/rotations', body)));
    expect(answers.filter(({ status }) => status === 200)).toHaveLength(1);

    const won = bodies[answers.findIndex(({ status }) => status === 200)];
    expect((await device.poll(etag)).body).toMatchObject({
      rotations: [won.rotation],
      release: { signature: won.release.signature },
    });
    expect([(await api.actions('key.rotate')).length, (await api.events('key.changed')).length]).toEqual([1, 1]);
    expect((await api.get(`/rollouts/${serial}`)).state).toBe('running');
    expect(failureOf(await api.publish(await api.nextRelease()))).toBe('400 bad_signature');
  });
});

test('an admin token without the key cannot change the key', async () => {
  const api = await clockedFleet();
  await api.publish(await api.nextRelease());
  const thief = await generateKeyPair();
  const { token } = (await api.admin('POST', '/tokens', { name: 'stolen', role: 'admin' })).body;
  const attempt = async (path, body) => failureOf(await api.call(token, 'POST', path, body));
  const forged = await rotationTo(api, thief, { signer: thief });
  const release = await sign('release', await api.nextRelease(), thief);
  const recovery = { public_key: thief.public_key, rotations: [forged.rotation], release };

  expect(await attempt('/rotations', forged)).toBe('400 bad_signature');
  expect(await attempt('/recovery', recovery)).toBe('400 bad_signature');
  expect(await attempt('/recovery', { ...recovery, public_key: keys.public_key })).toBe('400 bad_signature');
  expect(await attempt('/recovery', { ...recovery, replace_key: true })).toBe('403 forbidden');
  expect(await api.get('/fleet')).toMatchObject({ public_key: keys.public_key, serial: 1 });
});

test('a rotation must sign the current release, and never returns to an old key', async () => {
  const api = await clockedFleet();
  const next = await generateKeyPair();
  const rotate = async (body) => failureOf(await api.admin('POST', '/rotations', body));
  const stale = await rotationTo(api, next);
  await api.publish(await api.nextRelease());
  expect(await rotate(stale)).toBe('409 serial_conflict');
  const fresh = await rotationTo(api, next);
  expect(await rotate({ ...fresh, release: { serial: 1, signature: fresh.rotation.signature } })).toBe(
    '400 bad_signature',
  );
  expect((await api.admin('POST', '/rotations', fresh)).status).toBe(200);
  expect(await rotate(await rotationTo(api, keys, { signer: next, from: next }))).toBe('400 bad_signature');
});

test('a recovery moves the serial forward only, within bounds, and ends a rollout', async () => {
  const api = await clockedFleet();
  const first = await api.start({ stages: percents(50, 100) });
  async function recover(serial) {
    const release = await sign('release', await api.nextRelease({ serial }), keys);
    return api.admin('POST', '/recovery', { public_key: keys.public_key, rotations: [], release });
  }
  expect([failureOf(await recover(1)), failureOf(await recover(2e6))]).toEqual(times(2, () => '409 serial_conflict'));
  expect((await recover(1001)).body.serial).toBe(1001);
  expect((await api.get(`/rollouts/${first}`)).state).toBe('replaced');
  expect((await api.publish(await api.nextRelease())).body.serial).toBe(1002);
});
