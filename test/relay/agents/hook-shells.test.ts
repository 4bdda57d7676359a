// The hook's command line, run by the shells that agents use.
import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useMachine } from '../../support/fixtures.ts';
import { run } from '../../support/machine.ts';

const REASON = 'Not "this" \\ that\\n, 100% \\c café.';
const POLICY = JSON.stringify({
  version: 1,
  mode: 'enforce',
  rules: [{ id: 'no', action: 'deny', reason: REASON, match: { run: 'touch' } }],
});

test.for(['relay', 'fallback'])('a refusal through the %s has status 2 and its reason on stderr', async (way) => {
  const machine = useMachine();
  await machine.use(POLICY);
  await machine.must(['install', '--agent', 'codex']);
  const env = { ...machine.env, SHLVL: '1', BASH_ENV: machine.write('../startup.sh', 'echo Welcome\n') };
  if (way === 'relay') await machine.must(['relay', 'start']);
  else env.HOLDGATE_NO_RELAY = '1';
  const line = machine.installedHook('PreToolUse', join(machine.home, '.codex/hooks.json')).at(-1);
  const ask = (command) => {
    const input = machine.payload('PreToolUse', { tool_name: 'Bash', tool_input: { command } });
    return run(['bash', '-c', line], { input, env, cwd: machine.project });
  };

  const { status, stdout, stderr } = await ask('touch a');
  const { permissionDecisionReason } = JSON.parse(stdout.replace('Welcome\n', '')).hookSpecificOutput;
  expect(permissionDecisionReason).toContain(REASON);
  expect([status, stderr]).toEqual([2, `${permissionDecisionReason}\n`]);
  expect(await ask('ls')).toMatchObject({ status: 0, stdout: 'Welcome\n{}\n', stderr: '' });
});

test.for([
  ['project', 'echo Welcome', '', 'deny'],
  ['project', '[ "$1" = --loud ] && echo Welcome', ' --loud', 'deny'],
  ['project', 'echo Welcome >&2', '', 'ask'],
  ['user', 'echo Welcome', '', 'ask'],
])(
  'at %s scope, with a shell prefix that runs `%s`%s, a question ends as %s',
  async ([scope, body, flags, verdict]) => {
    const machine = useMachine();
    await machine.use(POLICY.replace('"deny"', '"ask"'));
    await machine.must(['install', '--scope', scope]);
    const prefix = machine.write('../my prefix', `#!/bin/sh\n${body}\n`);
    chmodSync(prefix, 0o700);
    const options = {
      argv: machine.installedHook(
        'PreToolUse',
        join(scope === 'user' ? machine.home : machine.project, '.claude/settings.json'),
      ),
      env: { CLAUDE_CODE_SHELL_PREFIX: prefix + flags, HOLDGATE_NO_RELAY: '1' },
    };
    const stderr = verdict === 'ask' ? '' : expect.stringContaining(REASON);
    expect(await machine.shell('touch a', options)).toMatchObject({ verdict, stderr });
    expect((await machine.shell('ls', options)).verdict).toBe('none');
  },
);

test('doctor names what the shell prints', async () => {
  const machine = useMachine();
  await machine.must(['install', '--agent', 'gemini']);
  const env = { SHLVL: '1', BASH_ENV: machine.write('../startup.sh', 'echo Welcome\n') };
  expect((await machine.holdgate(['doctor'], { env })).stdout).toContain('The shell prints "Welcome"');
});

const found = (program) => spawnSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' }).stdout.trim();

test.for(['sh', 'bash', 'zsh', 'pwsh'])(
  'a committed hook does nothing in %s for a colleague without Holdgate',
  async (name, { skip }) => {
    const shell = found(name);
    skip(!shell, `${name} is not installed`);
    const machine = useMachine();
    await machine.must(['install', '--scope', 'project']);
    const line = machine.installedHook('PreToolUse', join(machine.project, '.claude/settings.json')).at(-1);
    const quiet = { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' };
    const dotnet = { DOTNET_ROOT: process.env.DOTNET_ROOT, DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1' };
    const env = { ...useMachine({ user: 'colleague' }).env, ...quiet, ...dotnet };
    expect(await run([shell, '-c', line], { env, input: '{}' })).toMatchObject({ status: 0, stdout: '', stderr: '' });
  },
);
