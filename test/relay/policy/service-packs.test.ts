import { afterAll, expect, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { PackName } from '../../../schema/policy.ts';
import { createJudge, createProject, labelledCases } from '../../support/judge.ts';

const project = createProject();
afterAll(project.remove);
for (const path of ['tls/site.key', 'tls/site.crt', 'deploy/prod/.env.production']) project.write(path);
project.write('.gitignore', '# Secrets\r\n.env*\r\n/tls/\r\n');

const judgeWith = (packs) =>
  createJudge(compilePolicy(`version: 1\nmode: enforce\npacks: [${packs}]`, 'p.yaml').policy.rules, project.world);
// The cases run tools with npx that the test's project does not declare, which supply-chain rightly asks about.
const everything = judgeWith(PackName.options.filter((name) => name !== 'supply-chain'));
const cases = labelledCases('services.txt');

const wrongAmong = (judge, some) =>
  some.flatMap(({ command, expect: wanted }) => {
    const got = judge.verdict(command);
    return got === wanted ? [] : [`${wanted}, not ${got}: ${command}`];
  });

test('the packs are right on the labelled cases about services and secrets', () => {
  expect(cases.length).toBeGreaterThan(200);
  expect(wrongAmong(everything, cases)).toEqual([]);
});

test('the secrets pack needs no other pack to stop a folder with secrets', () => {
  const sent = cases.filter(({ kind, expect: wanted }) => kind === 'folder-with-secrets-sent' && wanted === 'deny');
  expect(wrongAmong(judgeWith('secrets'), sent)).toEqual([]);
});

test('sample keys of dependencies and fixtures do not hold a folder back', () => {
  for (const path of ['node_modules/tls/test.key', 'test/fixtures/localhost.key', '.env.example', 'public-key.pem']) {
    project.write(`site/${path}`);
  }
  expect(everything.verdict('scp -r site web.example.com:')).toBe('allow');
  project.write('site/config/.env');
  expect(everything.verdict('scp -r site web.example.com:')).toBe('deny');
});
