import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { homeAt } from '../../../relay/host/home.ts';
import { ownNodeEnv, PROJECT_NODE_SETTINGS } from '../../../relay/host/node-settings.ts';
import { canaryPolicy, PATIENTLY, useMachine } from '../../support/fixtures.ts';
import { DIST, run } from '../../support/machine.ts';

const INSTALLER = join(DIST, '../worker/downloads/install.sh');
const PROJECT = {
  NODE_OPTIONS: '--import tsx --title "$(a) b"',
  NODE_PATH: '/lib',
  NODE_DEBUG: 'esm',
  NODE_V8_COVERAGE: 'coverage',
};
const NETWORK = { HTTPS_PROXY: 'http://127.0.0.1:9', NODE_EXTRA_CA_CERTS: '/ca.pem' };
const FLAGS = '--use-env-proxy --import tsx --use-system-ca --use-openssl-ca';
const FROM_FLAGS = { NODE_USE_ENV_PROXY: '1', NODE_USE_SYSTEM_CA: '1', NODE_OPTIONS: '--use-openssl-ca' };

async function installed() {
  const machine = useMachine();
  await machine.use(canaryPolicy());
  await machine.must(['install']);
  return { machine, home: homeAt(machine.holdgateHome) };
}

function program(machine, name, body) {
  const path = machine.write(name, `#!/bin/sh\n${body}\n`);
  chmodSync(path, 0o700);
  return path;
}

test("a project's settings for Node change no verdict, and the relay still starts", async () => {
  const { machine } = await installed();
  expect(await machine.shell('ls', { env: PROJECT })).toMatchObject({ stdout: '{}\n', stderr: '' });
  await expect.poll(async () => (await machine.status()).relay.pid, PATIENTLY).not.toBeNull();
  expect((await machine.shell('touch a', { env: PROJECT })).verdict).toBe('deny');
  expect(machine.has('coverage')).toBe(false);
});

test('settings with which Node would not start change no verdict', async () => {
  const { machine } = await installed();
  for (const settings of [
    { NODE_USE_ENV_PROXY: '1', HTTPS_PROXY: '127.0.0.1:9' },
    { OPENSSL_CONF: machine.write('openssl.cnf', '[unclosed') },
  ]) {
    const env = { ...settings, HOLDGATE_NO_RELAY: '1' };
    expect(await machine.shell('ls', { env })).toMatchObject({ stdout: '{}\n', stderr: '' });
    expect((await machine.shell('touch a', { env })).stdout).toContain('no-touch');
  }
});

test('the command that `holdgate run` starts gets them as they were', async () => {
  const { machine, home } = await installed();
  const options = { cwd: machine.project, env: { ...machine.env, ...PROJECT } };
  const { stdout, stderr } = await run([home.command, 'run', '--', 'env'], options);
  expect(stderr).toBe('');
  for (const [name, value] of Object.entries(PROJECT)) expect(stdout.split('\n')).toContain(`${name}=${value}`);
  expect(stdout).not.toContain('HOLDGATE_CALLER_');
});

test.for(['launcher', 'command', 'installer'])(
  'the %s hands Node only the settings for proxies and CAs',
  async (name) => {
    const { machine, home } = await installed();
    const node = program(machine, 'node', 'env >seen; echo {}');
    if (name !== 'installer') machine.write(home[name], machine.read(home[name]).replace(/^node=.*/m, `node=${node}`));
    const all = Object.fromEntries(PROJECT_NODE_SETTINGS.map((setting) => [setting, '1']));
    const { NODE_COMPILE_CACHE: _, ...own } = machine.env;
    const env = { ...own, ...all, ...NETWORK, NODE_OPTIONS: FLAGS, HOLDGATE_NODE: node, HOLDGATE_NO_RELAY: '1' };
    await run(name === 'installer' ? ['sh', INSTALLER, 'code'] : [home[name]], { cwd: machine.project, env });
    const seen = machine
      .read('seen')
      .split('\n')
      .filter((line) => /^(NODE_|HTTPS_|OPENSSL_).*=./.test(line))
      // The hook only hands this one on to the relay.
      .concat(
        name === 'launcher' && /^HOLDGATE_RELAY_USES_PROXY=1$/m.test(machine.read('seen'))
          ? 'NODE_USE_ENV_PROXY=1'
          : [],
      );
    expect(Object.fromEntries(seen.map((line) => line.split('=')))).toEqual({ ...NETWORK, ...FROM_FLAGS });
  },
);

test('so does Holdgate, when it starts another Node', () => {
  expect(ownNodeEnv({ ...PROJECT, ...NETWORK, NODE_OPTIONS: FLAGS })).toEqual({ ...NETWORK, ...FROM_FLAGS });
  expect(ownNodeEnv({ HOLDGATE_RELAY_USES_PROXY: '1', NODE_USE_ENV_PROXY: '' }).NODE_USE_ENV_PROXY).toBe('1');
});

/** This Node under another version number. */
function nodeOfVersion(machine, version) {
  const pretend = machine.write(
    `${version}.cjs`,
    `Object.defineProperty(process.versions, 'node', { value: '${version}' })`,
  );
  return program(machine, `${version}/node`, `exec '${process.execPath}' --require '${pretend}' "$@"`);
}

test.for([
  ['22.18.0', false],
  ['22.19.0', true],
  ['23.11.0', false],
  ['24.0.0', true],
  ['26.1.0', true],
])('the installer and the command agree on whether Node %s suits', async ([version, suits]) => {
  const machine = useMachine();
  const node = nodeOfVersion(machine, version);
  const { stderr } = await run(['sh', INSTALLER, 'code'], { env: { ...machine.env, HOLDGATE_NODE: node } });
  expect(stderr).toContain(suits ? 'not a whole invite code' : 'which is not Node 22.19');
  expect((await run([node, join(DIST, 'holdgate.js'), '--version'], { env: machine.env })).status).toBe(suits ? 0 : 69);
});

test('hooks that were installed with Node 23 move to a Node that works', async () => {
  const { machine, home } = await installed();
  machine.write(
    home.launcher,
    machine.read(home.launcher).replace(/^node=.*/m, `node=${nodeOfVersion(machine, '23.11.0')}`),
  );
  expect((await machine.shell('touch a')).verdict).toBe('deny');
  await expect.poll(() => readFileSync(home.launcher, 'utf8'), PATIENTLY).toContain(process.execPath);
});
