// The fixture holds tables that git 2.56 wrote, deflated, each with what `git branch --show-current` said.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { createJudge, createProject } from '../../support/judge.ts';

const recorded = JSON.parse(readFileSync(join(import.meta.dirname, '../../fixtures/reftables.json'), 'utf8'));

function projectWith({ head, tables }, gitDir = '.git') {
  const project = createProject();
  onTestFinished(project.remove);
  project.write(`${gitDir}/HEAD`, head);
  project.write(`${gitDir}/reftable/tables.list`, `${Object.keys(tables).join('\n')}\n`);
  for (const [name, bytes] of Object.entries(tables)) {
    project.write(`${gitDir}/reftable/${name}`, inflateSync(Buffer.from(bytes, 'base64')));
  }
  return project;
}

const branchOf = ({ world, root }) => world().repository(root).branch;

test.for(recorded)('the branch is the one that git gives: $name', (state) => {
  expect(branchOf(projectWith(state))).toBe(state.branch ?? undefined);
});

test('a rule on a branch holds in a linked worktree', () => {
  const project = projectWith(
    recorded.find(({ branch }) => branch === 'side'),
    '.git/worktrees/side',
  );
  project.write('side/.git', 'gitdir: ../.git/worktrees/side\n');
  const rule = { id: 'a', action: 'deny', reason: 'No.', match: { run: 'touch', branch: 'side' } };
  const { verdict } = createJudge([rule], project.world);
  expect([verdict('cd side && touch a'), verdict('touch a')]).toEqual(['deny', 'allow']);
});

test('a checkout of a branch or tag that is named like a folder overwrites nothing', () => {
  const project = projectWith(recorded[1]);
  for (const folder of ['main', 'v99', 'v400']) project.write(`${folder}/a`);
  const { verdict } = createJudge([{ id: 'a', action: 'deny', reason: 'No.', match: { write: '**' } }], project.world);
  expect(['main', 'v99', 'v400'].map((name) => verdict(`git checkout ${name}`))).toEqual(['allow', 'allow', 'deny']);
});

test('a table that is cut short or gone leaves the branch unknown', () => {
  const project = projectWith(recorded[0]);
  const table = `.git/reftable/${Object.keys(recorded[0].tables)[0]}`;
  project.write(table, readFileSync(join(project.root, table)).subarray(0, 30));
  expect(branchOf(project)).toBeUndefined();
  rmSync(join(project.root, table));
  expect(branchOf(project)).toBeUndefined();
});
