import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canaryPolicy, PATIENTLY, useFleet, useMachine } from '../support/fixtures.ts';
import { DIST, run } from '../support/machine.ts';
import { manageMachine } from '../support/managed.ts';

const devicesOf = async (fleet) => (await fleet.get('/devices')).items;

test('a fresh HOME is guarded from its first hook, offline, enrols in the background, and cannot leave', async () => {
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy());
  const { system, newUser } = await manageMachine(fleet, await fleet.invite('--team', 'laptops'));
  const [ada, bo] = [newUser('ada lovelace'), newUser('bo')];
  ada.write('../.gitconfig', '[user]\nemail = ada@example.com\n');

  await fleet.stopServer();
  expect(existsSync(ada.holdgateHome)).toBe(false);
  const hiding = { HOLDGATE_MANAGED_DIR: join(ada.root, 'nothing'), HOLDGATE_HOME: join(ada.root, 'elsewhere') };
  expect((await ada.ask('touch canary', hiding)).verdict).toBe('deny');
  expect(statSync(ada.holdgateHome).mode & 0o777).toBe(0o700);
  await expect.poll(async () => (await ada.status()).managed.error, PATIENTLY).toContain('Cannot reach');

  await fleet.startServer();
  // The relay may have backed off to a minute by now.
  await expect
    .poll(() => fleet.records(), { ...PATIENTLY, timeout: 80_000 })
    .toMatchObject([{ rule: 'no-touch', team: 'laptops' }]);
  await expect
    .poll(() => devicesOf(fleet), PATIENTLY)
    .toMatchObject([{ owner: 'ada@example.com', health: { agents: [{ name: 'claude-code', wired: true }] } }]);

  // Another user of the same launcher is another device, however many processes race to enrol them.
  await Promise.all([bo.ask('ls'), bo.must(['sync']), bo.must(['sync'])]);
  expect(await devicesOf(fleet)).toHaveLength(2);

  for (const args of [['leave'], ['leave', '--force'], ['upgrade']]) {
    expect(await ada.holdgate(args)).toMatchObject({ status: 1, stderr: expect.stringContaining('organisation') });
  }
  expect(await ada.must(['install'])).toContain('already wired');
  expect(existsSync(ada.settingsPath)).toBe(false);
  ada.write('../.claude/settings.json', '{"disableAllHooks": true}');
  expect(await ada.must(['doctor'])).toContain('50-holdgate.json refused a test call');

  // The fleet's newer release replaces the packaged one, and deleting the enrolment lifts nothing.
  await fleet.publish('version: 1\nmode: enforce\n');
  await bo.must(['sync']);
  expect((await bo.ask('touch canary')).verdict).toBe('none');
  await bo.must(['relay', 'stop']);
  rmSync(bo.holdgateHome, { recursive: true });
  expect((await bo.ask('touch canary', { HOLDGATE_NO_RELAY: '1' })).verdict).toBe('deny');

  await ada.must(['relay', 'stop']);
  await system.must(['uninstall', '--scope', 'managed']);
  const files = readdirSync(system.root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.filter(({ parentPath }) => !parentPath.startsWith(system.home))).toEqual([]);
  expect(await system.must(['leave'], { env: { HOME: ada.home } })).toContain('Left the fleet');
});

