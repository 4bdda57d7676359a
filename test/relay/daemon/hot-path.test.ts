import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  cpSync,
  existsSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MAX_EVENT_BYTES } from '../../../relay/hook/event-limits.ts';
import { homeAt } from '../../../relay/host/home.ts';
import { canaryPolicy, isRunning, PATIENTLY, useMachine } from '../../support/fixtures.ts';
import { DIST, run } from '../../support/machine.ts';
import { answeredBy, copyOfPackage } from './support.ts';

async function enforcing(options = {}, policy = canaryPolicy()) {
  const machine = useMachine(options);
  await machine.enforce(policy);
  const addressPath = join(machine.holdgateHome, 'relay.address');
  const [pid, port, token] = readFileSync(addressPath, 'utf8').split(' ');
  return { machine, addressPath, pid: Number(pid), port: Number(port), token };
}

test('the relay and the fallback give the same answers', async () => {
  const { machine, pid } = await enforcing({ user: "Zoë O'Neil $HOME \\ %s" });
  const ask = async (env) => [
    (await machine.shell('touch "é 世界 %s \\n"', { env })).stdout,
    (await machine.shell('ls', { env })).stdout,
    (await machine.call('Write', { file_path: 'frozen/a', content: 'é'.repeat(700_000) }, { env })).stdout,
    (await machine.send('PreToolUse', {}, { input: '{"cut', env })).stdout,
    (await machine.send('Stop', {}, { input: '', env })).stdout,
  ];
  expect(await answeredBy(machine)).toBe(pid);
  const throughRelay = await ask({});
  await machine.must(['relay', 'stop']);
  expect(await ask({ HOLDGATE_NO_RELAY: '1' })).toEqual(throughRelay);
  expect(throughRelay.map((answer) => answer.includes('"deny"'))).toEqual([true, false, true, true, false]);
  expect(await machine.rejects()).toHaveLength(6);
});

test.for([
  ['this bash', [4096, 32_767, 32_768, 32_769, 70_000, 3_000_000]],
  ['an old bash', [4095, 4096, 4097, 3_000_000]],
])('an event of any size reaches the relay whole, as %s reads it', async ([bash, sizes]) => {
  const { machine, pid } = await enforcing();
  const [launcher] = machine.installedHook('PreToolUse');
  if (bash === 'an old bash') machine.write(launcher, machine.read(launcher).replaceAll('BASH_VERSINFO', '3'));
  for (const size of sizes) {
    const input = machine.payload('PreToolUse', { tool_name: 'HoldgateProbe' }).padStart(size);
    expect(await answeredBy(machine, { input }), String(size)).toBe(pid);
  }
});

test.for(['freezes', 'dies'])('a long event is still judged whole when the relay %s while taking it', async (fate) => {
  const { machine, addressPath } = await enforcing();
  await machine.must(['relay', 'stop']);
  const failing = createServer((socket) => {
    onTestFinished(() => void socket.destroy());
    socket.on('error', () => {}).write('HTTP/1.1 100 proof\r\n\r\n');
    if (fate === 'dies') socket.on('data', () => socket.bytesRead > 100_000 && socket.destroy());
  });
  await once(failing.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void failing.close());
  writeFileSync(addressPath, `${process.pid} ${failing.address().port} token proof\n`);

  const input = { content: 'x'.repeat(12_000_000), file_path: 'frozen/a' };
  const { stdout, stderr } = await machine.call('Write', input, { env: { HOLDGATE_NO_RELAY: '1' } });
  expect([stdout, stderr]).toEqual([expect.stringContaining('That folder is frozen'), '']);
});

test('an event past the limit is refused', async () => {
  const { machine } = await enforcing();
  expect((await machine.call('Write', { file_path: 'a', content: 'x'.repeat(33 << 20) })).stdout).toContain(
    'larger than 32 MB',
  );
});

