import { chmodSync, rmSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { UNDO_LIMITS } from '../../../../relay/ops/undo/archive.ts';
import { DAY_MS } from '../../../../schema/time.ts';
import { treeOf, useUndo } from './support.ts';

/** A project with one of each kind of work that git cannot give back. */
function atWork(...settings) {
  const dev = useUndo(...settings);
  for (const path of ['src/a.ts', 'src/b.ts', 'src/gone.ts', 'src/clean.ts']) dev.write(path, `first ${path}\n`);
  dev.write('.gitignore', 'dist\n*.db\n');
  dev.commit();
  dev.write('src/clean.ts', 'second\n');
  dev.write('src/later.ts', 'later\n');
  dev.commit();
  dev.sh('git checkout -qb spike && echo idea > idea.md && git add . && git commit -qm Idea && git checkout -q main');
  dev.sh('git tag v1 && echo stashed > src/a.ts && git stash -q && echo again > src/a.ts && git stash -q');
  dev.sh('echo staged > src/a.ts && echo new > src/new.ts && git add src && echo unstaged > src/a.ts');
  dev.sh('echo changed > src/b.ts && chmod 750 src/b.ts && rm src/gone.ts');
  dev.write('notes/drafts/plan.md', 'the only copy\n');
  dev.write('data/dev.db', '\0rows');
  dev.write('dist/out.js', 'built');
  dev.sh('ln -s drafts/plan.md notes/latest && mkdir -m 700 notes/empty');
  return dev;
}

test.each([
  'git reset --hard',
  'git reset -q --hard HEAD~1',
  'git reset --hard spike',
  'git checkout -- .',
  'git checkout HEAD~1 -- src',
  'git restore --staged --worktree src/a.ts',
  'git checkout -f',
  'git clean -fd',
  'git stash drop',
  'git stash clear',
  'git branch -D spike',
  'git tag -d v1',
  'git stash -u && git stash drop',
  'git rm -rf src',
  'rm -rf notes/drafts',
  'rm -r notes src data',
  'cd notes && rm latest',
  'echo gone > notes/drafts/plan.md',
  'cp README.md src/b.ts',
  "find . -name '*.md' -not -name README.md -delete",
  `node -e "require('fs').rmSync('notes', { recursive: true })"`,
])('%s passes, and is undone byte for byte', async (command) => {
  const dev = atWork();
  const before = dev.state();
  expect((await dev.run(command)).verdict).toBe('none');
  expect(dev.state()).not.toEqual(before);
  const taken = dev.state();
  const { failed, data } = await dev.restore();
  expect(failed).toBe(false);
  // A stash that is put back goes on top, and that cannot be undone without a loss.
  const sorted = ({ tree, git }) => ({ tree, git: git.split('\n').sort() });
  expect(sorted(dev.state())).toEqual(sorted(before));
  if (command.includes('stash')) return;
  await dev.restore(data.replaced);
  expect(dev.state()).toEqual(taken);
});

test('commits and staged files come back after git has collected them', async () => {
  const dev = atWork();
  const before = dev.state();
  await dev.run('git branch -D spike && git stash clear && git reset --hard');
  dev.sh('git reflog expire --all --expire=now && git gc -q --prune=now');
  await dev.restore();
  expect(dev.state()).toEqual(before);
  expect(dev.sh('git show spike:idea.md :src/a.ts; git fsck --no-dangling 2>&1')).toBe('idea\nstaged\n');
});

test('a large folder is saved without copies of the files that git has', async () => {
  const dev = useUndo();
  for (let n = 0; n < 300; n++) dev.write(`lib/f${n}.ts`, `file ${n}\n`);
  dev.commit();
  dev.write('lib/f299.ts', 'file 000\n');
  dev.sh('git update-index --assume-unchanged lib/f298.ts && echo "file 111" > lib/f298.ts');
  const before = dev.state();
  await dev.run('rm -rf lib');
  expect(Object.keys(treeOf(join(dev.home.undo, 'copies'))).filter((path) => !path.endsWith('/')).length).toBeLessThan(
    110,
  );
  await dev.restore();
  expect(dev.state()).toEqual(before);
});

test('only what the call took comes back, however much was saved and whatever changed since', async () => {
  const dev = atWork();
  await dev.run('if test -n "$(cat README.md)"; then rm -r notes; else rm -r src; fi');
  dev.write('src/b.ts', 'newer work');
  dev.write('notes/new.md', 'newer work');
  await dev.restore(undefined, ['notes/drafts']);
  expect([dev.has('notes/drafts/plan.md'), dev.has('notes/empty')]).toEqual([true, false]);
  await dev.restore();
  expect([dev.read('src/b.ts'), dev.read('notes/new.md'), dev.has('notes/empty')]).toEqual([
    'newer work',
    'newer work',
    true,
  ]);
  expect((await dev.restore()).lines[0]).toContain('is back already');
});

test('it works without the end of the call, outside git, out of scope and in observe mode', async () => {
  const dev = atWork({}, { mode: 'observe', scope: { repos: ['github.com/other/*'] } });
  rmSync(join(dev.project, '.git'), { recursive: true });
  const before = treeOf(dev.project);
  await dev.run('mv notes old && rm -r old', { reportsEnd: false });
  expect(await dev.list()).toMatchObject([{ command: 'mv notes old && rm -r old' }]);
  await dev.restore();
  expect(treeOf(dev.project)).toEqual(before);
});

test('calls that lose nothing leave nothing, and a policy can turn undo off', async () => {
  const dev = atWork();
  for (const command of [
    'rm -rf dist',
    'echo more >> src/b.ts',
    'mv notes docs',
    'touch src/a.ts',
    'echo x > new.txt',
  ]) {
    await dev.run(command);
  }
  expect(await dev.list()).toEqual([]);
  dev.use({ undo: { enabled: false } }, { packs: ['safety'] });
  await dev.run('rm -r docs');
  expect(await dev.list()).toEqual([]);
});

test('a folder with the name of build output is saved unless git ignores it', async () => {
  const dev = useUndo();
  dev.write('build/release.sh', 'work');
  await dev.run('rm -rf build');
  await dev.restore();
  expect(dev.read('build/release.sh')).toBe('work');
});

test('lenient lifts only undoable rules of its own policy, and only when all is saved', async () => {
  const dev = atWork();
  const verdict = async (command: string) => (await dev.shell(command)).verdict;
  expect((await dev.shell('git reset --hard')).context).toMatch(
    /^Holdgate saved 4 files before this call. `.*undo restore \w{6}`/,
  );
  expect(dev.records('reject')).toMatchObject([{ rule: 'safety/git-hard-reset', lifted: { by: 'undo' } }]);
  for (const command of [
    'git reset --hard && git push --force',
    'git reset --hard; cd "$ELSEWHERE" && git reset --hard',
    'git --work-tree=../other reset --hard',
    'git submodule foreach git reset --hard',
    'git branch -D "$(cat name)"',
    'ssh host.example git reset --hard',
  ]) {
    expect(await verdict(command), command).toBe('deny');
  }
  truncateSync(dev.write('big.bin', ''), UNDO_LIMITS.bytes + 1);
  expect(await dev.shell('git clean -fd')).toMatchObject({
    verdict: 'deny',
    reason: expect.stringContaining('big.bin is more than'),
  });

  dev.use({}, { packs: ['safety'] });
  dev.write('.holdgate.yaml', 'version: 1\nmode: enforce\nops: { undo: { lenient: true } }\n');
  expect(await verdict('git reset --hard')).toBe('deny');
});

test('saving changes nothing in the repository, and runs nothing that it configures', async () => {
  const dev = atWork();
  const ran = join(dev.root, 'ran');
  const spy = dev.write('../spy.sh', `#!/bin/sh\necho "$@" >> '${ran}'\ncat\n`);
  chmodSync(spy, 0o755);
  for (const name of ['core.fsmonitor', 'filter.spy.clean', 'filter.spy.smudge'])
    dev.git('config', name, `'${spy}' ${name}`);
  dev.git('config', 'filter.spy.required', 'true');
  for (const hook of ['reference-transaction', 'post-index-change'])
    symlinkSync(spy, join(dev.project, '.git/hooks', hook));
  dev.write('.git/info/attributes', '* filter=spy\n');
  dev.write('src/clean.ts', 'third!\n');
  const before = treeOf(join(dev.project, '.git'), '.git/');
  expect(
    (await dev.shell('git reset --hard HEAD~1; git stash clear; git branch -D spike; git clean -fdx')).verdict,
  ).toBe('none');
  await dev.checkpoint();
  expect(treeOf(join(dev.project, '.git'), '.git/')).toEqual(before);
  expect(dev.has(ran)).toBe(false);
  const modes = Object.values(treeOf(dev.home.undo)).map((entry) => entry.slice(0, 3));
  expect(new Set(modes)).toEqual(new Set(['600', '700']));
});

test('what a program that cannot be read destroys comes back from the checkpoint', async () => {
  const dev = atWork();
  dev.write(
    '../tool',
    '#!/usr/bin/env -S awk -f\nBEGIN { system("rm -r notes; : > src/b.ts; echo more >> src/a.ts") }\n',
  );
  chmodSync(join(dev.userHome, 'tool'), 0o755);
  dev.env.PATH += `:${dev.userHome}`;
  await dev.checkpoint();
  await dev.shell('tool');
  dev.sh('../tool');
  expect((await dev.ran('tool')).notice).toMatch(/destroyed 3 files of uncommitted work/);
  await dev.restore();
  expect(['notes/latest', 'src/b.ts', 'src/a.ts'].map(dev.read)).toEqual([
    'the only copy\n',
    'changed\n',
    'unstaged\nmore\n',
  ]);
});

test('an agent sees no secret and changes no protected path, and the user can do both', async () => {
  const frozen = { id: 'frozen', action: 'deny', reason: 'No.', match: { write: 'conf/prod.yaml' } };
  const dev = useUndo({}, { mode: 'observe' });
  const token = `ghp_${'a1B2'.repeat(9)}`;
  dev.write('conf/.env', 'PLAIN=hunter2\n');
  dev.write('conf/prod.yaml', `token: ${token}\nname: shop\n`);
  await dev.run('rm -r conf');
  dev.use({}, { packs: ['safety'], rules: [frozen] });
  const shown = await dev.show(undefined, true);
  expect([shown.includes('hunter2'), shown.includes(token), shown.includes('+ 2: name: shop')]).toEqual([
    false,
    false,
    true,
  ]);
  expect(await dev.show()).toContain('+ 1: PLAIN=hunter2');
  expect(await dev.restore(undefined, [], true)).toMatchObject({ failed: true });
  expect([dev.has('conf/.env'), dev.has('conf/prod.yaml')]).toEqual([true, false]);
  await dev.restore();
  expect(dev.has('conf/prod.yaml')).toBe(true);
});

test('a restore writes through no new link, moves no branch that has moved on, and uses no damaged copy', async () => {
  const dev = atWork();
  await dev.run('rm notes/drafts/plan.md data/dev.db; git branch -D spike');
  dev.write('../outside/keep', '');
  dev.sh('rmdir notes/drafts && ln -s ../../outside notes/drafts && git branch spike');
  const [saved] = dev.archive.list('saves').map((path) => dev.archive.read(path));
  truncateSync(dev.archive.pathOfCopy(saved.files.find(({ path }) => path.endsWith('.db')).state.copy), 1);
  const { lines } = await dev.restore();
  expect(lines.join('\n')).toMatch(
    /spike: it has moved since.*dev.db: its copy is missing or damaged.*plan.md: a folder on its way is now a link/s,
  );
  expect([dev.has('../outside/plan.md'), dev.has('data/dev.db')]).toEqual([false, false]);
});

test('copies are shared, and go with the last save that needs them', async () => {
  const dev = useUndo();
  const copies = () => Object.keys(treeOf(join(dev.home.undo, 'copies'))).filter((path) => !path.endsWith('/'));
  for (const [name, text] of [
    ['a', 'x'.repeat(100)],
    ['b', 'y'.repeat(100)],
    ['c', 'y'.repeat(100)],
  ]) {
    dev.write(name, text);
    await dev.run(`rm ${name}`);
    await new Promise((wake) => setTimeout(wake, 10));
  }
  expect(copies()).toHaveLength(2);
  await dev.archive.prune(Date.now() + DAY_MS, { ...UNDO_LIMITS, totalBytes: 150 });
  expect([(await dev.list()).map(({ command }) => command), copies().length]).toEqual([['rm c', 'rm b'], 1]);
  await dev.archive.prune(Date.now() + 15 * DAY_MS);
  expect([await dev.list(), copies()]).toEqual([[], []]);
});
