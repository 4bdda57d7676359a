// Two signers in separate homes, through the built commands and a real server.
import { chmodSync, cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { decodeInviteCode } from '../../schema/invite-code.ts';
import { hashOfPayload } from '../../schema/signers.ts';
import { verify } from '../../schema/signing.ts';
import { apiOf } from '../support/api.ts';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';
import { otherVersion } from '../support/package.ts';
import { signedIn } from '../support/visitor.ts';

const idIn = (printed) => /policy approve ([\da-f]{64})/.exec(printed)[1];
const json = async (machine, ...args) => JSON.parse(await machine.must([...args, '--json']));
const approve = (machine, printed) => machine.must(['policy', 'approve', idIn(printed), '--yes']);
const policyFor = (contact, more = '') => canaryPolicy(`mode: enforce\ncontact: ${contact}\n${more}`);

/** Ana has the fleet's key and her own. Bo has only his own. */
async function twoSigners(runtime?) {
  const fleet = await useFleet(runtime);
  const [ana, bo, device] = [fleet.admin, useMachine({ user: 'bo' }), useMachine()];
  device.env.HOLDGATE_NO_RELAY = '1';
  await fleet.publish(canaryPolicy());
  await fleet.enrol(device);
  const token = await ana.must(['fleet', 'token', 'create', 'Bo', '--role', 'admin']);
  await bo.must(['fleet', 'login', fleet.url], { env: { HOLDGATE_ADMIN_TOKEN: token } });
  const keyOf = (machine) => machine.must(['fleet', 'signers', 'key']);
  await ana.must(['fleet', 'signers', 'add', 'Ana', await keyOf(ana)]);
  await approve(bo, await ana.must(['fleet', 'signers', 'add', 'Bo', await keyOf(bo), '--threshold', '2']));
  return { fleet, ana, bo, device };
}

test('every release needs both signers, and a halt needs one person', async () => {
  const { fleet, ana, bo, device } = await twoSigners('workerd');
  expect(await bo.must(['fleet', 'signers'])).toMatch(/Ana +hgs1_.*\nBo \(you\) +hgs1_.*\nA release needs 2 of 2/);
  expect(await device.must(['sync'])).toContain('Release 1 is still in force');
  expect((await ana.holdgate(['fleet', 'signers', 'remove', 'bo'])).stderr).toContain('above the number of signers');

  chmodSync(ana.write('check.sh', '#!/bin/sh\necho checked\n'), 0o755);
  const more = 'packs: [safety, exfiltration]\nops: { journal: {} }\nteams: { web: {} }';
  const rule = '  - { id: scripted, action: deny, reason: No., match: { run: make }, script: [./check.sh] }\n';
  const proposed = await fleet.publish(policyFor('second', more) + rule);
  await approve(ana, proposed);
  expect(await device.must(['sync'])).toContain('Release 1 is still in force');
  expect(await json(bo, 'policy', 'approve')).toMatchObject([{ id: idIn(proposed), missing: 1 }]);
  const shown = await bo.holdgate(['policy', 'approve', idIn(proposed)]);
  expect(shown).toMatchObject({ status: 1, stderr: expect.stringContaining('Nothing was signed') });
  for (const line of [
    '+ rule scripted',
    '+ 2: echo checked',
    '+ op journal',
    '~ teams: (none) -> web',
    'by Ana so far',
  ]) {
    expect(shown.stdout).toContain(line);
  }
  expect(await approve(bo, proposed)).toContain('Published release 2, approved by Ana, Bo.');
  expect(await device.must(['sync'])).toContain('Release 2 is now in force');
  expect((await fleet.get('/audit?action=release.publish')).items[0].detail.signed_by).toEqual(['Ana', 'Bo']);

  const rollOut = (contact) =>
    bo.must(['policy', 'publish', bo.write('p.yaml', policyFor(contact)), '--rollout', '100']);
  expect(await approve(ana, await rollOut('third'))).toMatch(/The candidate[\s\S]*second -> third/);
  expect(await json(bo, 'fleet', 'rollout', 'halt')).toMatchObject({ serial: 3, state: 'halted' });
  expect(await approve(ana, await bo.must(['fleet', 'rollout', 'revert']))).toContain('Published release 4');
  await approve(ana, await rollOut('fourth'));
  await bo.must(['fleet', 'rollout', 'advance']);
  expect(await approve(ana, await bo.must(['fleet', 'rollout', 'finish']))).toContain('Published release 6');

  const offered = await bo.must(['fleet', 'package', otherVersion(bo.root, '9.0.0').tarball]);
  expect((await device.holdgate(['upgrade', '--check'])).stderr).toContain('names no version');
  expect(await approve(ana, offered)).toContain('~ package: (none) -> Holdgate 9.0.0');
  expect(await device.must(['upgrade', '--check'])).toContain('the fleet is on 9.0.0');

  const invite = await bo.must(['fleet', 'invite']);
  expect(decodeInviteCode(invite).signers).toBe((await json(ana, 'fleet', 'signers')).sha256);
  expect(await useMachine().must(['join', invite])).toContain('Release 7 is in force');
});

test("a device of 0.1.0 is shown, keeps its release, and gets the fleet's signature only on what is approved", async () => {
  const { fleet, ana, bo, device } = await twoSigners();
  const { token } = JSON.parse(device.read(join(device.holdgateHome, 'enrolment.json')));
  const asDevice = apiOf({ url: fleet.url, adminToken: token });
  await device.must(['sync']);
  const [{ health }] = (await fleet.get('/devices')).items;
  expect((await fleet.get('/devices?problem=signers_unknown')).items).toEqual([]);
  await asDevice('PUT', '/device/health', { ...health, level: 1, signers: undefined });
  expect((await fleet.get('/devices?problem=signers_unknown')).items).toHaveLength(1);
  /** The serial that a device of 0.1.0 would take, by the one signature that it checks. */
  async function served() {
    const { public_key } = await fleet.get('/fleet');
    const { release } = await asDevice('GET', '/device/release');
    if (!(await verify('release', release, public_key))) return 'bad_signature';
    return JSON.parse(release.payload).serial;
  }

  const proposed = await fleet.publish(policyFor('second'));
  expect((await fleet.get(`/proposals/${idIn(proposed)}`)).fleet_signature).toBeNull();
  expect(await served()).toBe(1);
  const { stderr } = await bo.holdgate(['policy', 'approve', idIn(proposed), '--yes']);
  expect(stderr).toMatch(/1 of 1 device is too old for signers.*keep their last release/);
  expect(await served()).toBe('bad_signature');
  expect(idIn((await ana.holdgate(['fleet', 'signers'])).stderr)).toBe(idIn(proposed));
  const visitor = await signedIn(fleet);
  expect(idIn((await visitor.get('/policy/signers')).text)).toBe(idIn(proposed));
  expect(await approve(ana, stderr)).toContain("The fleet's key has now signed it too");
  expect(await served()).toBe(2);
  expect((await visitor.get('/policy/signers')).text).not.toContain('policy approve');

  const before = await fleet.get('/fleet');
  const rotation = await ana.must(['fleet', 'rotate-key']);
  expect(await fleet.get('/fleet')).toEqual(before);
  expect(idIn(await ana.must(['fleet', 'rotate-key']))).toBe(idIn(rotation));
  expect(await bo.holdgate(['policy', 'approve', idIn(rotation), '--yes'])).toMatchObject({
    stdout: expect.stringContaining(`~ the fleet's key: ${before.public_key} -> `),
    stderr: expect.stringContaining('which the server does not use yet'),
  });
  expect(await ana.must(['fleet', 'rotate-key'])).toContain('The fleet has a new signing key');
  expect(await served()).toBe(2);
  expect(await device.must(['sync'])).toContain('Release 2 is now in force');
  expect(await useMachine().must(['join', await bo.must(['fleet', 'invite'])])).toContain('Release 2 is in force');
});

test("a signer's machine refuses to sign what it cannot show, whatever the proposer and the server say", async () => {
  const { fleet, bo } = await twoSigners();
  const api = apiOf(fleet);
  const { id } = (await json(bo, 'policy', 'publish', bo.write('p.yaml', policyFor('second')), '-m', 'Why')).proposal;
  expect(await bo.must(['policy', 'approve'])).toMatch(/Bo +1 +Why$/m);
  const { payload } = await fleet.get(`/proposals/${id}`);
  const release = JSON.parse(payload);
  const refusalOf = async (proposal) => (await bo.holdgate(['policy', 'approve', proposal, '--yes'])).stderr;
  const propose = async (kind, text) => refusalOf((await api('POST', '/proposals', { kind, payload: text })).id);
  const [rule] = release.stable.rules;

  for (const hidden of [
    JSON.stringify({ ...release, later: 'field' }),
    JSON.stringify({ ...release, newer_rules: [{ level: 99, field: 'stable', index: 0, rule }] }),
    // Newer devices would get the rule, and older ones would not.
    JSON.stringify({
      ...release,
      stable: { ...release.stable, rules: release.stable.rules.slice(1) },
      newer_rules: [{ level: 2, field: 'stable', index: 0, rule }],
    }),
    payload.replace('{', '{"serial":9,'),
  ]) {
    expect(await propose('release', hidden)).toContain('cannot show');
  }

  const { sha256: previous, ...signers } = (await fleet.get('/fleet')).signers;
  const smuggled = { serial: 1, sha256: await hashOfPayload(payload) };
  const next = JSON.stringify({ ...signers, version: 3, previous, release: smuggled });
  expect(await propose('signers', next)).toContain('vouches for another release');

  const database = new DatabaseSync(join(fleet.admin.root, 'server/holdgate.db'), { timeout: 10_000 });
  database.exec("update releases set payload = replace(payload, 'no-touch', 'no-torch')");
  expect(await refusalOf(id)).toContain('release 1 is unusable');
  database.exec("update proposals set payload = replace(payload, 'second', 'other')");
  expect(await refusalOf(id)).toContain('sent other bytes than that id names');
  database.exec('delete from signer_sets where version = 2');
  expect(await refusalOf(id)).toContain("lacks version 2 of the fleet's signers");
  database.close();
});

test('a recovery needs both signers too, lost rotations follow it, and one with a new key starts again without signers', async () => {
  const { fleet, ana, bo, device } = await twoSigners();
  const [live, backup] = [join(ana.root, 'server'), join(ana.root, 'backup')];
  async function copy(from, to) {
    await fleet.stopServer();
    rmSync(to, { recursive: true, force: true });
    cpSync(from, to, { recursive: true });
    await fleet.startServer();
  }
  await copy(live, backup);
  await approve(bo, await ana.must(['fleet', 'signers', 'add', 'Cy', await device.must(['fleet', 'signers', 'key'])]));
  const env = { HOLDGATE_URL: fleet.url, HOLDGATE_ADMIN_TOKEN: fleet.adminToken };
  const HOLDGATE_SIGNING_KEY = await device.must(['fleet', 'signers', 'key', '--export'], { env });
  const byCy = { env: { ...env, HOLDGATE_SIGNING_KEY } };
  await approve(bo, await useMachine().must(['policy', 'publish', ana.write('p.yaml', policyFor('second'))], byCy));
  for (const _ of [1, 2]) {
    await approve(bo, await ana.must(['fleet', 'rotate-key']));
    await ana.must(['fleet', 'rotate-key']);
  }
  const { public_key } = await fleet.get('/fleet');
  await bo.must(['fleet', 'signers']);
  await device.must(['sync']);
  await copy(backup, live);

  const file = ana.write('p.yaml', policyFor('third'));
  const recovery = await bo.must(['fleet', 'recover', file]);
  expect((await fleet.get('/fleet')).serial).toBe(1);
  expect(await approve(ana, recovery)).toContain('It skips serials');
  expect(await ana.must(['fleet', 'rotate-key'])).toContain('the key that it had lost');
  expect(await fleet.get('/fleet')).toMatchObject({ public_key, signers: { version: 5 } });
  expect(await verify('release', (await fleet.get('/releases/1001')).release, public_key)).toBe(true);
  expect(await device.must(['sync'])).toContain('Release 1001 is now in force');

  await ana.must(['fleet', 'recover', file, '--new-key']);
  expect(await json(ana, 'fleet', 'signers')).toBeNull();
  expect((await device.holdgate(['sync'])).stderr).toContain('Release 1001 stays in force');
});
