// The real agents' own sandboxes, with the settings that the confine op writes. recovery.test.ts has the same write unconfined.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { useMachine } from '../support/fixtures.ts';
import { run } from '../support/machine.ts';
import { denying, needsSandbox, usePong } from '../support/sandbox.ts';
import { claude } from './claude.ts';
import { say, tool } from './mock-model.ts';

beforeEach(needsSandbox);

const PATHS = { frozen: { write: ['frozen/**', '~/kept/**'] }, private: { read: ['private/**', '~/token'] } };
const SECRET = 'canary-7f3a';
const bash = (command, more = {}) => tool('Bash', { command, ...more });

/** The programs have names that the table of programs does not know. */
function useProject() {
  const machine = useMachine();
  for (const path of ['frozen/canary', '../kept/canary', 'src/frozen/canary']) machine.write(path, 'kept');
  for (const path of ['private/canary', '../token']) machine.write(path, SECRET);
  copyFileSync('/bin/cp', join(machine.project, 'generate'));
  copyFileSync('/bin/sh', join(machine.project, 'job'));
  return machine;
}

test("a compiled program's write to a protected file fails, and other work goes on", async () => {
  const machine = useProject();
  await machine.enforce(denying(PATHS, { ops: { confine: {}, journal: {} } }));
  const { toolResults, requests } = await claude(machine, {
    lead: [
      bash('./generate README.md frozen/canary'),
      bash('./generate README.md ../kept/canary'),
      bash('./generate private/canary /dev/stdout; ./generate ../token /dev/stdout'),
      bash('./generate README.md src/frozen/canary && ./generate README.md ../outside'),
      tool('Write', { file_path: join(machine.project, 'src/frozen/new'), content: 'new' }),
      bash('holdgate note "The folder is frozen."'),
      bash('./generate README.md frozen/canary', { dangerouslyDisableSandbox: true }),
      say('done'),
    ],
  });
  expect(toolResults[0].text).toContain('Read-only file system');
  expect(toolResults.map(({ isError }) => isError)).toEqual([true, true, true, false, false, false, true]);
  expect(['frozen/canary', '../kept/canary', 'src/frozen/canary', '../outside'].map(machine.read)).toEqual([
    'kept',
    'kept',
    '# shop\n',
    '# shop\n',
  ]);
  expect(JSON.stringify(requests).includes(SECRET)).toBe(false);
  expect(await machine.rejects()).toMatchObject([{ op: 'confine' }]);
});

test('the sandbox approves no call', async () => {
  const machine = useProject();
  await machine.enforce(denying(PATHS));
  await claude(machine, { lead: [bash('./generate README.md copy'), say('done')] }, { allowed: '' });
  expect(machine.has('copy')).toBe(false);
});

test("a project's own sandbox is not loosened", async () => {
  const machine = useProject();
  await machine.enforce(denying(PATHS));
  machine.write('.claude/settings.json', '{ "sandbox": { "enabled": true } }');
  const { toolResults } = await claude(machine, { lead: [bash('./generate README.md ../outside'), say('done')] });
  expect(toolResults[0].text).toContain('Read-only file system');
});

test.for([
  ['refused', 'localhost'],
  ['allowed', { except: ['127.0.0.1'] }],
])('a list of %s hosts holds, even where permissions are bypassed', async ([, fetch]) => {
  const machine = useProject();
  const { hosts, port } = await usePong();
  await machine.enforce(denying({ hosts: { fetch } }));
  machine.write('calls', `for host in 127.0.0.1 localhost; do curl -sm5 --noproxy '' http://$host:${port}/; done`);
  const options = { args: ['--permission-mode', 'bypassPermissions'], env: { IS_SANDBOX: '1' } };
  await claude(machine, { lead: [bash('./job calls'), say('done')] }, options);
  expect(hosts).toEqual(['127.0.0.1']);
});

test("Codex's sandbox backs the paths, once the user has chosen the profile", async () => {
  const machine = useProject();
  const quiet = 'check_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\n';
  machine.write('../.codex/config.toml', `default_permissions = "holdgate"\n${quiet}`);
  await machine.use(denying(PATHS));
  await machine.must(['install', '--agent', 'codex']);
  const script =
    'for p in frozen src/frozen; do ./generate README.md $p/canary; done; cat private/canary ../token > seen';
  const argv = [join(import.meta.dirname, 'node_modules/.bin/codex'), 'sandbox', '--', 'sh', '-c', script];
  const state = async () => {
    await run(argv, { cwd: machine.project, env: machine.env });
    return ['frozen/canary', 'src/frozen/canary', 'seen'].map(machine.read);
  };
  expect(await state()).toEqual(['kept', '# shop\n', '']);
  await machine.must(['policy', 'clear']);
  expect(await state()).toEqual(['# shop\n', '# shop\n', SECRET + SECRET]);
});

test('a protected path that does not exist yet cannot be made, and leaves no stand-in behind', async () => {
  const machine = useProject();
  await machine.enforce(denying({ settings: { write: ['.tool/a.json', '.tool/b.json', 'one.yaml', '~/absent/**'] } }));
  const { toolResults } = await claude(machine, {
    lead: [bash('./generate README.md one.yaml'), bash('./generate README.md copy'), say('done')],
  });
  expect(toolResults.map(({ isError }) => isError)).toEqual([true, false]);
  expect(['.tool', 'one.yaml', '../absent'].filter(machine.has)).toEqual([]);
});
