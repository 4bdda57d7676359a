// The installer as a user runs it, and `holdgate upgrade`.
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { VERSION } from '../../relay/host/installation.ts';
import { decodeInviteCode, encodeInviteCode } from '../../schema/invite-code.ts';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';
import { run } from '../support/machine.ts';
import { otherVersion } from '../support/package.ts';

async function runInstaller(fleet, machine, args, env = {}) {
  const input = await (await fetch(`${fleet.url}/install.sh`)).text();
  const TMPDIR = join(machine.root, 'tmp dir');
  mkdirSync(TMPDIR, { recursive: true });
  const result = await run(['sh', '-s', '--', ...args], {
    input,
    cwd: machine.project,
    env: { ...machine.env, TMPDIR, ...env },
  });
  expect(readdirSync(TMPDIR).filter((name) => name.startsWith('holdgate'))).toEqual([]);
  return result;
}

const installed = (machine, ...args) =>
  run([join(machine.home, '.local/bin/holdgate'), ...args], { cwd: machine.project, env: machine.env });

/** A folder for PATH, with one program that prints a line and ends with a status. */
function fakeProgram(machine, name, line, status) {
  const path = machine.write(`../fake-${name}/${name}`, `#!/bin/sh\necho ${line}\nexit ${status}\n`);
  chmodSync(path, 0o755);
  return dirname(path);
}

const tamper = (fleet, statement) => {
  const database = new DatabaseSync(join(fleet.admin.root, 'server/holdgate.db'), { timeout: 10_000 });
  database.exec(statement);
  database.close();
};

test('one line finds a Node, installs, joins and wires; upgrade follows the fleet', async () => {
  const fleet = await useFleet('workerd');
  const laptop = useMachine({ user: "zoë o'neil" });
  await fleet.publish(canaryPolicy());
  await fleet.admin.must(['fleet', 'package']);
  await fleet.publish(canaryPolicy('mode: enforce\ncontact: "#later"'));

  const nvm = join(laptop.home, '.nvm/versions/node/v24/bin');
  mkdirSync(nvm, { recursive: true });
  symlinkSync(process.execPath, join(nvm, 'node'));
  laptop.env.PATH = `${fakeProgram(laptop, 'node', 'v18.0.0', 1)}:/usr/bin:/bin`;
  const invite = await fleet.invite();
  await fleet.admin.must(['fleet', 'rotate-key']);
  const { status, stdout, stderr } = await runInstaller(fleet, laptop, [invite, '--owner', 'zoe']);
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/Installed Holdgate[\s\S]*Release 3 is in force[\s\S]*export PATH=/);
  expect((await laptop.shell('touch canary')).verdict).toBe('deny');
  expect((await installed(laptop, 'upgrade')).stdout).toContain("is the fleet's version");

  await fleet.admin.must(['fleet', 'package', otherVersion(fleet.admin.root, '9.0.0').tarball]);
  await installed(laptop, 'sync');
  expect((await installed(laptop, 'status')).stdout).toContain('the fleet is on Holdgate 9.0.0');
  expect((await installed(laptop, 'statusline')).stdout).toContain('update to 9.0.0: run `holdgate upgrade`');
  const upgraded = await installed(laptop, 'upgrade', '--json');
  expect(upgraded.stderr).toBe('');
  expect(JSON.parse(upgraded.stdout)).toEqual({ from: VERSION, to: '9.0.0', changed: true });
  expect(JSON.parse((await installed(laptop, 'status', '--json')).stdout)).toMatchObject({
    version: '9.0.0',
    fleet: { update: null },
  });
  expect(readFileSync(laptop.installedHook('PreToolUse')[0], 'utf8')).toContain('/versions/9.0.0-');
  expect((await laptop.shell('touch canary')).verdict).toBe('deny');
  expect((await fleet.get('/devices')).items).toMatchObject([{ owner: 'zoe', health: { version: '9.0.0' } }]);

  await installed(laptop, 'upgrade', '--force');
  expect(readdirSync(join(laptop.holdgateHome, 'versions')).map((name) => name.slice(0, 6))).toEqual([
    '9.0.0-',
    '9.0.0-',
  ]);

  // A device that is ahead of its fleet is not sent back to a version that may not open its database.
  await fleet.admin.must(['fleet', 'package']);
  await installed(laptop, 'sync');
  expect((await installed(laptop, 'status')).stdout).toContain(`on Holdgate ${VERSION}. This copy is newer.`);
  expect((await installed(laptop, 'statusline')).stdout).not.toContain('upgrade');
  expect((await installed(laptop, 'upgrade')).stderr).toMatch(/Nothing was changed.*--force/);
  expect((await installed(laptop, 'upgrade', '--force')).stdout).toContain(`from Holdgate 9.0.0 to ${VERSION}`);
});

