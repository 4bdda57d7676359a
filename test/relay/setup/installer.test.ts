import { chmodSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../../support/fixtures.ts';
import { run } from '../../support/machine.ts';

const theirs = { type: 'command', command: '/opt/holdgate-notes/check.sh' };
const lived = {
  model: 'opus',
  env: { GRÜSSE: '世界' },
  hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [theirs] }], Notification: [] },
};

describe('install keeps all else, a second run changes no byte, and uninstall restores every byte', () => {
  test.for([
    ['hooks of its own', `${JSON.stringify(lived, null, 2)}\n`],
    ['tabs, CRLF and a byte-order mark', `\uFEFF${JSON.stringify(lived, null, '\t').replaceAll('\n', '\r\n')}\r\n`],
    ['one line', JSON.stringify(lived)],
    ['odd spacing and a number too long for JavaScript', '{ "a" :  [1,2] ,\n\n  "n": 12345678901234567890.10 }  \n\n'],
    ['an empty object', '{}'],
    ['an empty object on two lines', '{\n}\n'],
    ['empty hooks', '{\n  "hooks": {}\n}\n'],
    ['an empty event', '{\n  "hooks": { "Stop": [] }\n}\n'],
    ['a key twice', '{"hooks": {"Stop": []}, "hooks": {}}'],
    ['nothing in it', ''],
    ['permissions of its own', '{"permissions": {"allow": ["Read"], "deny": []}}'],
    ['an empty allow list', '{"permissions": {"allow": []}}'],
    ['the rule for notes already', '{"permissions": {"allow": ["Bash(holdgate note *)"]}}'],
  ])('in a file with %s', async ([, original]) => {
    const machine = useMachine();
    const path = machine.write(machine.settingsPath, original);
    const parse = (text) => JSON.parse(text.replace('\uFEFF', '') || '{}');
    await machine.must(['install']);
    const installed = machine.read(path);
    const { hooks, permissions, ...rest } = parse(installed);
    const { hooks: before, permissions: granted, ...restBefore } = parse(original);
    expect(permissions).toEqual({ ...granted, allow: [...new Set(granted?.allow).add('Bash(holdgate note *)')] });
    expect(rest).toEqual(restBefore);
    expect(hooks.PreToolUse.slice(0, -1)).toEqual(before?.PreToolUse ?? []);
    expect(hooks.Stop).toHaveLength(1);
    if (original.includes('\r\n')) expect(installed).not.toMatch(/[^\r]\n/);

    const { ino } = statSync(path);
    await machine.must(['install']);
    expect([machine.read(path), statSync(path).ino]).toEqual([installed, ino]);
    await machine.must(['uninstall']);
    expect(machine.read(path)).toBe(original);
  });
});

test('a file that install made is removed again, unless the user has added to it', async () => {
  const machine = useMachine();
  await machine.must(['install']);
  await machine.must(['uninstall']);
  expect(machine.has(machine.settingsPath)).toBe(false);

  await machine.must(['install']);
  const settings = JSON.parse(machine.read(machine.settingsPath));
  settings.hooks.Stop[0].hooks.push(theirs);
  machine.write(machine.settingsPath, JSON.stringify({ ...settings, model: 'opus' }));
  await machine.must(['uninstall']);
  expect(JSON.parse(machine.read(machine.settingsPath))).toEqual({
    hooks: { Stop: [{ hooks: [theirs] }] },
    model: 'opus',
  });
});

test('it writes through a symlink and keeps the mode', async () => {
  const machine = useMachine();
  const real = machine.write('../dotfiles/claude.json', '{}\n');
  chmodSync(real, 0o640);
  mkdirSync(dirname(machine.settingsPath));
  symlinkSync('../dotfiles/claude.json', machine.settingsPath);
  await machine.must(['install']);
  expect(lstatSync(machine.settingsPath).isSymbolicLink()).toBe(true);
  expect(statSync(real).mode & 0o777).toBe(0o640);
  expect(machine.read(real)).toContain('PreToolUse');
});

