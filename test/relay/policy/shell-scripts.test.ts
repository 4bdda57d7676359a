import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { runExamples } from '../../../relay/policy/examples.ts';
import { createJudge, createProject, labelledCases } from '../../support/judge.ts';

const compiled = compilePolicy(
  `version: 1
mode: enforce
packs: [safety]
rules:
  - id: frozen
    action: deny
    reason: These files never change.
    match: { write: ["migrations/**", config/prod.yaml], not: { via: scripts/new-migration.sh } }
    examples:
      match:
        - { command: scripts/new-migration.sh, changed: { scripts/new-migration.sh: touch migrations/2.sql } }
        - { command: "l=(a migrations/2.sql); touch $l", shell: zsh }
      pass:
        - { command: scripts/new-migration.sh, committed: { scripts/new-migration.sh: touch migrations/2.sql } }
`,
  'p.yaml',
);

test('examples can hold scripts and name zsh', () => {
  expect(runExamples(compiled).failures).toEqual([]);
});

test.each(labelledCases('shell-scripts.jsonl'))('$kind: $command is $expect', (one) => {
  const project = createProject();
  const env = { PATH: process.env.PATH, HOME: project.base };
  const git = (...args) => execFileSync('git', args, { cwd: project.root, env, stdio: 'ignore' });
  try {
    for (const [path, text] of Object.entries({ 'migrations/001.sql': '\n', ...one.committed }))
      project.write(path, text);
    if (one.committed) {
      rmSync(`${project.root}/.git`, { recursive: true });
      git('init', '-b', 'work');
      git('add', ...Object.keys(one.committed));
      git('-c', 'user.name=a', '-c', 'user.email=a@example.com', 'commit', '-m', 'a');
    }
    for (const [path, text] of Object.entries(one.files ?? {})) project.write(path, text);
    const hits = createJudge(compiled.policy.rules, () => ({ ...project.world(), shell: one.shell })).hits(one.command);
    expect(hits.flatMap(({ error }) => error ?? [])).toEqual([]);
    // In a committed file, a pack's deny becomes an ask.
    const actions = hits.map(({ rule, isCommitted }) => (isCommitted && rule.id.includes('/') ? 'ask' : rule.action));
    expect(['deny', 'ask'].find((action) => actions.includes(action)) ?? 'allow').toBe(one.expect);
  } finally {
    project.remove();
  }
});
