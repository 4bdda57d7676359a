import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../../support/fixtures.ts';
import { DIST, jsonLines, run } from '../../support/machine.ts';

test("a new user's first minutes: init, use, install, a call, rejects", async () => {
  const machine = useMachine();
  expect(await machine.must(['status'])).toMatch(/none is set, so everything passes[\s\S]*not wired/);
  await machine.must(['init']);
  expect((await machine.holdgate(['init'])).stderr).toContain('already exists');
  expect(await machine.must(['policy', 'use', 'holdgate.yaml'])).toContain('observe mode');
  await machine.must(['install']);
  expect((await machine.call('Edit', { file_path: join(machine.project, 'yarn.lock') })).stdout).toBe('{}\n');
  expect(await machine.must(['rejects'])).toMatch(/deny \(suppressed\) +no-edits-to-lockfiles +Edit/);
});

test('a broken policy gives file, line and cause, and the last good one stays', async () => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy());
  machine.write('next.yaml', canaryPolicy().replace('reason: That', 'reasn: That'));
  for (const command of ['check', 'use']) {
    expect(await machine.holdgate(['policy', command, 'next.yaml'])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/next\.yaml:12:5: .*"reason"/),
    });
  }
  expect((await machine.shell('touch a')).verdict).toBe('deny');
});

test('a new policy, and none, apply from the next call on', async () => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy('mode: observe'));
  expect((await machine.shell('touch a')).verdict).toBe('none');
  await machine.use(canaryPolicy());
  expect((await machine.shell('touch a')).verdict).toBe('deny');
  await machine.must(['policy', 'clear']);
  expect((await machine.shell('touch a')).verdict).toBe('none');
});

test.for([
  ['mode: enforce', 'deny'],
  ['mode: enforce\non_error: allow', 'none'],
  ['mode: observe', 'none'],
])('a stored policy that is damaged leaves calls to its on_error (%j)', async ([head, verdict]) => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy(head));
  machine.write(join(machine.holdgateHome, 'user-policy.json'), '{"format":');
  expect((await machine.shell('ls')).verdict).toBe(verdict);
  expect((await machine.send('UserPromptSubmit', { prompt: 'hi' })).verdict).toBe('none');
  expect((await machine.send('SessionStart')).answer.systemMessage).toContain('holdgate policy use');
});

describe("a repository's policy", () => {
  test('adds rules at once, from any folder and worktree of it', async () => {
    const machine = useMachine();
    await machine.enforce('version: 1\nmode: observe\n');
    machine.write('.holdgate.yaml', canaryPolicy());
    const worktree = join(machine.home, 'second');
    machine.git('worktree', 'add', '-q', worktree);
    expect((await machine.shell('touch a')).stdout).toContain('repo policy');
    expect((await machine.shell('echo > ../frozen/a', { fields: { cwd: join(machine.project, 'src') } })).verdict).toBe(
      'deny',
    );
    expect((await machine.shell('echo > frozen/a', { fields: { cwd: worktree } })).verdict).toBe('deny');
    expect((await machine.shell('touch a', { fields: { cwd: machine.root } })).verdict).toBe('deny');
  });

  test('is trusted only as it was', async () => {
    const machine = useMachine();
    const trusted = async () => (await machine.status()).policies[0].trusted;
    machine.write('.holdgate.yaml', canaryPolicy());
    expect(await trusted()).toBe(false);
    await machine.must(['trust']);
    expect(await trusted()).toBe(true);
    machine.write('.holdgate.yaml', `${canaryPolicy()}# edited\n`);
    expect(await trusted()).toBe(false);
  });

  test('is skipped and reported when broken', async () => {
    const machine = useMachine();
    await machine.enforce(canaryPolicy());
    machine.write('.holdgate.yaml', 'version: 1\nmode: enforc\n');
    expect([(await machine.shell('ls')).verdict, (await machine.shell('touch a')).verdict]).toEqual(['none', 'deny']);
    expect((await machine.send('SessionStart')).answer.systemMessage).toContain('.holdgate.yaml:2:7');
  });
});

test('rejects filters, and shows what an agent wrote as text', async () => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy());
  await machine.shell('touch "\u001b[2J"');
  await machine.call('Write', { file_path: 'frozen/a' }, { fields: { session_id: 'other' } });
  expect(await machine.must(['rejects'])).not.toContain('\u001b');
  const rules = async (...flags) =>
    jsonLines(await machine.must(['rejects', '--json', ...flags])).map(({ rule }) => rule);
  expect(await rules('--rule', 'no-touch')).toEqual(['no-touch']);
  expect(await rules('--session', 'other')).toEqual(['frozen']);
  expect(await rules('--limit', '1', '--since', '1h')).toEqual(['frozen']);
});

test.for([
  [['policy', 'check', 'absent.yaml'], 'does not exist'],
  [['policy', 'publish', 'holdgate.yaml'], 'fleet init'],
  [['fleet', 'init', 'example.com'], 'Expected an address'],
  [['fleet', 'init', 'http://127.0.0.1:1'], 'HOLDGATE_ADMIN_TOKEN'],
  [['join', 'hg1_cut'], 'invite code'],
  [['sync'], 'holdgate join'],
  [['rejects', '--since', 'yesterday'], 'Expected a duration'],
  [['instal'], 'Did you mean install?'],
  [['trust'], 'has no .holdgate.yaml'],
])('%j fails with the cause and no stack', async ([args, cause]) => {
  const machine = useMachine();
  machine.write('holdgate.yaml', canaryPolicy());
  const { status, stderr } = await machine.holdgate(args);
  expect([status, stderr]).toEqual([1, expect.stringContaining(cause)]);
  expect(stderr).not.toMatch(/\n\s+at /);
});

test.for(['20.20.2', '22.18.0', '23.11.0'])('Node %s gets one clear line', async (version) => {
  const pretend = `data:text/javascript,Object.defineProperty(process.versions,"node",{value:"${version}"})`;
  const { status, stderr } = await run([process.execPath, '--import', pretend, join(DIST, 'holdgate.js'), 'status'], {
    env: {},
  });
  expect([status, stderr]).toEqual([
    69,
    `holdgate needs Node 22.19 or a later 22, or Node 24 or later; this is Node ${version}.\n`,
  ]);
});

test('native Windows is pointed to WSL', async () => {
  const pretend = 'data:text/javascript,Object.defineProperty(process,"platform",{value:"win32"})';
  const argv = [process.execPath, '--import', pretend, join(DIST, 'holdgate.js'), '--help'];
  expect(await run(argv, { env: {} })).toMatchObject({ status: 69, stderr: expect.stringMatching(/^.*WSL.*\n$/) });
});
