import { describe, expect, test } from 'vitest';
import { randomHex } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { generateKeyPair, sign } from '../../schema/signing.ts';
import { RUNTIMES } from '../support/servers.ts';
import { failureOf, keys, useFleet } from './client.ts';

describe.each(RUNTIMES)('%s', (runtime) => {
  const api = useFleet(runtime);
  const message = async (fields = {}) => ({
    format: 1,
    fleet: (await api.get('/fleet')).id,
    id: randomHex(16),
    audience: { kind: 'fleet' },
    sent_at: timestamp(Date.now()),
    expires_at: timestamp(Date.now() + 600_000),
    text: 'Hello',
    ...fields,
  });
  const send = async (fields?, type = 'mail', signer = keys) =>
    api.admin('POST', '/mail', await sign(type, await message(fields), signer));

  test('each device gets what is for the fleet, its team and itself with its poll', async () => {
    const [red, blue, alone] = [await api.enrol('red'), await api.enrol('blue'), await api.enrol()];
    expect((await red.poll()).body?.mail).toBeUndefined();
    await send({ text: 'all' });
    await send({ text: 'red', audience: { kind: 'team', team: 'red' } });
    await send({ text: 'one', audience: { kind: 'device', device: blue.id } });

    const inbox = async (device) => (await device.poll()).body.mail.map(({ payload }) => JSON.parse(payload).text);
    expect(await inbox(red)).toEqual(['all', 'red']);
    expect(await inbox(blue)).toEqual(['all', 'one']);
    expect(await inbox(alone)).toEqual(['all']);

    const etag = async (device) => (await device.poll()).headers.get('etag');
    const before = [await etag(red), await etag(blue)];
    await send({ audience: { kind: 'team', team: 'red' } });
    expect([(await etag(red)) === before[0], (await etag(blue)) === before[1]]).toEqual([false, true]);
  });

  test("a lead's mail is served apart from the admin's, to their team, and at most 20 at a time", async () => {
    const [lead, member, other] = [await generateKeyPair(), await api.enrol('web'), await api.enrol('sre')];
    const release = await api.nextRelease();
    release.stable = { ...release.stable, teams: { web: { rules: [], ops: {} } } };
    await api.publish({ ...release, team_leads: [{ field: 'stable', team: 'web', leads: { Ana: lead.public_key } }] });
    async function post(fields?, signer = lead) {
      const mail = await message({ audience: undefined, team: 'web', lead_key: lead.public_key, ...fields });
      return other.call('POST', '/device/mail', await sign('lead_mail', mail, signer));
    }
    expect(failureOf(await post({ team: 'sre' }))).toBe('400 beyond_policy');
    expect(failureOf(await post({}, keys))).toBe('400 bad_signature');
    expect(failureOf(await send({}, 'mail', lead))).toBe('400 bad_signature');
    expect(failureOf(await post({ padding: 'x'.repeat(16_000) }))).toBe('413 too_large');
    for (let sent = 0; sent < 20; sent++) expect((await post()).status).toBe(201);
    expect(failureOf(await post())).toBe('429 too_many');

    const [{ body: ours }, { body: theirs }] = [await member.poll(), await other.poll()];
    expect([ours.lead_mail.length, theirs.lead_mail, ours.mail]).toEqual([20, undefined, theirs.mail]);
  });

  test('a message that is sent twice is stored and audited once', async () => {
    expect([(await send({ id: 'twice' })).status, (await send({ id: 'twice' })).status]).toEqual([201, 200]);
    expect((await api.get('/audit?action=mail.send&target=twice')).items).toHaveLength(1);
  });

  test('refuses what no device would take, or none would get', async () => {
    expect(failureOf(await send({}, 'mail', await generateKeyPair()))).toBe('400 bad_signature');
    expect(failureOf(await send({}, 'release'))).toBe('400 bad_signature');
    expect(failureOf(await send({ fleet: 'other' }))).toBe('400 wrong_fleet');
    expect(failureOf(await send({ text: 'x'.repeat(2001) }))).toBe('400 malformed');
    expect(failureOf(await send({ expires_at: '2999-01-01T00:00:00.000Z' }))).toBe('400 malformed');
    expect(failureOf(await send({ expires_at: '2020-01-01T00:00:00.000Z' }))).toBe('400 bad_request');
    expect(failureOf(await send({ audience: { kind: 'team', team: 'nobody' } }))).toBe('404 not_found');
  });
});
