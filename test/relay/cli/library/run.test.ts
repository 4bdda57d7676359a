import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CANARY, policyText, touchRule, useGate } from '../../../support/gate.ts';
import { DIST, run } from '../../../support/machine.ts';

const NO_TOUCH = { rules: [touchRule()] };

describe('the command never starts', () => {
  test.each([
    ['with no policy', () => {}, 'Refused by Holdgate: Without a policy, nothing is allowed.\nCause: No policy is set'],
    ['when a rule denies it', ({ use }) => use(NO_TOUCH), 'Nothing is touched here'],
    ['when a rule asks', ({ use }) => use({ rules: [touchRule({ action: 'ask' })] }), 'none can be asked'],
    [
      'when only unattended agents are let off',
      ({ use }) => use({ executor: 'observe', ...NO_TOUCH }),
      'Nothing is touched here',
    ],
    [
      'with a damaged policy, even under on_error: allow',
      ({ use, write, files }) => [use({ on_error: 'allow' }), write(files.userPolicy, '{')],
      'is damaged',
    ],
    [
      'with a damaged store',
      ({ use, write, files }) => [use(NO_TOUCH), write(files.database, 'not a database'.repeat(100))],
      'Nothing is touched here',
    ],
    [
      "when the repository's policy is broken",
      ({ use, write }) => [use(), write('.holdgate.yaml', 'version: 1\nmode: enforc\n')],
      '.holdgate.yaml:2',
    ],
    ['when the only policy is untrusted', ({ write }) => write('.holdgate.yaml', policyText()), 'holdgate trust'],
  ])('%s', async (_, arrange, said) => {
    const machine = useGate();
    arrange(machine);
    const result = await machine.gate.run(CANARY);
    expect(result).toMatchObject({ allowed: false, exitCode: 126, reason: expect.stringContaining(said) });
    expect(machine.has('canary')).toBe(false);
  });

  test('however it is wrapped', async () => {
    const { gate, use, has } = useGate();
    use(NO_TOUCH);
    for (const argv of [
      ['sh', '-c', 'cd . && touch canary'],
      ['env', 'A=1', '/usr/bin/touch', 'canary'],
      ['time', ...CANARY],
      ['holdgate', 'run', '--gear', 'g', '--stage', 's', '--', ...CANARY],
    ]) {
      expect(await gate.run(argv)).toMatchObject({ exitCode: 126, rules: ['no-touch'] });
    }
    expect(has('canary')).toBe(false);
  });

  test('when the call is malformed', async () => {
    const { gate, use } = useGate();
    use({ on_error: 'allow' });
    for (const call of [{ command: '' }, { command: [] }, { command: [1] }, {}, undefined, { tool: 'Write' }]) {
      expect((await gate.check(call)).allowed, JSON.stringify(call)).toBe(false);
    }
  });
});

describe('an allowed command', () => {
  test('gets its words as they are', async () => {
    const { gate, use, has } = useGate();
    use(NO_TOUCH);
    const result = await gate.run(['echo', '$(touch canary);', 'touch canary'], { stdio: 'capture' });
    expect(result).toMatchObject({ exitCode: 0, stdout: '$(touch canary); touch canary\n' });
    expect(has('canary')).toBe(false);
  });

  test('is not held up by the ops that steer agents', async () => {
    const { gate, use, has } = useGate();
    use({ ops: { delegation: {}, task_guard: { strict: true } } });
    expect(await gate.run(CANARY)).toMatchObject({ exitCode: 0, context: '' });
    expect(has('canary')).toBe(true);
  });

  test('runs in observe mode', async () => {
    const { gate, use, has } = useGate();
    use({ mode: 'observe', ...NO_TOUCH });
    await gate.run(CANARY);
    expect(has('canary')).toBe(true);
  });

  test('lacks the credentials that the policy names', async () => {
    const { gate, use } = useGate({ GH_TOKEN: 'a', AWS_SECRET_ACCESS_KEY: 'b', AWS_REGION: 'c', OTHER: 'd' });
    use({ run: { remove_env: ['GH_TOKEN', 'AWS_*', '!AWS_REGION'] } });
    const { stdout } = await gate.run(['env'], { stdio: 'capture' });
    expect(stdout.match(/^\w+=\w$/gm)).toEqual(['AWS_REGION=c', 'OTHER=d']);
  });

  test('that cannot start ends as in a shell', async () => {
    const { gate, use } = useGate();
    use();
    expect(await gate.run(['./gone'])).toMatchObject({ exitCode: 127, error: './gone: command not found' });
    expect(await gate.run(['./README.md'])).toMatchObject({ exitCode: 126, error: './README.md: not executable' });
  });

  test('can be aborted', async () => {
    const { gate, use } = useGate();
    use();
    const control = new AbortController();
    const result = await gate.run(['sleep', '600'], { signal: control.signal, onStart: () => control.abort() });
    expect(result).toMatchObject({ exitCode: 143, signal: 'SIGTERM' });
  });
});