test('twenty hooks at once on a cold machine leave one relay', async () => {
  const copy = copyOfPackage();
  const machine = useMachine(copy);
  await machine.use(canaryPolicy());
  await machine.must(['install']);
  const answers = await Promise.all(Array.from({ length: 20 }, (_, index) => machine.shell(`touch ${index}`)));
  expect(answers.map(({ verdict, stderr }) => verdict + stderr)).toEqual(Array(20).fill('deny'));

  await expect.poll(async () => (await machine.status()).relay.pid, PATIENTLY).not.toBeNull();
  const relays = () =>
    execFileSync('ps', ['-axww', '-o', 'args'], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.includes(`${copy.cli} relay serve`));
  await expect.poll(relays, PATIENTLY).toHaveLength(1);
  expect(await machine.rejects()).toHaveLength(20);
  await machine.must(['relay', 'stop']);
  expect(relays()).toEqual([]);
});

test('relays that are started at once leave one', async () => {
  const machine = useMachine();
  const said = await Promise.all(Array.from({ length: 5 }, () => machine.must(['relay', 'start'])));
  expect(new Set(said).size).toBe(1);
});

test('`relay start` keeps a relay that is only slow to answer', async () => {
  const { machine, pid } = await enforcing();
  const { starting } = homeAt(machine.holdgateHome);
  process.kill(pid, 'SIGSTOP');
  const said = machine.must(['relay', 'start']);
  await expect.poll(() => existsSync(starting), PATIENTLY).toBe(true);
  process.kill(pid, 'SIGCONT');
  expect(await said).toContain(String(pid));
});

test("the caller's environment travels with each call", async () => {
  const { machine } = await enforcing({}, canaryPolicy('mode: enforce\nexecutor: observe'));
  const elsewhere = join(machine.home, 'elsewhere');
  const write = (env) => machine.call('Write', { file_path: join(elsewhere, 'frozen/a') }, { env });
  expect((await write({})).verdict).toBe('none');
  expect((await write({ CLAUDE_PROJECT_DIR: elsewhere })).verdict).toBe('deny');
  expect((await machine.shell('touch a', { env: { PILOT_EXECUTOR: '1' } })).verdict).toBe('none');
  expect((await machine.shell('touch a')).verdict).toBe('deny');
});

test("the launcher ignores the caller's shell settings and HOLDGATE_HOME", async () => {
  const { machine, pid } = await enforcing();
  const BASH_ENV = machine.write('../noisy.sh', 'echo hello');
  const env = {
    BASH_ENV,
    POSIXLY_CORRECT: '1',
    SHELLOPTS: 'nounset:xtrace',
    HOLDGATE_HOME: machine.root,
    PATH: '/nowhere',
  };
  expect(await answeredBy(machine, { env })).toBe(pid);
  process.kill(pid, 'SIGKILL');
  // Bash 3.2 complains of these two variables together before it reads any script.
  const { stderr } = await run(['/bin/bash', '-p', '-c', ':'], { env: { ...machine.env, ...env } });
  expect(await machine.shell('touch a', { env })).toMatchObject({ verdict: 'deny', stderr });
});

describe('the two-way proof', () => {
  test('the relay tells nothing to a caller without the secret', async () => {
    const { machine, addressPath, port } = await enforcing();
    for (const [method, path] of [
      ['POST', '/hook'],
      ['POST', '/stop'],
      ['GET', '/status'],
    ]) {
      const response = await fetch(`http://127.0.0.1:${port}${path}`, {
        method,
        headers: { authorization: `Bearer ${'0'.repeat(32)}` },
      });
      expect([response.status, await response.text()]).toEqual([401, '']);
    }
    expect(statSync(addressPath).mode & 0o777).toBe(0o600);
    expect(statSync(machine.holdgateHome).mode & 0o777).toBe(0o700);
  });

  test.for([
    ['plays along', 'HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n\r\n{}\n'],
    ['says nothing', ''],
  ])('a listener on a dead relay’s port that %s gets no event and decides nothing', async ([, reply]) => {
    const { machine, addressPath, port } = await enforcing();
    const address = readFileSync(addressPath, 'utf8');
    await machine.must(['relay', 'stop']);
    // As if the process id had been reused as well.
    writeFileSync(addressPath, address.replace(/^\d+/, String(process.pid)));
    let heard = '';
    const imposter = createServer((socket) => {
      socket.on('error', () => {}).on('data', (data) => (heard += data));
      socket.write(reply);
    });
    await once(imposter.listen(port, '127.0.0.1'), 'listening');
    onTestFinished(() => void imposter.close());

    expect((await machine.shell('touch private-name')).verdict).toBe('deny');
    expect(heard).toContain('POST /hook');
    expect(heard).not.toMatch(/private-name|project/);
  });
});

