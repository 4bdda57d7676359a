// The life of a fleet's key, through the built commands and a real server.
import { cpSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';

async function withDevice() {
  const fleet = await useFleet();
  const device = useMachine();
  device.env.HOLDGATE_NO_RELAY = '1';
  await fleet.publish(canaryPolicy());
  await device.must(['join', await fleet.invite()]);
  const policy = fleet.admin.write('policy.yaml', canaryPolicy());
  return { fleet, admin: fleet.admin, device, policy, keyFile: join(fleet.admin.holdgateHome, 'signing-key.json') };
}

test('a device that was away for two rotations catches up, and so does an invite from before them', async () => {
  const { fleet, admin, device, policy } = await withDevice();
  const invite = await fleet.invite();
  await admin.must(['fleet', 'rotate-key']);
  await admin.must(['fleet', 'rotate-key', '--policy', policy]);
  expect(await device.must(['sync'])).toContain('Release 2 is now in force');
  expect(await useMachine().must(['join', invite])).toContain('Release 2 is in force');

  await admin.must(['fleet', 'rotate-key']);
  expect(await device.must(['sync'])).toContain('Release 2 is still in force');
  expect(readdirSync(admin.holdgateHome).filter((name) => name.startsWith('signing'))).toEqual(['signing-key.json']);
});

test('a rotation whose answer was lost is finished by the next command', async () => {
  const { fleet, admin, keyFile } = await withDevice();
  cpSync(keyFile, `${admin.root}/old-key`);
  await admin.must(['fleet', 'rotate-key']);
  renameSync(keyFile, keyFile.replace('.json', '.next.json'));
  cpSync(`${admin.root}/old-key`, keyFile);
  expect(await fleet.invite()).toMatch(/^hg1_/);
});

test('a second admin, and CI, publish with an exported key until it is rotated', async () => {
  const { fleet, admin } = await withDevice();
  const key = await admin.must(['fleet', 'export-key']);
  const token = await admin.must(['fleet', 'token', 'create', 'Bo', '--role', 'admin', '--expires', '30d']);
  const [colleague, runner] = [useMachine(), useMachine()];
  const publish = (machine, contact, env = {}) =>
    machine.holdgate(
      ['policy', 'publish', machine.write('p.yaml', canaryPolicy(`mode: enforce\ncontact: ${contact}`))],
      { env },
    );

  const logIn = (input) =>
    colleague.holdgate(['fleet', 'login', fleet.url, '--key', '-'], { input, env: { HOLDGATE_ADMIN_TOKEN: token } });
  expect(await logIn(key.slice(0, 80))).toMatchObject({ status: 1, stderr: expect.not.stringContaining('hgk1_') });
  expect((await logIn(`\ufeff${key.replace(/.{60}/g, '$&\r\n')}`)).stdout).toContain('as Bo, with the role admin');
  expect(statSync(join(colleague.holdgateHome, 'signing-key.json')).mode & 0o777).toBe(0o600);
  expect((await publish(colleague, 'bo')).status).toBe(0);

  const secrets = { HOLDGATE_URL: fleet.url, HOLDGATE_ADMIN_TOKEN: token, HOLDGATE_SIGNING_KEY: key };
  expect((await publish(runner, 'ci', secrets)).status).toBe(0);
  expect(runner.has(join(runner.holdgateHome, 'signing-key.json'))).toBe(false);
  expect((await fleet.get('/audit?actor=Bo&action=release.publish')).items).toHaveLength(2);

  await admin.must(['fleet', 'rotate-key']);
  expect((await publish(runner, 'late', secrets)).stderr).toContain('If an admin rotated the key');
  expect((await logIn(key)).stderr).toContain('not the current key');
});

test('a server restored to before a rotation and two releases is recovered with one command', async () => {
  const { fleet, admin, device, policy } = await withDevice();
  const [live, backup] = [join(admin.root, 'server'), join(admin.root, 'backup')];
  async function copy(from, to) {
    await fleet.stopServer();
    rmSync(to, { recursive: true, force: true });
    cpSync(from, to, { recursive: true });
    await fleet.startServer();
  }
  await copy(live, backup);
  await fleet.publish(canaryPolicy('mode: observe'));
  await admin.must(['fleet', 'rotate-key', '--policy', policy]);
  await device.must(['sync']);
  await copy(backup, live);

  expect((await device.holdgate(['sync'])).stderr).toContain('Release 3 stays in force');
  expect(await admin.must(['fleet', 'status'])).toMatch(/1 ahead.*fleet recover/s);
  expect((await admin.holdgate(['policy', 'publish', policy])).stderr).toContain('fleet recover');
  await admin.must(['fleet', 'recover', policy]);
  expect(await device.must(['sync'])).toContain('Release 1001 is now in force');
});

test('after a lost key, devices keep their policy and trust the new key only by joining again', async () => {
  const { fleet, admin, device, policy, keyFile } = await withDevice();
  rmSync(keyFile);
  expect((await admin.holdgate(['fleet', 'recover', policy])).stderr).toContain("needs the fleet's signing key");
  await admin.must(['fleet', 'recover', policy, '--new-key']);
  expect((await device.holdgate(['sync'])).stderr).toContain('Release 1 stays in force');
  expect((await fleet.get('/invites')).items).toMatchObject([{ state: 'revoked' }]);
  await device.must(['leave']);
  expect(await device.must(['join', await fleet.invite()])).toContain('Release 1001 is in force');
});
