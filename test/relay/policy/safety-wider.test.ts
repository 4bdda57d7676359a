// The safety pack's verdicts that depend on what is on disk and in git.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { analyse } from '../../../relay/effects/analyse.ts';
import { toolCallOf } from '../../../relay/effects/tools.ts';
import { createRuleSet } from '../../../relay/rules/rule-set.ts';
import { createJudge, createProject, labelledCases } from '../../support/judge.ts';

const { rules } = compilePolicy('version: 1\nmode: enforce\npacks: [safety]', 'p.yaml').policy;
const project = createProject();
afterAll(project.remove);

const git = (...args) =>
  execFileSync('git', ['-c', 'user.name=dev', '-c', 'user.email=dev@example.com', ...args], {
    cwd: project.root,
    env: { PATH: process.env.PATH, HOME: project.base },
  });
const COMMITTED = ['test/fixtures/localhost.key', 'test/fixtures/edited.key', 'deploy/live.key', '.env.development'];
const IN_HOME = ['.bashrc', '.ssh/id_ed25519', '.ssh/authorized_keys', '.ssh/known_hosts', 'Documents/tax.pdf'];

rmSync(`${project.root}/.git`, { recursive: true });
for (const path of COMMITTED) project.write(path, 'sample\n');
git('init', '-q', '-b', 'work');
git('add', ...COMMITTED);
git('commit', '-qm', 'Start');
git('worktree', 'add', '-q', `${project.base}/linked`);
for (const path of ['tls/site.key', 'test/fixtures/edited.key', '../.cache/tool/index']) project.write(path, 'new\n');
for (const path of IN_HOME) project.write(`../${path}`, 'sample\n');

const world = () => ({ ...project.world(), tempDirs: ['/tmp', '/var/tmp', project.base] });
const judge = createJudge(rules, world);

test('it is right on every labelled case', () => {
  const wrong = labelledCases('safety-wider.txt').flatMap(({ command, expect: wanted }) => {
    const got = judge.verdict(command);
    return got === wanted ? [] : [`${wanted}, not ${got}: ${command}`];
  });
  expect(wrong).toEqual([]);
});

test.for([
  ['cat test/fixtures/localhost.key', 'allow'],
  ['cat test/fixtures/localhost.key tls/site.key', 'deny'],
  ['cat test/fixtures/edited.key', 'deny'],
  ['cat deploy/live.key', 'deny'],
  ['rm .env.development', 'allow'],
  ['rm test/fixtures/edited.key', 'ask'],
])('by what git has of the file, %s is %s', ([command, verdict]) => {
  expect(judge.verdict(command)).toBe(verdict);
});

test("a worktree in the temp dir has files of its own, but the project's branches", () => {
  expect(judge.verdict(`git -C ${project.base}/linked reset --hard`)).toBe('allow');
  expect(judge.verdict(`git -C ${project.base}/linked branch -D spike`)).toBe('deny');
});

test.for([
  ['Write', { file_path: '.env', content: 'A=1' }, ['safety/replace-secret']],
  ['Write', { file_path: '.env.test', content: 'A=1' }, []],
  ['Edit', { file_path: '~/.bashrc', new_string: 'alias l=ls' }, []],
  ['Grep', { path: '.env', output_mode: 'count' }, []],
  ['Grep', { path: '.env', output_mode: 'content' }, ['safety/read-env-file']],
])('the tool %s with %j meets %j', ([tool, input, ids]) => {
  const [call, here] = [toolCallOf(tool, input), world()];
  const hits = createRuleSet(rules).match({ actor: {}, world: here, call, steps: analyse(call, here) });
  expect(hits.map(({ rule }) => rule.id)).toEqual(ids);
});
