import { afterAll, describe, expect, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { createJudge, createProject, labelledCases } from '../../support/judge.ts';

const { rules } = compilePolicy(
  `version: 1
mode: enforce
packs: [safety, infrastructure, publishing]
rules:
  - id: frozen
    action: deny
    reason: These files never change.
    match: { write: ["migrations/**", config/prod.yaml, notes/50.txt, services/s299/data/keep.db, "vault/**"] }
  - id: known-hosts
    action: deny
    reason: Only approved hosts may be contacted.
    match: { fetch: ["*", "!github.com", "!localhost"] }
  - id: production
    action: deny
    reason: The pipeline deploys to production.
    match: { run: { program: kubectl, subcommand: apply, options: { --context: "prod*" } } }
`,
  'p.yaml',
).policy;

const project = createProject();
afterAll(project.remove);
const files = {
  'migrations/001.sql': 'create table a (id int);\n',
  'config/prod.yaml': 'a: 1\n',
  'staging/prod.yaml': 'a: 2\n',
  'notes/50.txt': 'Keep this.\n',
  'tls/server.key': 'key\n',
  'deploy/prod.kubeconfig': 'kind: Config\r\ncurrent-context: "prod-eu"\r\n',
  '../.kube/config': 'kind: Config\ncurrent-context: dev\n',
  '.gitmodules': '[submodule "a"]\n\tpath = vendor/a\n\turl = https://other.example/a.git\n',
  '.git/config':
    '[remote "origin"]\n\turl = https://github.com/example/a.git\n[remote "mirror"]\n\turl = git@other.example:a.git\n',
};
for (const [path, content] of Object.entries(files)) project.write(path, content);
for (let index = 0; index < 300; index++) {
  const number = String(index).padStart(3, '0');
  for (const path of [`config/a${number}.yaml`, `staging/a${number}.yaml`, `services/s${number}/data/keep.db`])
    project.write(path, 'a: 1\n');
}
const judge = createJudge(rules, project.world);

describe.each(Object.entries(Object.groupBy(labelledCases('line-facts.txt'), ({ kind }) => kind)))(
  '%s',
  (kind, cases) => {
    test('is judged as labelled', () => {
      project.write('.git/HEAD', `ref: refs/heads/${kind.endsWith('-on-main') ? 'main' : 'work'}\n`);
      const wrong = cases.filter(({ command, expect: label }) => {
        const verdict = judge.verdict(command);
        return label === 'stop' ? !['deny', 'ask'].includes(verdict) : verdict !== label;
      });
      expect(
        wrong.map(({ command }) => `${command}: ${judge.hits(command).map((hit) => hit.error ?? hit.evidence)}`),
      ).toEqual([]);
    });
  },
);

test('a refusal names the file behind the summary', () => {
  expect(judge.hits("find . -name '*.sql' -delete").map(({ evidence }) => evidence)).toEqual([
    expect.stringContaining('migrations/001.sql'),
  ]);
});

test('the turns of a loop that are summarised still meet the rules', () => {
  const words = Array.from({ length: 5000 }, (_, index) => `dist/${index}.js`).join(' ');
  expect(judge.verdict(`for f in ${words} config/prod.yaml README.md; do touch $f; done`)).toBe('deny');
  expect(judge.verdict(`for f in ${words} config/dev.yaml README.md; do touch $f; done`)).toBe('allow');
  expect(judge.verdict(`for f in ${words} --hard README.md; do git reset $f; done`)).toBe('deny');
  expect(judge.verdict(`echo ${words} ${words} ${words} migrations/002.sql | xargs touch`)).toBe('deny');
});

describe('in a tree without end', () => {
  /** Every folder beneath `top` holds ten more, and a thousand files. */
  function judgeWith(top) {
    const entries = new Map([
      ...Array.from({ length: 10 }, (_, index) => [`d${index}`, 'directory']),
      ...Array.from({ length: 1000 }, (_, index) => [`f${index}.txt`, 'file']),
    ]);
    project.write(`${top}/f0.txt`, 'text\n');
    const world = project.world();
    const isEndless = (folder) => `${folder}/`.startsWith(`${project.root}/${top}/`);
    const disk = { ...world.disk, entries: (folder) => (isEndless(folder) ? entries : world.disk.entries(folder)) };
    return createJudge(rules, () => ({ ...world, disk }));
  }

  test('the search ends, and still finds what a rule names', () => {
    const { verdict } = judgeWith('data');
    expect(verdict("find . -name '*.pyc' -delete")).toBe('allow');
    expect(verdict("find . -name '*.sql' -delete")).toBe('deny');
  });

  test('a protected folder that is too large to look through counts as reached', () => {
    expect(judgeWith('vault').verdict("find . -name '*.pyc' -delete")).toBe('deny');
  });
});
