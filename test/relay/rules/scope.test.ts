import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { analyse } from '../../../relay/effects/analyse.ts';
import { createWorld } from '../../../relay/host/world.ts';
import { leavesScope } from '../../../relay/rules/scope.ts';
import { createMachine } from '../../support/machine.ts';

const { home, project, git, close } = createMachine();
afterAll(close);

for (const [folder, name] of [
  ['../diary', 'private/diary'],
  ['../my diary', 'private/diary'],
  ['nested', 'private/diary'],
  ['../sibling', 'example/sibling'],
]) {
  git('init', '-q', folder);
  git('-C', folder, 'remote', 'add', 'origin', `git@github.com:${name}.git`);
}
git('init', '-q', '--bare', '../bare.git');
mkdirSync(join(home, 'plain'));
writeFileSync(join(home, 'diary/a'), '');
symlinkSync(join(home, 'diary/a'), join(project, 'link'));

const { policy } = compilePolicy('version: 1\nmode: enforce\nscope: { repos: ["github.com/example/*"] }', 'p');

function leaves(command: string, shell = 'bash') {
  const world = createWorld({ cwd: project, home, holdgateHome: home, agentHome: home });
  const steps = analyse({ tool: 'Bash', input: {}, actions: [{ kind: 'shell', shell, command }] }, world);
  return leavesScope(policy, world, steps, [command.slice(0, 200)]);
}

test.for([
  'git -C ../diary log',
  'git --git-dir=../diary/.git log',
  'git --git-dir ../bare.git log',
  'GIT_DIR=../diary/.git git log',
  'git push ../diary',
  'npm --prefix ../diary publish',
  'npm --prefix nested publish',
  'npm --prefix="../my diary" publish',
  'npm install file:../diary',
  'docker run -v ~/diary:/mnt img',
  'tool -I../diary/include',
  'tool --in=$HOME/diary',
  'D=diary; tool ../$D/$UNSET',
  'tool link',
  '../diary/run.sh',
  'python3 -c "load(\'../diary/a\')"',
  'tool ../diary (',
])('%s leaves the scope', (command) => {
  expect(leaves(command)).toBe(true);
});

test('so does a PowerShell command, and one with too many words to look up', () => {
  expect(leaves('Get-Item ..\\diary\\a', 'powershell')).toBe(true);
  expect(leaves(`tool ${[...Array(3000).keys()].join(' ')}`)).toBe(true);
});

test.for([
  'git push --force origin feature/diary',
  'git --git-dir=.git log',
  'npm --prefix ../sibling publish',
  'tool ../plain .. ~ / /etc/hosts',
  'curl https://example.com/diary',
  'git commit -m "Mend a/b and the diary"',
])('%s stays in the scope', (command) => {
  expect(leaves(command)).toBe(false);
});
