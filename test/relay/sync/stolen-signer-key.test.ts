// A real device in a fleet that needs two of three signers. The thief has the server, the fleet's key and Ana's key.
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { fetchOffer } from '../../../relay/setup/managed/offer.ts';
import { decodeInviteCode, encodeInviteCode } from '../../../schema/invite-code.ts';
import { hashOfPayload } from '../../../schema/signers.ts';
import { fingerprint, generateKeyPair, sign } from '../../../schema/signing.ts';
import { releaseOf } from '../../schema/release-fixture.ts';
import { canaryPolicy, useMachine } from '../../support/fixtures.ts';
import { run } from '../../support/machine.ts';
import { approved, asSigner, nextSigners, people } from '../../support/signers.ts';

const [fleetKey, thiefKey] = [await generateKeyPair(), await generateKeyPair()];
const [ana, bo, cy, puppet] = await people('Ana', 'Bo', 'Cy', 'Puppet');
const strict = compilePolicy(canaryPolicy(), 'strict').policy;
const lax = { ...strict, rules: [] };
const change = (fields) => nextSigners({ fleet: 'f1', fleetKey, ...fields });
const first = await change({ of: [ana, bo, cy] });
const release = (by, fields = {}, under = first.set) =>
  approved('release', releaseOf('f1', 3, { stable: lax, ...fields }), fleetKey, under, by);
const good = await release([bo, cy], { serial: 2, stable: strict });
const tarball = { version: '9.0.0', sha256: 'a'.repeat(64), bytes: 1 };

/** The last character of a key has two bits that decoding ignores. */
const respelt = (person) => ({
  ...person,
  name: 'Ann',
  public_key: person.public_key.replace(/.$/, (last) => String.fromCharCode(last.charCodeAt(0) + 1)),
});
const withCopy = (envelope, key) => ({
  ...envelope,
  signatures: [...envelope.signatures, { ...envelope.signatures[0], key }],
});

