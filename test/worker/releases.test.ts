import { sign as signBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { POLL_AFTER_HEADER } from '../../schema/api.ts';
import { FEATURE_LEVEL, MAX_RELEASE_BYTES } from '../../schema/release.ts';
import { generateKeyPair, sign } from '../../schema/signing.ts';
import { policy, releaseOf } from '../schema/release-fixture.ts';
import { RUNTIMES } from '../support/servers.ts';
import { failureOf, freshServer, keys, times, useFleet } from './client.ts';

const saying = (contact) => ({ stable: { ...policy, contact } });

describe.each(RUNTIMES)('%s', (runtime) => {
  const api = useFleet(runtime);

  test('a device gets the bytes that were signed, then 304 until the next release', async () => {
    const device = await api.enrol('基盤');
    const envelope = await sign('release', await api.nextRelease(saying('"é" \u0000 \ud800 😀')), keys);
    expect((await api.admin('POST', '/releases', envelope)).status).toBe(201);

    const { body, headers } = await device.poll();
    expect(body).toEqual({ release: envelope, team: '基盤', variant: 'stable' });
    expect(headers.get(POLL_AFTER_HEADER)).toBeNull();
    const etag = headers.get('etag').replace('W/', '');
    for (const sent of [etag, `W/${etag}`, `"other", ${etag}`]) expect((await device.poll(sent)).status).toBe(304);
    expect((await (await api.enrol('other')).poll(etag)).status).toBe(200);
    await api.publish(await api.nextRelease());
    expect((await device.poll(etag)).status).toBe(200);
  });

  test('every answer to a poll carries the pace, and there is nothing before the first release', async () => {
    const server = await freshServer(runtime, { variables: { HOLDGATE_POLL_SECONDS: '300' } });
    await server.init();
    const device = await server.enrol();
    const answers = [await device.poll()];
    await server.publish(await server.nextRelease());
    answers.push(await device.poll());
    answers.push(await device.poll(answers[1].headers.get('etag')));
    expect(answers.map(({ status, headers }) => `${status} ${headers.get(POLL_AFTER_HEADER)}`)).toEqual([
      '204 300',
      '200 300',
      '304 300',
    ]);
  });

  test('only the next serial is taken, but a stored release may be sent again', async () => {
    const first = await api.nextRelease();
    expect(failureOf(await api.publish({ ...first, serial: first.serial + 1 }))).toBe('409 serial_conflict');
    await api.publish(first);
    await api.publish(await api.nextRelease());
    expect(await api.publish(first)).toMatchObject({ status: 200, body: { serial: first.serial } });
    expect(failureOf(await api.publish({ ...first, ...saying('other') }))).toBe('409 serial_conflict');
    expect((await api.get('/fleet')).serial).toBe(first.serial + 1);
  });

  test('of racing publishers, one wins', async () => {
    const next = await api.nextRelease();
    const rivals = times(10, (index) => ({ ...next, ...saying(`admin ${index}`) }));
    const statuses = (await Promise.all(rivals.map(api.publish))).map(({ status }) => status);
    expect(statuses.toSorted()).toEqual([201, ...times(9, () => 409)]);
    const { release } = await api.get(`/releases/${next.serial}`);
    expect(JSON.parse(release.payload)).toEqual(rivals[statuses.indexOf(201)]);
  });

  test('refuses what a device would refuse', async () => {
    const next = await api.nextRelease();
    const genuine = await sign('release', next, keys);
    const cases = [
      ['400 bad_signature', { ...genuine, payload: genuine.payload.replace('enforce', 'observe') }],
      ['400 bad_signature', { ...genuine, signature: '_'.repeat(86) }],
      ['400 bad_signature', await sign('release', next, await generateKeyPair())],
      ['400 bad_signature', { ...(await sign('draft', next, keys)), type: 'release' }],
      ['400 wrong_fleet', await sign('release', { ...next, fleet: 'another' }, keys)],
      ['400 needs_upgrade', await sign('release', { ...next, level: FEATURE_LEVEL + 1 }, keys)],
      ['400 malformed', await sign('release', { ...next, stable: {} }, keys)],
      ['413 too_large', await sign('release', { ...next, ...saying('x'.repeat(MAX_RELEASE_BYTES)) }, keys)],
    ];
    for (const [failure, envelope] of cases)
      expect(failureOf(await api.admin('POST', '/releases', envelope))).toBe(failure);
    expect((await api.get('/fleet')).serial).toBe(next.serial - 1);
  });

  test('refuses a signed release that nests deeper than the stack', async () => {
    const rules = [{ id: 'deep', action: 'deny', reason: 'Deep.', match: 'DEEP' }];
    const deep = `${'{"not":'.repeat(50_000)}{"tool":"Bash"}${'}'.repeat(50_000)}`;
    const payload = JSON.stringify(await api.nextRelease({ stable: { ...policy, rules } })).replace('"DEEP"', deep);
    const key = { format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x: keys.public_key, d: keys.private_key } };
    const signature = signBytes(null, Buffer.from(`holdgate/v1 release\n${payload}`), key).toString('base64url');
    const answer = await api.admin('POST', '/releases', { type: 'release', payload, signature });
    expect(failureOf(answer)).toBe('400 malformed');
  });

  test('a key that is no point of the curve verifies nothing', async () => {
    const server = await freshServer(runtime);
    const { body: fleet } = await server.admin('POST', '/fleet', { public_key: `Ag${'A'.repeat(40)}_` });
    expect(failureOf(await server.publish(releaseOf(fleet.id, 1)))).toBe('400 bad_signature');
  });

  test('takes the largest release, though quoting doubles it', async () => {
    const release = await api.nextRelease(saying('"'.repeat(MAX_RELEASE_BYTES / 2 - 500)));
    expect((await api.publish(release)).status).toBe(201);
    expect((await (await api.enrol()).poll()).body.release.payload === JSON.stringify(release)).toBe(true);
  });

  test('lists releases newest first, in pages', async () => {
    for (let count = 0; count < 3; count++) await api.publish(await api.nextRelease());
    const { serial } = await api.get('/fleet');
    const listed = (await api.everyPage('/releases?limit=2')).flat();
    expect(listed.map((item) => item.serial)).toEqual(times(serial, (index) => serial - index));
    expect(failureOf(await api.admin('GET', `/releases/${serial + 1}`))).toBe('404 not_found');
  });
});