test.for([
  ['{\n  "model": "opus",\n}', 'settings.json:3:1: not valid JSON'],
  ['{ // mine\n}', 'settings.json:1:3: not valid JSON (invalid comment token)'],
  ['[]', 'must hold a JSON object'],
  ['{"permissions": {"allow": "Read"}}', '"permissions.allow" must be a list'],
  ['{"hooks": []}', '"hooks" must be an object'],
  ['{"hooks": {"Stop": {}}}', '"hooks.Stop" must be a list'],
  [Buffer.from('\uFEFF{}', 'utf16le'), 'not saved as UTF-8'],
])('it refuses %j, unchanged', async ([content, cause]) => {
  const machine = useMachine();
  machine.write(machine.settingsPath, content);
  expect(await machine.holdgate(['install'])).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) });
  expect(readFileSync(machine.settingsPath)).toEqual(Buffer.from(content));
});

test('a dry run shows the settings and writes nothing', async () => {
  const machine = useMachine();
  expect(JSON.parse(await machine.must(['install', '--dry-run'])).hooks).toHaveProperty('PreToolUse');
  expect([machine.has(machine.settingsPath), machine.has(machine.holdgateHome)]).toEqual([false, false]);
});

test('a committed hook names no user, and passes for a colleague without Holdgate', async () => {
  const machine = useMachine({ user: 'a b' });
  await machine.use(canaryPolicy());
  await machine.must(['install', '--scope', 'project']);
  const path = join(machine.project, '.claude/settings.json');
  expect(machine.read(path)).not.toContain(machine.home);
  const argv = machine.installedHook('PreToolUse', path);
  expect((await machine.shell('touch a', { argv })).verdict).toBe('deny');
  expect(await run(argv, { env: { HOME: machine.root } })).toMatchObject({ status: 0, stdout: '', stderr: '' });
});

describe('doctor', () => {
  async function wired() {
    const machine = useMachine();
    await machine.use(canaryPolicy());
    await machine.must(['install']);
    const edit = (change) => {
      const settings = JSON.parse(machine.read(machine.settingsPath));
      change(settings);
      machine.write(machine.settingsPath, JSON.stringify(settings));
    };
    return { ...machine, edit };
  }

  test('runs the installed hook, and leaves no reject and no relay behind', async () => {
    const machine = await wired();
    expect(await machine.must(['doctor'])).toContain('refused a test call');
    expect(await machine.rejects()).toEqual([]);
    expect((await machine.status()).relay.pid).toBeNull();
  });

  test.for([
    ['disableAllHooks', (m) => m.write('.claude/settings.local.json', '{"disableAllHooks": true}')],
    [
      'allowManagedHooksOnly',
      (m) => m.write(join(m.root, 'managed/managed-settings.json'), '{"allowManagedHooksOnly": true}'),
    ],
    ['cleanupPeriodDays', (m) => m.edit((settings) => Object.assign(settings, { cleanupPeriodDays: 'x' }))],
    ['CLAUDE_CODE_SIMPLE', (m) => Object.assign(m.env, { CLAUDE_CODE_SIMPLE: '1' })],
    [
      'narrows it, for PreToolUse',
      (m) => m.edit(({ hooks }) => Object.assign(hooks.PreToolUse[0], { matcher: 'Read' })),
    ],
    ['not valid JSON', (m) => m.write(m.settingsPath, '{')],
    ['did not refuse a test call', (m) => rmSync(m.installedHook('Stop')[0])],
    ['No hooks are wired', (m) => m.must(['uninstall'])],
    ['user policy cannot be read', (m) => m.write(join(m.holdgateHome, 'user-policy.json'), '{')],
  ])('names %s', async ([cause, spoil]) => {
    const machine = await wired();
    await spoil(machine);
    const { status, stdout } = await machine.holdgate(['doctor', '--json']);
    const problems = JSON.parse(stdout).checks.filter(({ result }) => result === 'problem');
    expect([status, problems.map(({ detail }) => detail).join('\n')]).toEqual([1, expect.stringContaining(cause)]);
  });

  test('has a fix that works: install mends narrowed and doubled entries', async () => {
    const machine = await wired();
    machine.edit(({ hooks }) => {
      hooks.PreToolUse[0].hooks[0].async = true;
      hooks.Stop.push(hooks.Stop[0]);
    });
    await machine.must(['install']);
    await machine.must(['doctor']);
    expect(JSON.parse(machine.read(machine.settingsPath)).hooks.Stop).toHaveLength(1);
  });
});
