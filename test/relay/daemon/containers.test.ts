// Containers that share a home, made with real namespaces where the kernel lets a user have them.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { homeAt } from '../../../relay/host/home.ts';
import { tryLock } from '../../../relay/host/lock.ts';
import { canaryPolicy, isRunning, PATIENTLY, useMachine } from '../../support/fixtures.ts';
import { DIST, run } from '../../support/machine.ts';
import { answeredBy } from './support.ts';

const UNSHARE = ['--map-root-user', '--pid', '--kill-child', '--mount-proc'];
const canUnshare = spawnSync('unshare', [...UNSHARE, '--net', 'ip', 'link', 'set', 'lo', 'up']).status === 0;

async function installed() {
  const machine = useMachine();
  await machine.use(canaryPolicy());
  await machine.must(['install']);
  return { machine, home: homeAt(machine.holdgateHome) };
}

async function startContainer(machine, ownNetwork: boolean) {
  const boot = `${ownNetwork ? 'ip link set lo up && ' : ''}echo up && read _`;
  const outer = spawn('unshare', [...UNSHARE, ...(ownNetwork ? ['--net'] : []), 'bash', '-c', boot]);
  const closed = once(outer, 'close');
  onTestFinished(async () => {
    outer.stdin.end();
    await closed;
  });
  await once(outer.stdout, 'data');
  const namespaces = { user: 'user', mount: 'mnt', pid: 'pid_for_children', ...(ownNetwork && { net: 'net' }) };
  const joins = Object.entries(namespaces).map(([flag, name]) => `--${flag}=/proc/${outer.pid}/ns/${name}`);
  const enter = ['nsenter', '--preserve-credentials', ...joins];
  const exec = (...argv) => run([...enter, ...argv], { env: machine.env });
  const hook = { argv: [...enter, ...machine.installedHook('PreToolUse')] };
  const holdgate = async (...args) => (await exec(process.execPath, join(DIST, 'holdgate.js'), ...args)).stdout;
  const relayPid = async () => JSON.parse(await holdgate('status', '--json')).relay.pid;
  return { exec, hook, holdgate, relayPid };
}

describe.runIf(canUnshare).for([
  ['their own networks', true],
  ['one network', false],
])('two containers with %s', ([, ownNetwork]) => {
  test('have a relay each, and neither ends a process that has the id of the other’s', async () => {
    const { machine } = await installed();
    const [first, second] = [await startContainer(machine, ownNetwork), await startContainer(machine, ownNetwork)];
    await first.holdgate('relay', 'start');
    const pid = await first.relayPid();
    const takeId = 'while sleep 600 >/dev/null 2>&1 & (($! < $1)); do kill $!; done';
    await second.exec('bash', '-c', takeId, 'bash', String(pid));
    const bystander = async () => (await second.exec('ps', '-o', 'args=', '-p', String(pid))).stdout;
    expect(await bystander()).toBe('sleep 600\n');

    expect(await second.holdgate('relay', 'stop')).toBe('The relay was not running.\n');
    expect((await machine.shell('touch a', second.hook)).verdict).toBe('deny');
    await expect.poll(second.relayPid, PATIENTLY).not.toBeNull();
    expect(await answeredBy(machine, second.hook)).toBe(await second.relayPid());
    expect(await answeredBy(machine, first.hook)).toBe(pid);

    // The same path leads into the frozen folder in the second container only.
    const [folder, view] = [join(machine.project, 'out'), join(machine.root, 'view')];
    for (const path of [folder, view, join(machine.project, 'frozen')]) mkdirSync(path);
    symlinkSync(join(machine.project, 'frozen'), join(view, 'link'));
    await second.exec('mount', '--bind', view, folder);
    const write = async ({ hook }) =>
      (await machine.call('Write', { file_path: join(folder, 'link/a') }, hook)).verdict;
    expect([await write(first), await write(second)]).toEqual(['none', 'deny']);
    expect(await machine.rejects()).toHaveLength(2);

    expect(await second.holdgate('relay', 'stop')).toBe('The relay has stopped.\n');
    expect([await bystander(), await first.relayPid()]).toEqual(['sleep 600\n', pid]);
  });
});

test.runIf(canUnshare)('the socket, which any container can reach, sends the plugin to the launcher', async () => {
  const { machine, home } = await installed();
  await machine.must(['relay', 'start']);
  const body = `agent=claude-code\0call_id=one\0${machine.payload('Stop')}`;
  const post = async () => {
    const options = { socketPath: home.socket, method: 'POST', path: '/hook', agent: false };
    const [response] = await once(request(options).end(body), 'response');
    return response.resume().statusCode;
  };
  expect(await post()).toBe(200);
  await (await startContainer(machine, true)).holdgate('relay', 'start');
  expect(await post()).toBe(503);
});

test('a process that the address names is not signalled, even while the lock is held and nothing answers', async () => {
  const { machine, home } = await installed();
  await machine.must(['relay', 'start']);
  const address = readFileSync(home.address, 'utf8');
  await machine.must(['relay', 'stop']);
  const bystander = spawn('sleep', ['600']);
  onTestFinished(() => void bystander.kill());
  const lock = tryLock(home);
  writeFileSync(home.address, address.replace(/^\d+/, String(bystander.pid)));
  setTimeout(() => lock.release(), 2000);
  await machine.must(['relay', 'stop']);
  expect(isRunning(bystander.pid)).toBe(true);
});

test('what a container left behind is cleared away after a week', async () => {
  const { machine, home } = await installed();
  for (const name of ['old.lock', 'old.address', 'new.lock']) machine.write(join(home.relays, name));
  utimesSync(join(home.relays, 'old.lock'), 0, 0);
  await machine.must(['relay', 'start']);
  expect(readdirSync(home.relays)).toEqual(['new.lock']);
  await machine.must(['relay', 'stop']);
  utimesSync(join(home.relays, 'new.lock'), 0, 0);
  await machine.must(['relay', 'start']);
  expect(existsSync(home.relays)).toBe(false);
});