describe('holdgate run', () => {
  test('exits with 126 and logs the refusal', async () => {
    const { holdgate, use, has, rejects } = useGate();
    use(NO_TOUCH);
    const result = await holdgate(['run', '--gear', 'g', '--stage', 's', '--', ...CANARY]);
    expect(result).toMatchObject({ status: 126, stdout: '', stderr: expect.stringContaining('rule no-touch') });
    expect(has('canary')).toBe(false);
    expect(await rejects()).toMatchObject([{ rule: 'no-touch' }]);
  });

  test('passes input, output and exit code through', async () => {
    const { holdgate, use } = useGate();
    use();
    const input = 'é\n'.repeat(500_000);
    const result = await holdgate(['run', '--', 'sh', '-c', 'cat; echo "$1" >&2; exit 7', 'sh', '--help'], { input });
    expect([result.status, result.stderr, result.stdout === input]).toEqual([7, '--help\n', true]);
  });

  test.each([
    ['SIGTERM', 'trap "exit 9" TERM; echo ready; while :; do sleep 0.05; done', [9, null]],
    ['SIGINT', 'echo ready; exec sleep 600', [null, 'SIGINT']],
  ])('passes %s on, and ends as the command did', async (signal, body, ending) => {
    const { use, project, env } = useGate();
    use();
    const argv = [join(DIST, 'holdgate.js'), 'run', '--', 'sh', '-c', body];
    const child = spawn(process.execPath, argv, { cwd: project, env });
    await once(child.stdout, 'data');
    child.kill(signal);
    expect(await once(child, 'close')).toEqual(ending);
  });
});

test('holdgate gate only judges', async () => {
  const { holdgate, use, has } = useGate();
  const gate = (...args) => holdgate(['gate', ...args]);
  expect((await gate('g', 's', 'ls')).status).toBe(126);
  use({ rules: [touchRule({ match: { run: 'touch', input: { stage: '^review$' } } })] });
  expect(await gate('g', 'build', 'touch canary')).toMatchObject({ status: 0, stdout: '', stderr: '' });
  expect((await gate('g', 'review', '--', ...CANARY, '--help')).status).toBe(126);
  const { status, stdout } = await gate('g', 'review', 'ls; touch canary', '--json');
  expect([status, JSON.parse(stdout).rules]).toEqual([126, ['no-touch']]);
  expect((await gate('g', 'review', 'touch canary', 'extra')).status).toBe(1);
  expect(has('canary')).toBe(false);
});

test('the package is imported from outside, with its types', async () => {
  const { use, write, project, env, has } = useGate();
  use(NO_TOUCH);
  const installed = join(project, 'node_modules/holdgate');
  cpSync(DIST, join(installed, 'dist'), { recursive: true });
  cpSync(join(DIST, '../package.json'), join(installed, 'package.json'));
  const compilerOptions = { strict: true, module: 'nodenext', target: 'es2022', types: [] };
  write('tsconfig.json', JSON.stringify({ compilerOptions, files: ['main.mts'] }));
  write(
    'main.mts',
    `import { createGate, type RunResult } from 'holdgate';
    const gate = createGate();
    const results: RunResult[] = [await gate.run(['touch', 'canary']), await gate.run(['mkdir', 'made'])];
    // @ts-expect-error
    const refused = await gate.emit({ event: 'gear_complete', gear: 'g', reason: 'bored' }).catch(String);
    console.log(results.map(({ exitCode }) => exitCode).join(), refused);`,
  );
  const tsc = await run([join(DIST, '../node_modules/.bin/tsc')], { cwd: project, env });
  expect(tsc).toMatchObject({ status: 0, stdout: '' });
  const { stdout } = await run([process.execPath, 'main.mjs'], { cwd: project, env });
  expect(stdout).toMatch(/^126,0 .*gear_complete was not emitted: reason/);
  expect([has('canary'), has('made')]).toEqual([false, true]);
});