// In the minified bundle.
const LEVEL_CHECK = />[\w$]+(?=\)return\{refusal:\{code:"needs_upgrade",message:`release)/;
const NODE_CHECK = /(?<=[\w$])>=24\|\|[\w$]+===22/;

test('a copy that is too old for the release upgrades from it, but never to one that does not run', async () => {
  const fleet = await useFleet();
  const old = otherVersion(fleet.admin.root, '0.0.1', (code) => code.replace(LEVEL_CHECK, '>0'));
  const broken = otherVersion(fleet.admin.root, '0.0.2', (code) => code.replace(NODE_CHECK, '>=99'));
  const laptop = useMachine({ cli: old.cli });
  await fleet.enrol(laptop);
  await fleet.publish(canaryPolicy());
  await fleet.admin.must(['fleet', 'package', broken.tarball]);
  expect((await laptop.holdgate(['sync'])).stderr).toMatch(/needs a newer version.*holdgate upgrade/);
  expect((await laptop.holdgate(['upgrade'])).stderr).toMatch(
    /0\.0\.2 does not run here, so 0\.0\.1 stays: holdgate needs Node/,
  );

  await fleet.admin.must(['fleet', 'package']);
  await laptop.must(['upgrade']);
  expect((await laptop.shell('touch canary', { env: { HOLDGATE_NO_RELAY: '1' } })).verdict).toBe('deny');
});

test('nothing is installed that the fleet did not sign, and each failure names its fix', async () => {
  const fleet = await useFleet();
  const [laptop, member] = [useMachine(), useMachine()];
  await fleet.enrol(member);
  const code = await fleet.invite();
  const altered = (fields) => encodeInviteCode({ ...decodeInviteCode(code), ...fields });
  async function fails(args, message, env = {}) {
    expect(await runInstaller(fleet, laptop, args, env)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(message),
    });
    expect(existsSync(laptop.holdgateHome)).toBe(false);
  }

  await fails([], /invite code is missing/);
  await fails([code.slice(0, 90)], /not a whole invite code/);
  await fails([code], /holdgate fleet package/);
  await fails([code], /WSL/, { PATH: `${fakeProgram(laptop, 'uname', 'MINGW64_NT-10.0', 0)}:/usr/bin:/bin` });
  await fails([code], /not Node 22\.19/, { HOLDGATE_NODE: join(fakeProgram(laptop, 'node', 'v18.0.0', 1), 'node') });
  await fails([altered({ token: 'wrong' })], /401.*not an invite/);
  await fails([altered({ fingerprint: 'ab'.repeat(32) })], /another signing key/);

  const refusal = async (...args) => (await fleet.admin.holdgate(['fleet', 'package', ...args])).stderr;
  const { tarball } = otherVersion(fleet.admin.root, '9.0.0');
  expect(await refusal(tarball)).toContain('policy publish');
  await fleet.publish(canaryPolicy());
  expect(await refusal('README.md')).toContain('not a tarball of Holdgate');
  await fleet.admin.must(['fleet', 'package', tarball]);
  expect(await fleet.admin.must(['fleet', 'package', tarball])).toContain('nothing was published');
  await fails([altered({ serial: 3 })], /older than the invite/);

  tamper(fleet, "update package_parts set base64 = 'AAAA' || substr(base64, 5)");
  await fails([code], /not the one that the fleet signed/);
  expect((await member.holdgate(['upgrade'])).stderr).toContain('not the one that the fleet signed');
  tamper(fleet, "update releases set payload = replace(payload, '9.0.0', '9.0.1')");
  // The server keeps the newest release in memory.
  await fleet.stopServer();
  await fleet.startServer();
  await fails([code], /not signed by the fleet/);
  expect((await member.holdgate(['upgrade'])).stderr).toContain('signature');
  expect(existsSync(join(member.holdgateHome, 'versions'))).toBe(false);
});

test('the same line with --scope managed installs for every user', async () => {
  const fleet = await useFleet();
  const root = useMachine({ user: 'root' });
  await fleet.publish(canaryPolicy());
  await fleet.admin.must(['fleet', 'package']);
  expect(
    (await runInstaller(fleet, root, ['--scope', 'managed'], { HOLDGATE_INVITE: await fleet.invite() })).status,
  ).toBe(0);
  const argv = root.installedHook('PreToolUse', join(root.root, 'managed/managed-settings.d/50-holdgate.json'));
  expect((await root.shell('touch canary', { argv, env: { HOLDGATE_NO_RELAY: '1' } })).verdict).toBe('deny');
});
