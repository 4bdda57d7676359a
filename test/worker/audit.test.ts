import { expect, test } from 'vitest';
import { sha256Hex, utf8 } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { approve } from '../../schema/signers.ts';
import { generateKeyPair, sign, signText } from '../../schema/signing.ts';
import { ROUTES } from '../../worker/routes/index.ts';
import { policy } from '../schema/release-fixture.ts';
import { nextSigners, people } from '../support/signers.ts';
import { keys, record, times } from './client.ts';
import { HOUR, liftablePolicy, percents } from './clocked.ts';
import { SHARING, shareFinding } from './dashboard/seed.ts';
import { fleetWithProvider } from './sso/fleet.ts';

test('every route by which an admin or approver changes anything leaves one audit entry, with no secret', async () => {
  const { api, provider } = await fleetWithProvider();
  const { id: fleet } = await api.get('/fleet');
  const { token } = (await api.admin('POST', '/tokens', { name: 'Ada', role: 'admin' })).body;
  const [device] = await Promise.all(times(4, () => api.enrol()));
  const newest = async () => (await api.get('/audit?limit=1')).items[0];
  const tried = ['POST /fleet'];
  expect(await api.actions('fleet.create')).toHaveLength(1);

  async function act(route, action, body?, id?) {
    const [method, path] = route.split(' ');
    const before = await newest();
    const answer = await api.call(token, method, path.replace(/:\w+/, id), body);
    expect(answer.status, `${route} ${answer.text}`).toBeLessThan(300);
    expect(await newest(), route).toMatchObject({ seq: before.seq + 1, actor: { name: 'Ada' }, action });
    tried.push(route);
    return answer.body;
  }

  const made = await act('POST /tokens', 'token.create', { name: 'CI', role: 'viewer' });
  await act('DELETE /tokens/:id', 'token.revoke', undefined, made.id);
  const signIn = await provider.logIn(api, 'bo');
  const tied = (await api.call(signIn.token, 'POST', '/tokens', { name: 'Bot', role: 'viewer' })).body;
  await act('POST /tokens/:id/keep', 'token.keep', undefined, tied.id);
  const tiedInvite = (await api.call(signIn.token, 'POST', '/invites', { uses: 1, expires_in_seconds: 60 })).body;
  await act('POST /invites/:id/keep', 'invite.keep', undefined, tiedInvite.id);
  await act('DELETE /sign-ins/:id', 'sign_in.end', undefined, signIn.id);
  const invite = await act('POST /invites', 'invite.create', { uses: 1, expires_in_seconds: 60 });
  await act('DELETE /invites/:id', 'invite.revoke', undefined, invite.id);
  await act('PUT /roster', 'roster.replace', { owners: ['a'] });
  await act('PUT /packages/:sha256', 'package.upload', { base64: btoa('tgz') }, await sha256Hex(utf8('tgz')));

  const stable = { ...liftablePolicy, ops: SHARING };
  const release = await sign('release', await api.nextRelease({ level: 2, stable, candidate: stable }), keys);
  await act('POST /releases', 'release.publish', { ...release, rollout: { stages: percents(10, 50, 100) } });
  await act('POST /rollouts/:serial/advance', 'rollout.advance', { from: 0 }, 1);
  await act('POST /rollouts/:serial/halt', 'rollout.halt', {}, 1);

  const ask = async () => (await device.call('POST', '/device/exceptions', { rule: 'r', reason: 'Why not.' })).body.id;
  await act('POST /exceptions/:id/refuse', 'exception.refuse', {}, await ask());
  const granted = await act('POST /exceptions/:id/grant', 'exception.grant', {}, await ask());
  await act('POST /exceptions/:id/revoke', 'exception.revoke', {}, granted.id);

  await act('POST /findings/:id/take-down', 'finding.take_down', {}, (await shareFinding(device)).id);

  await device.push([record('report', { reject: 'x', op: 'rules', evidence: '' })]);
  await act('POST /reports/:id/close', 'report.close', {}, (await api.get('/reports')).items[0].id);

  const [created_at, expires_at] = [0, HOUR].map((ms) => timestamp(api.clock.now + ms));
  const signed = { format: 1, fleet, id: 'a'.repeat(32), level: 1, created_at, sent_at: created_at, expires_at };
  await act(
    'POST /mail',
    'mail.send',
    await sign('mail', { ...signed, audience: { kind: 'fleet' }, text: 'Hi' }, keys),
  );
  await act('POST /backtests', 'backtest.start', await sign('draft', { ...signed, since: created_at, policy }, keys));

  await act('PUT /devices/:id/team', 'device.move', { team: 'red' }, device.id);
  await act('DELETE /devices/:id', 'device.revoke', undefined, device.id);
  await act('POST /erasures', 'data.erase', { device: device.id });
  await act('DELETE /archive/missing', 'archive.forget');

  const next = await generateKeyPair();
  const link = { previous_key: keys.public_key, public_key: next.public_key, serial: 1 };
  const { signature } = await signText('release', release.payload, next);
  const rotation = await sign('rotation', { ...signed, ...link }, keys);
  await act('POST /rotations', 'key.rotate', { rotation, release: { serial: 1, signature } });
  const later = await sign('release', await api.nextRelease(), next);
  await act('POST /recovery', 'fleet.recover', { public_key: next.public_key, rotations: [], release: later });

  const signers = await people('Ana', 'Bo');
  const { envelope, set } = await nextSigners({ fleet, fleetKey: next, of: signers });
  await act('PUT /signers', 'signers.change', { chain: [envelope] });
  const payload = JSON.stringify(await api.nextRelease());
  const proposal = await act('POST /proposals', 'proposal.create', { kind: 'release', payload });
  const approval = await approve({ type: 'release', payload }, set, signers[0]);
  await act('POST /proposals/:id/approvals', 'proposal.approve', { approval }, proposal.id);
  await act('DELETE /proposals/:id', 'proposal.withdraw', undefined, proposal.id);

  const changing = ROUTES.filter(
    ({ method, access }) => method !== 'GET' && !['device', 'invite', 'anyone'].includes(access),
  );
  expect(tried.toSorted()).toEqual(changing.map(({ method, path }) => `${method} ${path}`).toSorted());
  expect(JSON.stringify(await api.get('/audit'))).not.toMatch(/hg[a-z]_/);
});