test("a user who was in another fleet moves to the organisation's, and a revoked one stays out", async () => {
  const [fleet, lax] = await Promise.all([useFleet(), useFleet()]);
  await fleet.publish(canaryPolicy());
  const user = (await manageMachine(fleet, await fleet.invite())).newUser('dev');
  const code = await lax.invite();
  expect((await user.holdgate(['join', code])).stderr).toContain('cannot join another fleet');
  await user.must(['join', code], { env: { HOLDGATE_MANAGED_DIR: join(user.root, 'nothing') } });

  expect((await user.ask('touch canary', { HOLDGATE_NO_RELAY: '1' })).verdict).toBe('deny');
  await user.must(['sync']);
  const [device] = await devicesOf(fleet);
  expect([(await user.status()).fleet.device, await lax.records()]).toEqual([device.id, []]);

  await fleet.admin.must(['fleet', 'revoke', device.id]);
  expect((await user.holdgate(['sync'])).stderr).toMatch(/revoked this device\. Ask your organisation's admin/);
  expect(await devicesOf(fleet)).toHaveLength(1);
});

test('a package is made from an invite older than the key, and a new package replaces a lost key', async () => {
  const fleet = await useFleet();
  const { admin } = fleet;
  await fleet.publish(canaryPolicy());
  const invite = await fleet.invite();
  await admin.must(['fleet', 'rotate-key']);
  const { newUser, ship } = await manageMachine(fleet, invite);
  const user = newUser('dev');
  await user.must(['sync']);

  // The package now holds a key that was rotated away, and must not bring it back.
  await admin.must(['fleet', 'rotate-key']);
  await user.must(['sync']);
  await fleet.publish(canaryPolicy('mode: observe'));
  expect(await user.must(['sync'])).toContain('Release 2 is now in force');

  await admin.must(['fleet', 'recover', admin.write('p.yaml', canaryPolicy()), '--new-key']);
  expect((await user.holdgate(['sync'])).stderr).toContain('Release 2 stays in force');
  await ship(await fleet.invite());
  expect(await user.must(['sync'])).toContain('Release 1002 is now in force');
  expect(await devicesOf(fleet)).toHaveLength(1);
});

test('staging writes only under its folder, for all users to read, with the paths of the machines', async () => {
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy());
  const packager = useMachine();
  const stage = join(packager.root, 'a stage');
  const args = ['install', '--scope', 'managed', '--agent', 'all', '--stage', stage, '--platform', 'darwin'];
  const env = { HOME: packager.home, PATH: packager.env.PATH, HOLDGATE_INVITE: await fleet.invite() };
  const install = (...more) =>
    run(['sh', '-c', 'umask 077; exec "$@"', 'sh', process.execPath, join(DIST, 'holdgate.js'), ...args, ...more], {
      env,
      cwd: packager.project,
    });

  expect((await install('--dry-run')).stdout).toContain(join(stage, 'opt/holdgate/enrolment.json'));
  expect((await install('--invite', 'hg1_cut')).stderr).toContain('not a whole invite code');
  expect(existsSync(stage)).toBe(false);

  expect(await install()).toMatchObject({ status: 0, stderr: '' });
  const paths = () => readdirSync(stage, { recursive: true }).map((name) => join(stage, name));
  const contents = () => paths().map((path) => [path, statSync(path).isFile() && readFileSync(path, 'utf8')]);
  const first = contents();
  expect(new Set(paths().map((path) => statSync(path).mode & 0o777))).toEqual(new Set([0o755, 0o644]));
  expect(first.filter(([, text]) => String(text).includes(packager.root)).map(([path]) => path)).toEqual([]);
  const support = join(stage, 'Library/Application Support');
  for (const path of ['ClaudeCode/managed-settings.d/50-holdgate.json', 'GeminiCli/settings.json']) {
    expect(readFileSync(join(support, path), 'utf8')).toContain('/opt/holdgate/bin/holdgate-hook');
  }
  expect([existsSync(packager.holdgateHome), await devicesOf(fleet)]).toEqual([false, []]);

  writeFileSync(join(stage, 'opt/holdgate/package/dist/stale.js'), '');
  await install();
  expect(contents().sort()).toEqual(first.sort());
});

test('a CI runner joins from a variable, and its last step flushes everything', async () => {
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy());
  const runner = useMachine({ user: 'runner' });
  expect((await runner.holdgate(['join'])).stderr).toContain('HOLDGATE_INVITE');
  expect((await fleet.admin.holdgate(['fleet', 'invite', '--ephemeral', '5m'])).stderr).toContain('an hour or more');

  await runner.must(['join', '--install'], { env: { HOLDGATE_INVITE: `${await fleet.invite('--ephemeral')}\r\n` } });
  expect((await fleet.get('/audit?action=invite.create')).items).toMatchObject([
    { detail: { ephemeral_seconds: 3600 } },
  ]);
  expect((await runner.shell('touch canary', { env: { HOLDGATE_NO_RELAY: '1' } })).verdict).toBe('deny');
  await runner.must(['sync']);
  expect((await fleet.records('')).map(({ kind }) => kind)).toEqual(['reject', 'counts']);
});

test('a managed uninstall that names an agent leaves the others guarded, and the last takes the package', async () => {
  const fleet = await useFleet();
  const { system, settingsPath, ship } = await manageMachine(fleet, await fleet.invite());
  await ship(await fleet.invite(), '--agent', 'codex');
  const { HOLDGATE_CODEX_MANAGED_DIR: codex, HOLDGATE_MANAGED_DIR: own } = system.env;
  const present = () => [join(codex, 'requirements.toml'), settingsPath, join(own, 'package')].map(existsSync);
  expect(present()).toEqual([true, true, true]);
  await system.must(['uninstall', '--scope', 'managed', '--agent', 'codex']);
  expect(present()).toEqual([false, true, true]);
  await system.must(['uninstall', '--scope', 'managed', '--agent', 'claude-code']);
  expect(present()).toEqual([false, false, false]);
});
