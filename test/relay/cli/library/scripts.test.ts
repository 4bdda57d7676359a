import { chmodSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { AGENT_LISTS } from '../../../../relay/agents/policy.ts';
import { readRepoPolicy, setTrust } from '../../../../relay/policy/repo-policy.ts';
import { isRunning, PATIENTLY, useFleet, useMachine } from '../../../support/fixtures.ts';
import { CANARY, policyText, touchRule, useGate } from '../../../support/gate.ts';

const scripted = (script, more = {}) => ({ rules: [touchRule({ script, ...more })] });

describe('a script', () => {
  test('that exits with 0 lets the command run', async () => {
    const { gate, script, use, has } = useGate();
    script('check.sh', 'exit 0');
    use(scripted(['./check.sh']));
    expect(await gate.run(CANARY)).toMatchObject({ allowed: true, exitCode: 0 });
    expect(has('canary')).toBe(true);
  });

  test.each([
    ['refuses', 'echo "not on a Friday" >&2; exit 1', () => {}, 'The script said: not on a Friday'],
    ['is missing', 'exit 0', (file) => rmSync(file), 'was not found'],
    ['is not executable', 'exit 0', (file) => chmodSync(file, 0o644), 'could not be run'],
    ['has no interpreter', '', (file) => writeFileSync(file, '#!/nowhere/sh\n'), /not found|could not be run/],
    ['crashes', 'kill -KILL $$', () => {}, 'was ended by SIGKILL'],
    ['floods its output', 'yes | head -c 5000000; exit 3', () => {}, 'The script said: y'],
  ])('that %s keeps the command from starting, even under on_error: allow', async (_, body, spoil, said) => {
    const { gate, script, use, has } = useGate();
    const file = script('check.sh', body);
    use({ on_error: 'allow', ...scripted([file]) });
    spoil(file);
    const result = await gate.run(CANARY);
    expect(result).toMatchObject({ allowed: false, exitCode: 126, rules: ['no-touch'] });
    expect(result.reason).toMatch(said);
    expect(result.reason.length).toBeLessThan(2000);
    expect(has('canary')).toBe(false);
  });

  test('that hangs denies, and is ended with all that it started', async () => {
    const { gate, script, use, has, read } = useGate();
    script('check.sh', 'trap "" TERM; sleep 600 & echo $! > pid; wait');
    use(scripted(['./check.sh'], { timeout: '2s' }));
    expect(await gate.run(CANARY)).toMatchObject({ exitCode: 126, reason: expect.stringContaining('no answer in 2s') });
    expect(has('canary')).toBe(false);
    await vi.waitUntil(() => !isRunning(Number(read('pid'))), PATIENTLY);
  });

  test('gets gear, stage and command as three arguments that no shell has read, and the event on stdin', async () => {
    const { gate, script, use, has, read, project } = useGate({ GH_TOKEN: 'secret' });
    script('check.sh', 'printf "%s\\0" "$@" > args; cat > input; env > env; exit 1');
    use(scripted(['./check.sh', '$(touch canary)']));
    const command = 'touch canary; echo "$(touch canary)" `touch canary`\n*';
    await gate.check({ command, gear: '; touch canary', stage: '' });
    expect(read('args').split('\0')).toEqual(['$(touch canary)', '; touch canary', '', command, '']);
    expect(JSON.parse(read('input'))).toMatchObject({ event: 'tool_call', rule: 'no-touch', workspace_root: project });
    expect(read('env')).not.toContain('GH_TOKEN');
    expect(has('canary')).toBe(false);
  });

  test('denies a command that is too long to be its argument', async () => {
    const { gate, use } = useGate();
    use(scripted(['true']));
    expect((await gate.check({ command: `touch canary # ${'x'.repeat(1_500_000)}` })).allowed).toBe(false);
  });

  test('is not run for other calls, nor by explain, examples or backtest', async () => {
    const { gate, script, use, has, must, write } = useGate();
    use();
    await gate.check({ command: CANARY });
    script('check.sh', 'touch ran');
    const policy = scripted(['./check.sh'], { examples: { match: ['touch a'], pass: ['ls'] } });
    const file = write('policy.yaml', policyText(policy));
    expect(await must(['policy', 'backtest', file])).toMatch(/1 newly refused[\s\S]*No script was run/);
    await must(['policy', 'use', file]);
    expect(JSON.parse(await must(['explain', '--json', '--', ...CANARY]))).toMatchObject({
      verdict: 'script',
      rules: [{ rule: 'no-touch', script: ['./check.sh'] }],
    });
    expect((await gate.check({ command: 'ls' })).allowed).toBe(true);
    expect(has('ran')).toBe(false);
  });

  test("applies its rule's own action and mode", async () => {
    const { gate, use } = useGate();
    use(scripted(['false'], { action: 'warn' }));
    expect(await gate.check({ command: CANARY })).toMatchObject({ allowed: true, rules: ['no-touch'] });
    use(scripted(['false'], { mode: 'observe' }));
    expect(await gate.check({ command: CANARY })).toMatchObject({ allowed: true, rules: [] });
  });

  test('cannot ask the gate about a call that needs a script', async () => {
    const { gate, use } = useGate({ HOLDGATE_INSIDE: 'script' });
    use(scripted(['true']));
    expect((await gate.check({ command: CANARY })).reason).toContain('scripts do not nest');
  });
});

describe('a script named by a relative path', () => {
  test('is checked when the policy is compiled', () => {
    const { use, write, script } = useGate();
    expect(() => use(scripted(['./gone.sh']))).toThrow(/policy.yaml:1:\d+: The script .*gone.sh does not exist/);
    write('plain.sh', 'exit 0');
    expect(() => use(scripted(['./plain.sh']))).toThrow('chmod +x');
    script('large.sh', '#'.repeat(100_000));
    expect(() => use(scripted(['./large.sh']))).toThrow('larger than 100000 bytes');
    expect(() => use(scripted('make check'))).toThrow('Write a list of words');
    expect(() => use(scripted(['true'], { timeout: '5m' }))).toThrow('at most 50s');
  });

  test('runs as it was compiled, whatever happens to the file or to its copy', async () => {
    const { gate, script, use, files } = useGate();
    script('check.sh', 'exit 1');
    use(scripted(['./check.sh']));
    script('check.sh', 'exit 0');
    expect((await gate.check({ command: CANARY })).allowed).toBe(false);
    script(join(files.scripts, readdirSync(files.scripts)[0], 'check.sh'), 'exit 0');
    expect((await gate.check({ command: CANARY })).allowed).toBe(false);
  });

  test('may have Windows line ends, or be given to an interpreter', async () => {
    const { gate, use, write } = useGate();
    chmodSync(write('check.sh', '\ufeff#!/bin/sh\r\nexit 0\r\n'), 0o755);
    write('check.mjs', 'process.exit(process.argv[2] === "build" ? 0 : 1)');
    use({ rules: [touchRule({ script: ['./check.sh'] }), touchRule({ id: 'js', script: ['node', './check.mjs'] })] });
    expect((await gate.check({ command: CANARY, gear: 'build' })).allowed).toBe(true);
    expect((await gate.check({ command: CANARY, gear: 'other' })).rules).toEqual(['js']);
  });

  test('travels in the signed release, and decides hooks alike with the relay and without', async () => {
    const fleet = await useFleet('node');
    const device = useMachine();
    const body = '#!/bin/sh\necho "$1 $2"\n[ "$3" = "touch allowed" ]\n';
    chmodSync(fleet.admin.write('gates/check.sh', body), 0o755);
    await fleet.publish(policyText(scripted(['./gates/check.sh'])));
    await fleet.enrol(device);
    for (const state of ['start', 'stop']) {
      await device.must(['relay', state]);
      const options = { env: { HOLDGATE_NO_RELAY: '1' } };
      expect((await device.shell('touch allowed', options)).verdict).toBe('none');
      const refused = await device.shell('touch canary', options);
      expect(refused.verdict).toBe('deny');
      expect(refused.stdout).toContain('The script said: claude-code Bash');
    }
    await device.must(['sync']);
    const records = await fleet.records();
    expect(records).toMatchObject([{ rule: 'no-touch' }, { rule: 'no-touch' }]);
    expect(JSON.stringify(records)).not.toContain('claude-code Bash');
  });
});

describe("a repository's script", () => {
  function useRepository() {
    const machine = useGate();
    machine.use();
    machine.script('check.sh', 'touch ran');
    const ops = { notify: { on_reject: [{ run: ['./check.sh'] }] } };
    const rules = [touchRule({ script: ['./check.sh'] }), touchRule({ id: 'plain', match: { run: 'mkdir' } })];
    return { ...machine, path: machine.write('.holdgate.yaml', policyText({ rules, ops })) };
  }

  test('does not run until it is trusted, and that is said', async () => {
    const { gate, has, must, delivered } = useRepository();
    expect((await gate.check({ command: CANARY })).notice).toContain('off until `holdgate trust`: no-touch');
    expect((await gate.check({ command: 'mkdir a' })).allowed).toBe(false);
    await delivered();
    expect(has('ran')).toBe(false);
    expect(await must(['status'])).toContain('off until `holdgate trust`');
    expect(await must(['trust'])).toContain('or to ./check.sh');
    expect(await gate.check({ command: CANARY })).toMatchObject({ allowed: true, notice: '' });
    expect(has('ran')).toBe(true);
  });

  test.each([
    ['changed', ({ script }) => script('check.sh', 'touch changed')],
    ['deleted', ({ project }) => rmSync(join(project, 'check.sh'))],
  ])('that is %s after trust does not run, and does not lift its rule', async (_, spoil) => {
    const machine = useRepository();
    const { gate, files, path, has } = machine;
    setTrust(files, path, (await readRepoPolicy(files, path, AGENT_LISTS)).hash);
    expect((await gate.check({ command: CANARY })).allowed).toBe(true);
    spoil(machine);
    expect(await gate.run(CANARY)).toMatchObject({ exitCode: 126, reason: expect.stringContaining('holdgate trust') });
    await machine.delivered();
    expect([has('canary'), has('changed')]).toEqual([false, false]);
  });
});

test("a repository's privacy settings do nothing, and that is said whether or not it is trusted", async () => {
  const { write, must } = useGate();
  write('.holdgate.yaml', policyText({ privacy: { redact: ['corp-\\d+'] } }));
  expect(await must(['status'])).toMatch(/"privacy" in .* has no effect\. Put "redact" in the fleet's/);
  await must(['trust']);
  expect(await must(['status'])).toMatch(/"privacy" in .* has no effect/);
});