async function stolenServer(poll = {}, pin = { signers: first.set.sha256 }) {
  const state = {
    poll: { release: good, signers: [first.envelope], ...poll },
    asked: [],
    bodies: {},
    draft: undefined,
  };
  const server = createServer(async (request, response) => {
    const path = request.url.replace('/api/v1', '');
    const body = JSON.parse((await text(request)) || 'null');
    state.asked.push(path);
    state.bodies[path] = body;
    const keys = { fleet: 'f1', public_key: fleetKey.public_key };
    const answers = {
      '/enrol': { device: 'd1', token: 't', team: null, ...keys, signers: state.poll.signers },
      '/device/release': { team: null, variant: 'stable', ...state.poll },
      '/invite/release': { team: null, uses_left: 1, expires_at: new Date().toISOString(), ...keys, ...state.poll },
      '/device/records': { stored: body?.records?.length, duplicates: 0, refused: [] },
    };
    response.end(JSON.stringify(answers[path] ?? state.draft ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const pins = { fleet: 'f1', fingerprint: await fingerprint(fleetKey.public_key), serial: 0, ...pin };
  const device = useMachine();
  device.env.HOLDGATE_NO_RELAY = '1';
  return { state, device, server, code: encodeInviteCode({ url, token: 'i', ...pins }) };
}

async function joined(poll?, pin?) {
  const fleet = await stolenServer(poll, pin);
  await fleet.device.must(['join', fleet.code, '--install']);
  return fleet;
}

const install = ({ device, code }) =>
  run(['sh', '-s', '--', code], {
    input: readFileSync(join(import.meta.dirname, '../../../worker/downloads/install.sh'), 'utf8'),
    cwd: device.project,
    env: device.env,
  });

async function expectRefusal({ device }, cause) {
  const { status, stderr } = await device.holdgate(['sync']);
  expect([status, stderr]).toEqual([1, expect.stringContaining(cause)]);
  expect(stderr).toContain('Release 2 stays in force');
  expect((await device.shell('touch a')).verdict).toBe('deny');
}

test("any two signers release, and need neither the fleet's key nor the third", async () => {
  const { device, state } = await joined();
  state.poll.release = { ...(await release([ana, cy])), signature: 'A'.repeat(86) };
  expect(await device.must(['sync'])).toContain('Release 3 is now in force');
  expect(state.bodies['/device/health'].signers).toBe(1);
});

describe('a release is refused, and the last good one stays', () => {
  const underOwnSet = async (fields) => {
    const next = await change({ under: first.set, by: [ana], ...fields });
    return { signers: [first.envelope, next.envelope], release: await release(fields.by ?? [ana], {}, next.set) };
  };
  const attempts = {
    "no approval, and the fleet's key alone": [0, async () => ({ release: await release([]) })],
    'too few signatures': [1, async () => ({ release: await release([ana]) })],
    'one signer twice': [1, async () => ({ release: await release([ana, ana]) })],
    "one signer's signature under another's key": [
      1,
      async () => ({ release: withCopy(await release([ana]), bo.public_key) }),
    ],
    'one signer under two spellings of one key': [
      1,
      async () => ({ release: withCopy(await release([ana]), respelt(ana).public_key) }),
    ],
    "the fleet's key as a second signer": [1, async () => ({ release: await release([ana, fleetKey]) })],
    'signatures moved from another release': [
      0,
      async () => ({ release: { ...(await release([])), signatures: good.signatures } }),
    ],
    'a lowered threshold': [0, () => underOwnSet({ of: [ana, bo, cy], threshold: 1 })],
    'a signer whom one signer added': [0, () => underOwnSet({ of: [ana, puppet], by: [ana, puppet] })],
    "a new chain from the fleet's key": [0, () => underOwnSet({ under: undefined, of: [ana], threshold: 1 })],
    'the signers left out of the poll': [0, async () => ({ signers: undefined, release: await release([]) })],
    'a draft that is served as a release': [
      0,
      async () => {
        const draft = await approved('draft', releaseOf('f1', 3, { stable: lax }), fleetKey, first.set, [ana, bo]);
        return { release: { ...draft, type: 'release' } };
      },
    ],
  };
  test.for(Object.keys(attempts))('with %s', async (name) => {
    const [count, make] = attempts[name];
    const fleet = await joined();
    Object.assign(fleet.state.poll, await make());
    await expectRefusal(fleet, `approved by ${count} of the fleet's signers, and needs 2`);
  });

  test('with a removed signer, even when the server goes back to the earlier signers', async () => {
    const fleet = await joined();
    const second = await change({ under: first.set, of: [bo, cy] });
    fleet.state.poll = {
      signers: [first.envelope, second.envelope],
      release: await release([ana, bo], {}, second.set),
    };
    await expectRefusal(fleet, 'approved by 1 of');
    fleet.state.poll = { signers: [first.envelope], release: await release([ana, bo]) };
    await expectRefusal(fleet, 'approved by 0 of');
  });

  test('with an approval from before the threshold was lowered', async () => {
    const fleet = await joined();
    const lowered = await change({ under: first.set, of: [ana, bo, cy], threshold: 1 });
    fleet.state.poll = { signers: [first.envelope, lowered.envelope], release: await release([ana]) };
    await expectRefusal(fleet, "approved by 0 of the fleet's signers, and needs 1");
  });

  test('with a key rotation as a way round, to a new key or back to an old release', async () => {
    const fleet = await joined();
    const link = { previous_key: fleetKey.public_key, public_key: thiefKey.public_key, serial: 0 };
    const rotations = [await sign('rotation', { ...releaseOf('f1', 0), ...link }, fleetKey)];
    fleet.state.poll = { rotations, release: await sign('release', releaseOf('f1', 3, { stable: lax }), thiefKey) };
    await expectRefusal(fleet, 'approved by 0 of');
    fleet.state.poll = { rotations, release: await release([bo, cy], { serial: 1 }) };
    await expectRefusal(fleet, 'release 1 is older than release 2');
  });
});

test.for([
  ['one signer under two names', { signers: [ana, { ...ana, name: 'Ann' }].map(asSigner) }],
  ['one signer under two spellings of one key', { signers: [ana, respelt(ana)].map(asSigner) }],
  ["the fleet's key as a signer", { of: [ana, { ...fleetKey, name: 'CI' }], by: [ana, bo, fleetKey] }],
  ['a threshold of none', { threshold: 0 }],
  ['a threshold that its signers cannot meet', { threshold: 4 }],
  ['keys that have not shown that they can sign', { of: [ana, puppet] }],
])('a set is not followed, though two signers approved it, when it has %s', async ([, fields]) => {
  const { envelope } = await change({ under: first.set, of: [ana, bo, cy], by: [ana, bo], ...fields });
  const { state } = await joined({ signers: [first.envelope, withCopy(envelope, respelt(ana).public_key)] });
  expect(state.bodies['/device/health']).toMatchObject({ signers: 1, release: { serial: 2 } });
});

test('a package is no way round: on one signature, neither an upgrade nor the installer fetches it', async () => {
  const fleet = await joined();
  for (const level of [1, 99]) {
    fleet.state.poll.release = await release([ana], { level, package: tarball });
    expect((await fleet.device.holdgate(['upgrade'])).stderr).toContain('approved by 1 of');
  }
  expect((await install(fleet)).stderr).toContain('is not signed by the fleet');
  const lowered = await change({ under: first.set, of: [ana], threshold: 1 });
  fleet.state.poll.signers.push(lowered.envelope);
  fleet.state.poll.release = await release([ana], { package: tarball }, lowered.set);
  expect((await install(fleet)).stderr).toContain('is not signed by the fleet');
  expect(fleet.state.asked.filter((path) => path.startsWith('/packages'))).toEqual([]);

  fleet.state.poll.release = await release([ana, bo], { package: tarball });
  expect((await install(fleet)).stderr).toContain('is not the one that the fleet signed');
});

test('a draft is no way round: one signer may backtest it, but it runs no script and changes no rule', async () => {
  const { device, state } = await joined();
  await device.shell('ls');
  const canary = join(device.project, 'canary');
  const script = `#!/bin/sh\necho ran > '${canary}'\n`;
  const rule = '{ id: probe, action: deny, reason: No., match: { run: ls }, script: [./probe.sh] }';
  chmodSync(device.write('probe.sh', script), 0o755);
  const file = device.write('draft.yaml', `version: 1\nmode: enforce\nrules: [${rule}]`);
  const { policy } = JSON.parse(await device.must(['policy', 'check', file, '--json']));
  expect(Object.values(policy.files)).toEqual([script]);
  const id = 'a'.repeat(32);
  const times = { since: new Date(0).toISOString(), expires_at: new Date(Date.now() + 600_000).toISOString() };
  state.draft = await sign('draft', { format: 1, fleet: 'f1', id, level: 1, ...times, policy }, ana);
  state.poll.backtests = [id];
  await device.must(['sync']);
  expect(state.bodies[`/device/backtests/${id}`]).toMatchObject({ calls: 1, newly_refused: 1 });
  expect((await device.shell('ls')).verdict).not.toBe('deny');
  expect((await device.shell('touch a')).verdict).toBe('deny');
  expect(device.has('canary')).toBe(false);
});

test('one signer may send mail, and a removed signer may not', async () => {
  const { device, state } = await joined();
  const times = { sent_at: new Date().toISOString(), expires_at: new Date(Date.now() + 600_000).toISOString() };
  const mail = { format: 1, fleet: 'f1', id: 'm1', audience: { kind: 'fleet' }, ...times, text: 'Hello.' };
  state.poll.mail = [await sign('mail', mail, ana)];
  await device.must(['sync']);
  const kept = { serial: 2, sha256: await hashOfPayload(good.payload) };
  state.poll.signers.push((await change({ under: first.set, of: [bo, cy], release: kept })).envelope);
  expect((await device.holdgate(['sync'])).stderr).toContain('Refused mail');
});

test('the server cannot hide the signers from a new device, the installer or a managed install', async () => {
  const fleet = await stolenServer({ signers: [], release: await release([], { package: tarball }) });
  const withholds = expect.stringContaining('withholds the signers that the invite names');
  expect(await fleet.device.holdgate(['join', fleet.code])).toMatchObject({ status: 1, stderr: withholds });
  expect(await install(fleet)).toMatchObject({ status: 1, stderr: withholds });
  await expect(fetchOffer(decodeInviteCode(fleet.code))).rejects.toThrow('withholds the signers');
  fleet.state.poll.signers = [first.envelope];
  await expect(fetchOffer(decodeInviteCode(fleet.code))).rejects.toThrow('approved by 0 of');
});

test("a managed install enforces its package's approved release at once, and hands its signers to users", async () => {
  const fleet = await joined({ signers: undefined, release: null }, {});
  const { device, state, code } = fleet;
  state.poll = { signers: [first.envelope], release: good };
  const { enrolment } = await fetchOffer(decodeInviteCode(code));
  device.write(join(device.env.HOLDGATE_MANAGED_DIR, 'enrolment.json'), JSON.stringify(enrolment));
  expect((await device.shell('touch a')).stdout).toContain('Nothing is touched here');
  state.poll = { release: await release([]) };
  await expectRefusal(fleet, 'approved by 0 of');
});

test('a cached release is enforced offline, through the first signers and each later change', async () => {
  const byKeyAlone = await sign('release', releaseOf('f1', 2, { stable: strict }), fleetKey);
  const fleet = await joined({ signers: undefined, release: byKeyAlone }, {});
  const second = await change({ under: first.set, of: [bo, cy] });
  fleet.state.poll = { signers: [first.envelope, second.envelope], release: byKeyAlone };
  await expectRefusal(fleet, 'approved by 0 of');
  fleet.server.close().closeAllConnections();
  expect((await fleet.device.shell('touch a')).stdout).toContain('Nothing is touched here');
});
