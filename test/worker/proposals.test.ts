import { describe, expect, test } from 'vitest';
import { LEVEL_HEADER } from '../../schema/api.ts';
import { approve } from '../../schema/signers.ts';
import { generateKeyPair, sign } from '../../schema/signing.ts';
import { approved, nextSigners, people } from '../support/signers.ts';
import { failureOf, keys } from './client.ts';
import { clockedFleet, DATABASES } from './clocked.ts';

const [ana, bo, cy, stranger] = await people('Ana', 'Bo', 'Cy', 'Stranger');

describe.each(Object.keys(DATABASES))('%s', (database) => {
  async function withSigners() {
    const api = await clockedFleet(database);
    const { id } = await api.get('/fleet');
    const { envelope, set } = await nextSigners({ fleet: id, fleetKey: keys, of: [ana, bo, cy] });
    await api.admin('PUT', '/signers', { chain: [envelope] });
    async function propose(fields?) {
      const payload = JSON.stringify(await api.nextRelease(fields));
      return (await api.admin('POST', '/proposals', { kind: 'release', payload })).body;
    }
    async function approveAs(person, { id, kind, payload }) {
      const approval = await approve({ type: kind, payload }, set, person);
      return api.admin('POST', `/proposals/${id}/approvals`, { approval });
    }
    return { api, id, set, propose, approveAs };
  }

  test('two signers who approve at once publish once, and a rival proposal goes stale', async () => {
    const { api, propose, approveAs } = await withSigners();
    const [proposal, rival, dropped] = [
      await propose(),
      await propose({ revert: true }),
      await propose({ finish: true }),
    ];
    expect(proposal).toMatchObject({ state: 'waiting', missing: 2, approvals: [] });
    expect(failureOf(await approveAs(stranger, proposal))).toBe('400 bad_signature');
    expect(failureOf(await approveAs(ana, { ...rival, id: proposal.id }))).toBe('400 bad_signature');
    await approveAs(ana, rival);
    expect((await approveAs(ana, rival)).body).toMatchObject({ state: 'waiting', missing: 1 });
    await api.admin('DELETE', `/proposals/${dropped.id}`);
    expect(failureOf(await approveAs(ana, dropped))).toBe('409 state_conflict');

    await Promise.all([approveAs(ana, proposal), approveAs(bo, proposal)]);
    expect((await api.get('/proposals')).items.map(({ state }) => state)).toEqual(['withdrawn', 'stale', 'published']);
    expect((await api.get('/proposals?state=waiting')).items).toEqual([]);
    expect(await api.actions('release.publish')).toMatchObject([{ detail: { signed_by: ['Ana', 'Bo'] } }]);
    expect(failureOf(await approveAs(bo, rival))).toBe('409 state_conflict');
  });

  test("no route publishes or changes the key on the fleet's key and one signer", async () => {
    const { api, id, set } = await withSigners();
    const release = await approved('release', await api.nextRelease(), keys, set, [ana]);
    const { public_key } = await generateKeyPair();
    const link = { ...(await api.nextRelease()), previous_key: keys.public_key, public_key, serial: 0 };
    const before = await api.get('/fleet');
    for (const [path, body] of [
      ['/releases', release],
      ['/recovery', { public_key: keys.public_key, rotations: [], release }],
      ['/rotations', { rotation: await sign('rotation', link, keys), release: null }],
    ]) {
      expect(failureOf(await api.admin('POST', path, body)), path).toBe('400 bad_signature');
    }
    const lowered = await nextSigners({ fleet: id, fleetKey: keys, under: set, of: [ana], threshold: 1 });
    await api.admin('PUT', '/signers', { chain: [lowered.envelope] });
    expect(await api.get('/fleet')).toEqual(before);
  });
});

test("only the fleet's key names the first signers", async () => {
  const api = await clockedFleet();
  const { id } = await api.get('/fleet');
  const { envelope } = await nextSigners({ fleet: id, fleetKey: stranger, of: [ana], threshold: 1 });
  const request = { kind: 'signers', payload: envelope.payload, approval: envelope.signatures[0] };
  for (const fleet_signature of [undefined, envelope.signature]) {
    expect(failureOf(await api.admin('POST', '/proposals', { ...request, fleet_signature }))).toBe('400 bad_signature');
  }
  expect((await api.admin('PUT', '/signers', { chain: [envelope] })).body.signers).toBeUndefined();
});

test('a device that is upgraded is sent the signers again, though its old version has had that poll', async () => {
  const api = await clockedFleet();
  const { envelope } = await nextSigners({ fleet: (await api.get('/fleet')).id, fleetKey: keys, of: [ana, bo] });
  await api.admin('PUT', '/signers', { chain: [envelope] });
  const { token } = await api.enrol();
  const poll = (headers) => api.call(token, 'GET', '/device/release', undefined, headers);
  const known = { 'if-none-match': (await poll({})).headers.get('etag') };
  expect((await poll(known)).status).toBe(304);
  expect((await poll({ ...known, [LEVEL_HEADER]: '2' })).body.signers).toEqual([envelope]);
});
