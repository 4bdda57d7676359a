// The package as a user gets it: installed outside the checkout, and run through its own bins.
// HOLDGATE_TEST_GIT=1 adds the install from a git URL, which fetches every devDependency.
// It runs on the oldest Node that the package allows, from npm, unless HOLDGATE_TEST_NODE names another.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { VERSION } from '../../relay/host/installation.ts';
import { canaryPolicy, useMachine } from '../support/fixtures.ts';
import { run, scratchFolder } from '../support/machine.ts';
import { otherVersion } from '../support/package.ts';

const checkout = join(import.meta.dirname, '../..');
const scratch = scratchFolder();
const tarball = join(scratch, `holdgate-${VERSION}.tgz`);
const tools = join(scratch, 'tools');
const ADMIN_TOKEN = 'admin-token-for-loopback-tests';

const npm = (cwd, ...args) => execFileSync('npm', [...args, '--no-audit', '--no-fund'], { cwd, stdio: 'pipe' });

function fetchOldestNode() {
  const folder = join(scratch, 'oldest');
  const dependencies = { node: /[\d.]+/.exec(manifest.engines.node)[0] };
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ dependencies, allowScripts: { node: true } }));
  npm(folder, 'install');
  return join(folder, 'node_modules/node/bin/node');
}

beforeAll(() => {
  npm(checkout, 'pack', '--pack-destination', scratch);
  mkdirSync(tools);
  symlinkSync(process.env.HOLDGATE_TEST_NODE ?? fetchOldestNode(), join(tools, 'node'));
  symlinkSync(execFileSync('sh', ['-c', 'command -v npm'], { encoding: 'utf8' }).trim(), join(tools, 'npm'));
});
afterAll(() => rmSync(scratch, { recursive: true }));

function expectLean(modules) {
  expect(readdirSync(modules).filter((name) => !name.startsWith('.'))).toEqual(['holdgate']);
  const paths = readdirSync(modules, { recursive: true });
  expect(paths.filter((path) => /node_modules|wrangler|miniflare|workerd|(^|\/)(node|deno)$/.test(path))).toEqual([]);
  const bytes = paths.reduce((sum, path) => sum + statSync(join(modules, path)).size, 0);
  console.log(`${bytes} bytes installed, from a tarball of ${statSync(tarball).size}`);
  expect(bytes).toBeLessThan(5_000_000);
}

function userOf(bin, user) {
  const machine = useMachine({ user });
  Object.assign(machine.env, { PATH: `${bin}:${tools}:/usr/bin:/bin`, npm_config_update_notifier: 'false' });
  async function holdgate(...args) {
    const { status, stdout, stderr } = await run(['holdgate', ...args], { cwd: machine.project, env: machine.env });
    expect(status, stderr).toBe(0);
    expect(stderr).not.toMatch(/warning/i);
    return stdout;
  }
  return { ...machine, holdgate };
}

async function serve({ env, root }, port = 0) {
  const args = ['--port', String(port), '--db', join(root, 'fleet.db')];
  const server = spawn('holdgate-server', args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(server, 'exit');
  const stop = async () => void (server.kill() && (await exited));
  onTestFinished(stop);
  const [line] = await once(createInterface(server.stdout), 'line');
  return { url: line.replace('Listening on ', ''), stop };
}

/** A policy goes down, a call is refused with the server gone, and the reject comes up once. */
async function doMainJob(bin) {
  const [admin, device] = [userOf(bin, 'admin'), userOf(bin, 'dev')];
  admin.env.HOLDGATE_ADMIN_TOKEN = ADMIN_TOKEN;
  const { url, stop } = await serve(admin);
  await admin.holdgate('fleet', 'init', url);
  await admin.holdgate(
    'policy',
    'publish',
    admin.write(
      'holdgate.yaml',
      canaryPolicy(
        'mode: enforce\npacks: [safety]\nops: { journal: {}, task_guard: {}, file_guard: {}, mail: {}, knowledge: {} }',
      ),
    ),
  );
  const code = (await admin.holdgate('fleet', 'invite')).trim();
  await device.holdgate('join', code, '--install');

  await stop();
  expect((await device.shell('touch canary')).verdict).toBe('deny');
  await device.holdgate('relay', 'start');
  expect((await device.shell('ls')).stdout).toBe('{}\n');
  await device.call('Write', { file_path: join(device.project, 'notes.md'), content: 'x' });
  expect(await device.holdgate('doctor')).toContain('through the relay');

  await serve(admin, new URL(url).port);
  await device.holdgate('sync');
  const rejects = await fetch(`${url}/api/v1/records?kind=reject`, {
    headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
  });
  expect((await rejects.json()).items).toMatchObject([{ rule: 'no-touch' }]);
  const status = JSON.parse(await device.holdgate('status', '--json'));
  expect([status.problems, status.op_failures, status.outbox]).toEqual([[], {}, { pending: 0, lost: 0 }]);
  return { admin, device, url, code };
}

test('from `npm pack`, it is lean, does the main job, serves itself to a laptop, and upgrades in place', async () => {
  const prefix = join(scratch, 'global');
  npm(scratch, 'install', '--global', '--prefix', prefix, '--offline', tarball);
  expectLean(join(prefix, 'lib/node_modules'));
  const { admin, device, url, code } = await doMainJob(join(prefix, 'bin'));

  await admin.holdgate('fleet', 'package', tarball);
  const laptop = userOf(tools, 'laptop');
  const line = 'curl -fsSL "$1/install.sh" | sh -s -- "$2"';
  expect(await run(['sh', '-c', line, 'sh', url, code], { cwd: laptop.home, env: laptop.env })).toMatchObject({
    status: 0,
    stderr: '',
  });
  expect((await laptop.shell('touch canary')).verdict).toBe('deny');

  await admin.holdgate('fleet', 'package', otherVersion(scratch, '9.0.0').tarball);
  await device.holdgate('upgrade');
  expect(await device.holdgate('--version')).toBe('9.0.0\n');
  expect(readFileSync(device.installedHook('PreToolUse')[0], 'utf8')).toContain(prefix);
  expect((await device.shell('touch canary')).verdict).toBe('deny');
});

test.runIf(process.env.HOLDGATE_TEST_GIT)('from a git URL, it is as lean and does the main job', async () => {
  const project = join(scratch, 'project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  npm(project, 'install', `git+file://${checkout}`);
  expectLean(join(project, 'node_modules'));
  await doMainJob(join(project, 'node_modules/.bin'));
});
