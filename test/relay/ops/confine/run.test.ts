// `holdgate run --confine` on the real bubblewrap. Each script touches only files that its test made.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { seatbeltProfile } from '../../../../relay/ops/confine/sandbox.ts';
import { useMachine } from '../../../support/fixtures.ts';
import { DIST } from '../../../support/machine.ts';
import { denying, needsSandbox, usePong } from '../../../support/sandbox.ts';

beforeEach(needsSandbox);

/** The shell has a name that the analyser does not know, so only the kernel can stop it. */
async function useConfined(policy, program = 'generate') {
  const machine = useMachine();
  await machine.use(policy);
  copyFileSync('/bin/sh', join(machine.project, program));
  const argv = (script) => ['run', '--confine', '--', `./${program}`, machine.write('../job', script)];
  const run = (script, options = {}) => machine.holdgate(argv(script), options);
  const passing = async (attempt, paths) =>
    (await run(`for p in ${paths.join(' ')}; do (${attempt}) >/dev/null && echo "$p"; done`)).stdout
      .split('\n')
      .filter(Boolean);
  return {
    machine,
    argv,
    run,
    writable: (...paths) => passing('echo x >> "$p"', paths),
    readable: (...paths) => passing('cat "$p"', paths),
  };
}

test('writes fail where the rules refuse them, and nowhere else', async () => {
  const { machine, writable } = await useConfined(
    denying({
      frozen: { write: ['frozen/**', '!frozen/drafts/**'] },
      locks: { write: ['**/*.lock', '!tmp.lock'] },
      linked: { write: 'link/**' },
      deletes: { delete: 'src/**' },
    }),
  );
  for (const path of ['frozen/a', 'deep/er/a.lock', 'tmp.lock', 'src/frozen/a', '../target/a'])
    machine.write(path, 'kept');
  symlinkSync('../target', join(machine.project, 'link'));
  const refused = ['frozen/a', 'frozen/new', 'deep/er/a.lock', 'link/a', '../target/new'];
  const allowed = ['frozen/drafts/new', 'tmp.lock', 'src/frozen/a', 'deep/er/new', '../outside', '/dev/null'];
  expect(await writable(...refused, ...allowed)).toEqual(allowed);
  expect(machine.read('frozen/a')).toBe('kept');
});

test('a list of the folders that may be written leaves the rest read-only, under the other rules', async () => {
  const { machine, writable } = await useConfined(
    denying({ only: { write: { except: ['**', '~/cache/**'] } }, frozen: { write: 'frozen/**' } }),
  );
  machine.write('frozen/a');
  const allowed = ['new', '../cache/new', '/dev/null'];
  expect(await writable('../outside', 'frozen/a', ...allowed)).toEqual(allowed);
});

test('credentials are unreadable and out of the environment', async () => {
  const { machine, readable, run } = await useConfined(
    denying({ private: { read: 'private/**' } }, { packs: ['secrets'], run: { remove_env: ['*_TOKEN'] } }),
  );
  const [hidden, shown] = [
    ['../.npmrc', '../.codex/auth.json', 'private/a'],
    ['.npmrc', '../.codex/notes'],
  ];
  for (const path of [...hidden, ...shown]) machine.write(path, 'value');
  expect(await readable(...hidden, ...shown)).toEqual(shown);
  const env = { GH_TOKEN: 'planted', KEPT: 'kept' };
  const { stdout } = await run('env; echo x > private/new || echo refused', { env });
  expect(stdout).toMatch(/KEPT=kept.*refused/s);
  expect(stdout).not.toContain('planted');
});

test('an agent reads its own sign-in', async () => {
  const { machine, readable } = await useConfined(denying({}, { packs: ['secrets'] }), 'codex');
  const paths = ['../.codex/auth.json', '../.claude/.credentials.json'];
  for (const path of paths) machine.write(path, '{}');
  expect(await readable(...paths)).toEqual(['../.codex/auth.json']);
});

test('with a list of allowed hosts, the proxy is the only way out', async () => {
  const { run } = await useConfined(denying({ known: { fetch: { except: ['127.0.0.1'] } } }));
  const { hosts, port } = await usePong();
  const { stdout } = await run(`
    curl -s --noproxy '' http://127.0.0.1:${port}/
    curl -s --noproxy '' --proxytunnel http://127.0.0.1:${port}/
    curl -s --noproxy '' http://localhost:${port}/
    curl -s --noproxy '' --proxytunnel -w '%{http_connect}\\n' http://localhost:${port}/
    curl -s --noproxy '*' http://127.0.0.1:${port}/ || echo no direct route`);
  expect(stdout).toBe(
    'pong\npong\nRefused by Holdgate (rule known): localhost may not be contacted.\n403\nno direct route\n',
  );
  expect(hosts).toEqual(['127.0.0.1', '127.0.0.1']);
  const behindProxy = await run('echo ran', { env: { HTTPS_PROXY: `http://127.0.0.1:${port}` } });
  expect(behindProxy).toMatchObject({ status: 126, stdout: '', stderr: expect.stringContaining('HTTPS_PROXY is set') });
});

test('it says what it does not enforce', async () => {
  const { machine, run, writable } = await useConfined(denying({ paste: { fetch: 'paste.example' } }));
  expect((await run('true')).stderr).toContain('does not enforce these rules about hosts: paste.');
  machine.write('frozen/a');
  await machine.use(denying({ frozen: { write: 'frozen/**' } }, { mode: 'observe' }));
  expect(await writable('frozen/a')).toEqual(['frozen/a']);
  expect((await run('true')).stderr).toContain('protects nothing here');
});

test('without a sandbox, the command is not run', async () => {
  const { machine, run } = await useConfined(denying({ frozen: { write: 'frozen/**' } }));
  const ended = await run('echo x > ran', { env: { PATH: machine.project } });
  expect(ended).toMatchObject({ status: 126, stderr: expect.stringContaining('Install bubblewrap') });
  expect(machine.has('ran')).toBe(false);
});

test('a daemon gets its signal, ends with its own status, and leaves nothing behind', async () => {
  const { machine, argv } = await useConfined(denying({ known: { fetch: { except: ['127.0.0.1'] } } }));
  const TMPDIR = join(machine.root, 'tmp');
  mkdirSync(TMPDIR);
  const script = 'trap "exit 7" TERM; echo up; for i in $(seq 200); do sleep 0.1; done';
  const child = spawn(process.execPath, [join(DIST, 'holdgate.js'), ...argv(script)], {
    cwd: machine.project,
    env: { ...machine.env, TMPDIR },
  });
  await once(child.stdout, 'data');
  child.kill('SIGTERM');
  expect(await once(child, 'close')).toEqual([7, null]);
  expect(readdirSync(TMPDIR)).toEqual([]);
});

test('a path stays text in a Seatbelt profile', () => {
  expect(seatbeltProfile([{ path: '/a "b")', access: 'read', isFolder: true }])).toContain(
    '(deny file-write* (subpath "/a \\"b\\")"))',
  );
});
