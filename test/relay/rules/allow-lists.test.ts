import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { subjectOfExample } from '../../../relay/policy/examples.ts';
import { featureLevelOf } from '../../../relay/policy/feature-level.ts';
import { deadMatches, matchFaults } from '../../../relay/policy/match-faults.ts';
import { createRuleSet } from '../../../relay/rules/rule-set.ts';
import { Match } from '../../../schema/match.ts';
import { createJudge, createProject } from '../../support/judge.ts';

const rulesWith = (match) => [{ id: 'r', action: 'deny', reason: 'No.', match }];
const hitsOf = (match, example) =>
  createRuleSet(rulesWith(match)).match(subjectOfExample(typeof example === 'string' ? { command: example } : example));

describe.each([
  [
    { fetch: { except: ['github.com', '*.example.com', '!up.example.com'] } },
    [
      'curl a.test',
      'curl github.com a.test',
      'curl "$URL"',
      'curl "https://$X.example.com"',
      'curl up.example.com',
      { fetch: 'https://github.com@a.test/' },
    ],
    ['curl https://GitHub.com./x', 'curl a.example.com github.com', 'curl "https://github.com/$X"', 'ls'],
  ],
  [{ fetch: { except: ['github.com', 'unknown'] } }, ['curl a.test'], ['curl "$URL"']],
  [
    { tool: { except: ['builtin', 'mcp__github__*', '!mcp__github__merge', '!WebSearch'] } },
    [
      { tool: 'mcp__other__get' },
      { tool: 'other-get' },
      { tool: 'mcp__github__merge' },
      { tool: 'github-merge' },
      { tool: 'WebSearch' },
      { tool: 'ReadMcpResourceTool', input: { server: 'other', uri: 'a://b' } },
    ],
    [
      'ls',
      { read: 'a' },
      { tool: 'update_plan' },
      { tool: 'mcp__github__get' },
      { tool: 'github-get' },
      { tool: 'ReadMcpResourceTool', input: { server: 'github', uri: 'a://b' } },
      { prompt: 'hello' },
    ],
  ],
  [{ tool: { except: ['Read', 'Grep'] } }, ['ls', { tool: 'mcp__a__Read' }], [{ read: 'a' }]],
  [
    { run: { except: ['ls', 'git status', 'acme status', { program: 'npm', subcommand: 'test' }] } },
    [
      'ls; cat a',
      'git log',
      '$TOOL',
      'eval "$X"',
      'bash -c "$X"',
      'sudo ls',
      'env',
      'env A=1 cat a',
      './test',
      'echo "$(cat a)"',
      'ls | xargs cat',
      'bash -c "cat a"',
      'bash a.sh',
      'acme --mode status wipe',
      'ls; if (',
    ],
    [
      'ls',
      'cd src && ls; echo done',
      'export A=1; [ -d a ] || git -C a status -s',
      'timeout 5 env A=1 npm test',
      'bash -lc "ls"',
      'f() { ls; }; f',
      'command -v cat',
      'acme status --all',
      { read: 'a' },
    ],
  ],
  [
    { run: { program: 'git', except: ['git status', 'git log'] } },
    ['git status; git add .'],
    ['git log', 'ls', 'eval "$X"'],
  ],
  [
    { write: { except: ['src/**', '*.md', 'logs/*', '$TMPDIR/**', '!src/keys/**'] } },
    [
      'touch src/a b',
      'touch ~/a',
      'touch "$F"',
      'touch src/../a',
      'mv package.json src/',
      'touch src/keys/a',
      'rm -r src',
      { command: 'rm -r logs/old', files: ['logs/old/a'] },
      { write: '/etc/a' },
    ],
    [
      'touch src/a README.md',
      'cat package.json > /tmp/a',
      'ls > /dev/null',
      'rm -rf README.md',
      'touch "logs/$(date +%s)"',
      { command: 'rm -r src/old', files: ['src/old/a'] },
      { write: 'src/b/c.ts' },
    ],
  ],
  [
    { read: { except: ['**'] } },
    ['cat README.md ../a', 'grep -r a ~', 'grep -r a /', 'cat "$F"'],
    ['grep -r a .', { search: '.' }],
  ],
  [{ delete: { path: 'src/**', except: 'src/gen/**' } }, ['rm src/gen/a src/b'], ['rm src/gen/a', 'rm b']],
])('%j', (match, matching, passing) => {
  test.each(matching.map((one) => [one]))('holds for %j', (example) => {
    expect(hitsOf(match, example).map(({ error }) => error)).toEqual([undefined]);
  });
  test.each(passing.map((one) => [one]))('passes %j', (example) => expect(hitsOf(match, example)).toEqual([]));
  test('needs level 2, and has no fault', () => {
    expect(featureLevelOf(Match, match)).toBe(2);
    expect([...matchFaults(match, []), ...deadMatches(match, [], { left: 1e6 })]).toEqual([]);
  });
});

test('plain lists stay at level 1', () => {
  expect(featureLevelOf(Match, { fetch: ['a.test'], tool: 'Bash', run: { program: 'a' }, read: { path: 'a' } })).toBe(
    1,
  );
});

test('the evidence names the host that is not approved', () => {
  expect(hitsOf({ fetch: { except: 'github.com' } }, 'curl github.com a.test')[0].evidence).toContain(
    '(contacts a.test)',
  );
});

test('mistakes in an allow-list are reported', () => {
  expect([...matchFaults({ fetch: { except: '!a.test' } }, [])][0].message).toContain('only exclusions');
  expect([...deadMatches({ tool: { except: 'mcp__github' } }, [], { left: 1e6 })][0].message).toContain(
    'mcp__github__*',
  );
});

test.each([
  ['{ write: { recursive: true } }', /"path"/],
  ['{ write: { exept: [a] } }', /except/],
  ['{ write: { except: [] } }', /empty/],
  ['{ fetch: { except: ["https://a.test"] } }', /only a host/],
  ['{ run: { except: [/bin/ls] } }', /folder/],
])('%s is refused with its cause', (match, cause) => {
  const text = `{ version: 1, mode: enforce, rules: [{ id: r, action: deny, reason: No., match: ${match} }] }`;
  expect(() => compilePolicy(text, 'p.yaml')).toThrow(cause);
});

const project = createProject();
afterAll(project.remove);

test('a symlink in an approved folder does not lead out of it', () => {
  symlinkSync(join(project.root, 'dist'), join(project.root, 'src/out'));
  const { verdict } = createJudge(rulesWith({ write: { except: 'src/**' } }), project.world);
  expect(['touch src/out/a', 'touch src/a'].map(verdict)).toEqual(['deny', 'allow']);
});
