// Random trees and destructive commands, through the built hook and command. Each runs only inside a scratch project.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { realDisk } from '../../relay/host/disk.ts';
import { treeOf, useUndo } from '../relay/ops/undo/support.ts';
import { PATIENTLY, useMachine } from '../support/fixtures.ts';
import { DIST } from '../support/machine.ts';
import { seeded } from '../support/seeded.ts';
import { needsLinux } from '../support/system.ts';

const SEED = Number(process.env.HOLDGATE_SEED ?? 1);
const ROUNDS = process.env.HOLDGATE_LONG ? 400 : 25;
const POLICY = 'version: 1\nmode: enforce\npacks: [safety]\nops: { undo: { lenient: true } }\n';

const FOLDERS = ['src', 'src/deep er', 'notes', 'notes/é', 'data'];
const NAMES = ['a.txt', 'b.md', "it's.md", '-dash', 'line\nbreak', '.hidden', 'x.db', '[y].txt'];

/** Files that are committed, changed, staged, removed, untracked and ignored, with modes and links. */
function grow({ write, git, project }, { pick, random }) {
  const bytes = () => Buffer.from(Array.from({ length: random() * 200 }, () => random() * 256));
  const scatter = (count: number) => {
    for (let n = 0; n < count; n++) chmodSync(write(`${pick(FOLDERS)}/${pick(NAMES)}`, bytes()), pick([0o644, 0o755]));
  };
  write('.gitignore', '*.db\n');
  for (const folder of FOLDERS) write(`${folder}/kept`, folder);
  for (const message of ['First', 'Second']) {
    scatter(8);
    git('add', '.');
    git('commit', '-qm', message);
  }
  scatter(4);
  git('add', '.');
  scatter(8);
  chmodSync(write(`${pick(FOLDERS)}/private`, bytes()), 0o600);
  symlinkSync(pick(['kept', '../src', 'nowhere']), join(project, pick(FOLDERS), 'link'));
}

const destruction = ({ pick }) =>
  pick([
    'git reset -q --hard',
    'git reset -q --hard HEAD~1',
    'git checkout -- .',
    `git checkout HEAD~1 -- '${pick(FOLDERS)}'`,
    `git restore --staged --worktree '${pick(FOLDERS)}'`,
    'git clean -fdq',
    'git clean -fdxq',
    `rm -rf '${pick(FOLDERS)}'`,
    `rm -f '${pick(FOLDERS)}'/*.md '${pick(FOLDERS)}/private'`,
    `find ${pick(['src', 'notes', '.'])} -name '*.txt' -delete`,
    `for f in '${pick(FOLDERS)}'/*.md; do test -f "$f" && echo gone > "$f"; done`,
    `mv data gone && rm -r gone`,
  ]);

test.each(Array.from({ length: ROUNDS }, (_, round) => round))(
  'a random loss is undone exactly (%i)',
  async (round) => {
    const choices = seeded(SEED * 7919 + round * 104_729);
    const dev = useUndo();
    grow(dev, choices);
    const before = dev.state();
    const command = [destruction(choices), ...(round % 3 ? [] : [destruction(choices)])].join('; ');
    expect((await dev.run(command, { reportsEnd: round % 4 > 0 })).verdict, command).toBe('none');
    // A call whose end was never reported may not have run, so its copy is restored by id.
    const [loss] = await dev.list();
    if (loss) expect((await dev.restore(round % 4 > 0 ? undefined : loss.id)).data.failures, command).toEqual([]);
    expect(dev.state(), command).toEqual(before);
  },
);

async function atWork() {
  const machine = useMachine();
  const choices = seeded(SEED);
  grow(machine, choices);
  for (let n = 0; n < 600; n++) machine.write(`notes/many/${n}`, `${n} ${choices.random()}`);
  await machine.enforce(POLICY);
  const before = treeOf(machine.project);
  async function destroyAndRestore() {
    expect((await machine.shell('git clean -fdxq')).verdict).toBe('none');
    spawnSync('git', ['clean', '-fdxq'], { cwd: machine.project, env: machine.env });
    expect(machine.has('notes/many')).toBe(false);
    await machine.must(['undo', 'restore']);
    expect(treeOf(machine.project)).toEqual(before);
  }
  return { machine, destroyAndRestore };
}

test('a save that is killed halfway spoils no later one', async () => {
  const { machine, destroyAndRestore } = await atWork();
  const copies = () => realDisk.list(join(machine.holdgateHome, 'undo/copies')).length;
  const call = { tool_name: 'Bash', tool_input: { command: 'git clean -fdxq' } };
  const hook = spawn(process.execPath, [join(DIST, 'holdgate.js'), 'hook'], { cwd: machine.project, env: machine.env });
  hook.stdin.end(machine.payload('PreToolUse', call));
  const closed = once(hook, 'close');
  await vi.waitUntil(() => copies() > 0, { ...PATIENTLY, interval: 1 });
  hook.kill('SIGKILL');
  expect((await closed)[1]).toBe('SIGKILL');
  await destroyAndRestore();
});

test('on a full disk the rule stands, and once there is room the call passes and is undone', async (context) => {
  needsLinux(context, 'prlimit');
  const { machine, destroyAndRestore } = await atWork();
  const { pid } = (await machine.status()).relay;
  // With 100 bytes, some of the copies fit and the others are cut off.
  for (const room of [0, 100]) {
    execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${room}:`]);
    const { verdict, stdout } = await machine.shell('git clean -fdxq');
    expect([verdict, stdout]).toEqual(['deny', expect.stringContaining('No whole copy could be made')]);
  }
  execFileSync('prlimit', [`--pid=${pid}`, '--fsize=unlimited:']);
  await sleep(10);
  await destroyAndRestore();
});
