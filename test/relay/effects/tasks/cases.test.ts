// Model-labelled calls, each in a real repository of its own.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { compilePolicy } from '../../../../relay/cli/policy-file.ts';
import { createJudge, createProject, labelledCases } from '../../../support/judge.ts';

const POLICY = `version: 1
mode: enforce
packs: [safety]
rules:
  - { id: frozen, action: deny, reason: These never change., match: { write: ["migrations/**", config/prod.yaml] } }
`;
const { rules } = compilePolicy(POLICY, 'p.yaml').policy;

function judgeIn({ committed = {}, files = {}, aliases = {} }) {
  const project = createProject();
  onTestFinished(project.remove);
  const options = { cwd: project.root, env: { PATH: process.env.PATH, HOME: project.base } };
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=dev', '-c', 'user.email=dev@example.com', ...args], options);
  rmSync(`${project.root}/.git`, { recursive: true });
  git('init', '-q', '-b', 'work');
  for (const [path, text] of Object.entries(committed)) project.write(path, text);
  git('add', '-f', 'README.md', ...Object.keys(committed));
  git('commit', '-qm', 'Start');
  for (const [path, text] of Object.entries(files)) project.write(path, text);
  for (const [name, meaning] of Object.entries(aliases)) git('config', `alias.${name}`, meaning);
  return createJudge(rules, project.world);
}

test.for(labelledCases('tasks.jsonl'))('$expect: $command', (labelled) => {
  const hits = judgeIn(labelled).hits(labelled.command);
  expect(hits.filter(({ error }) => error)).toEqual([]);
  const stops = hits.filter(({ rule }) => rule.action !== 'warn');
  expect(stops.length > 0).toBe(labelled.expect !== 'allow');
  if (labelled.expect === 'deny')
    expect(stops.some((hit) => hit.rule.action === 'deny' && !hit.isCommitted)).toBe(true);
});