test('a frozen relay changes no verdict, and is replaced', async () => {
  const { machine, pid } = await enforcing();
  process.kill(pid, 'SIGSTOP');
  expect((await machine.shell('touch a')).verdict).toBe('deny');
  await expect.poll(async () => (await machine.status()).relay.pid, PATIENTLY).not.toBeNull();
  expect(isRunning(pid)).toBe(false);
  expect(await machine.rejects()).toHaveLength(1);
});

test('`relay stop` ends a frozen relay', async () => {
  const { machine, pid } = await enforcing();
  process.kill(pid, 'SIGSTOP');
  await machine.must(['relay', 'stop']);
  expect(isRunning(pid)).toBe(false);
});

test('the fallback refuses an event far past the limit without holding it', async () => {
  const { machine } = await enforcing();
  await machine.must(['relay', 'stop']);
  const [launcher] = machine.installedHook('PreToolUse');
  // Stands in for Node, and says how much it was given.
  const counter = machine.write('count', '#!/bin/sh\necho "{\\"bytes\\": $(wc -c)}"\n');
  chmodSync(counter, 0o700);
  const input = Buffer.alloc(2 * MAX_EVENT_BYTES, ' ');
  const ask = () => machine.send('PreToolUse', {}, { input, env: { HOLDGATE_NO_RELAY: '1' } });
  expect((await ask()).stdout).toContain('larger than 32 MB');
  writeFileSync(launcher, readFileSync(launcher, 'utf8').replace(/^node=.*/m, `node=${counter}`));
  expect((await ask()).answer.bytes).toBeLessThan(MAX_EVENT_BYTES + 100_000);
});

test('an event handled twice counts once', async () => {
  const { machine } = await enforcing();
  const input = machine.payload('PreToolUse', { tool_name: 'Bash', tool_input: { command: 'touch a' } });
  const first = await machine.must(['hook', '--call-id', 'same'], { input });
  expect(await machine.must(['hook', '--call-id', 'same'], { input })).toBe(first);
  expect(await machine.rejects()).toHaveLength(1);
});

test('with the store locked, rules still decide and no reject is lost', async () => {
  const { machine } = await enforcing();
  const rival = new DatabaseSync(join(machine.holdgateHome, 'relay.db'), { timeout: 5000 });
  rival.exec('BEGIN IMMEDIATE');
  expect((await machine.shell('touch a')).verdict).toBe('deny');
  expect((await machine.shell('ls')).verdict).toBe('none');
  rival.close();
  expect(await machine.rejects()).toHaveLength(1);
});

test('the relay exits when idle', async () => {
  const machine = useMachine();
  const said = await machine.must(['relay', 'start'], { env: { HOLDGATE_IDLE_SECONDS: '2' } });
  await expect.poll(() => isRunning(Number(/\d+/.exec(said)[0])), PATIENTLY).toBe(false);
});

describe('when the package or Node changes', () => {
  test('an upgraded package replaces the relay', async () => {
    const copy = copyOfPackage();
    const { machine, pid } = await enforcing(copy);
    utimesSync(copy.cli, new Date(), new Date());
    expect(await answeredBy(machine)).not.toBe(pid);
    await expect.poll(async () => [null, pid].includes((await machine.status()).relay.pid), PATIENTLY).toBe(false);
  });

  test('a Node and a package that have moved are found on PATH', async () => {
    const copy = copyOfPackage();
    const { machine } = await enforcing(copy);
    await machine.must(['relay', 'stop']);
    const [launcher] = machine.installedHook('PreToolUse');
    writeFileSync(launcher, readFileSync(launcher, 'utf8').replace(/^node=.*/m, 'node=/gone/node'));
    rmSync(copy.cli);
    symlinkSync(join(DIST, 'holdgate.js'), join(machine.root, 'holdgate'));
    expect((await machine.shell('touch a', { env: { PATH: `${machine.root}:${machine.env.PATH}` } })).verdict).toBe(
      'deny',
    );
    // That copy stands in, and the chosen one takes over again when it is back.
    const relayPid = async () =>
      JSON.parse(execFileSync(process.execPath, [join(DIST, 'holdgate.js'), 'status', '--json'], { env: machine.env }))
        .relay.pid;
    await expect.poll(relayPid, PATIENTLY).not.toBeNull();
    expect(readFileSync(launcher, 'utf8')).toContain(`\ncli=${copy.cli}\n`);
    cpSync(join(DIST, 'holdgate.js'), copy.cli);
    await expect.poll(relayPid, PATIENTLY).toBeNull();
    expect((await machine.shell('touch a')).verdict).toBe('deny');
    await expect.poll(() => readFileSync(launcher, 'utf8'), PATIENTLY).toContain(process.execPath);
  });

  test('in the middle of an upgrade, verdicts are the same', async () => {
    const copy = copyOfPackage();
    const { machine } = await enforcing(copy);
    const [dist, hook] = [join(copy.folder, 'dist'), readFileSync(join(DIST, 'cli.cjs'))];
    const calls = [];
    for (const step of [
      () => rmSync(dist, { recursive: true }),
      () => machine.write(copy.cli, ''),
      () => cpSync(join(DIST, 'holdgate.js'), copy.cli),
      () => writeFileSync(join(dist, 'cli.cjs'), hook.subarray(0, 100_000)),
    ]) {
      step();
      calls.push(machine.shell('touch a'), machine.shell('ls'));
      await sleep(300);
    }
    cpSync(DIST, dist, { recursive: true });
    const verdicts = (await Promise.all(calls)).map(({ verdict }) => verdict);
    expect(verdicts).toEqual(Array(4).fill(['deny', 'none']).flat());
    expect(await machine.rejects()).toHaveLength(4);
  });

  test('a removed package locks nobody out, says that it is gone, and is waited for once', async () => {
    const copy = copyOfPackage();
    const { machine } = await enforcing(copy);
    const { gone } = homeAt(machine.holdgateHome);
    rmSync(join(copy.folder, 'dist'), { recursive: true });
    const passed = { verdict: 'none', answer: { systemMessage: expect.stringContaining('cannot run') } };
    expect(await machine.shell('touch a')).toMatchObject(passed);
    const { mtimeMs } = statSync(gone);
    expect(await machine.shell('touch a')).toMatchObject(passed);
    expect(statSync(gone).mtimeMs).toBe(mtimeMs);

    cpSync(DIST, join(copy.folder, 'dist'), { recursive: true });
    expect((await machine.shell('touch a', { env: { HOLDGATE_NO_RELAY: '1' } })).verdict).toBe('deny');
    expect(existsSync(gone)).toBe(false);
  });

  test.for([
    ['mode: enforce', 'deny'],
    ['mode: enforce\non_error: allow', 'none'],
    ['mode: observe', 'none'],
  ])('a package that crashes leaves tool calls to on_error (%j)', async ([head, verdict]) => {
    const copy = copyOfPackage();
    const { machine } = await enforcing(copy, canaryPolicy(head));
    writeFileSync(copy.cli, 'throw new Error("broken")');
    writeFileSync(homeAt(machine.holdgateHome).gone, '');
    expect((await machine.shell('ls')).verdict).toBe(verdict);
    expect((await machine.send('Stop')).verdict).toBe('none');
    expect((await machine.send('UserPromptSubmit', { prompt: 'hi' })).verdict).toBe('none');
  });
});
