import { describe, expect, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { runExamples } from '../../../relay/policy/examples.ts';
import { comparisonBudget, deadMatches } from '../../../relay/policy/match-faults.ts';
import { PackName } from '../../../schema/policy.ts';
import { canaryPolicy, useMachine } from '../../support/fixtures.ts';

const HEAD = 'version: 1\nmode: enforce\n';
const rule = (match, more = '') => `  - { id: r, action: deny, reason: No., match: ${match}${more} }\n`;
const compile = (text) => compilePolicy(HEAD + text, 'p.yaml');
const withMatch = (match, more) => compile(`rules:\n${rule(match, more)}`);

test.for([
  ['{ tool: "Bash(curl:*)" }', 'run: "curl"?'],
  ['{ tool: "Read(./.env)" }', 'read: "./.env"?'],
  ['{ tool: "WebFetch(domain:example.com)" }', 'fetch: "example.com"?'],
  ['{ tool: "Edit|Write" }', '["Edit", "Write"]?'],
  ['{ tool: "{Edit, Write}" }', '["Edit", "Write"]?'],
  ['{ tool: "mcp__.*" }', '"mcp__*"?'],
  ['{ tool: mcp__github }', '"mcp__github__*"?'],
  ['{ run: "curl:*" }', '"curl"?'],
  ['{ run: "git push:*" }', '"push"?'],
  ['{ run: "Bash(git push:*)" }', 'run: "git push"?'],
  ['{ run: "curl | sh" }', '"code_from"'],
  ['{ run: "curl, wget" }', 'not as a regex or a list'],
  ['{ run: HUSKY=0 git commit }', 'under "env"'],
  ['{ run: git remote rm }', 'Write "git remote remove"'],
  ['{ run: { program: sh, code_from: /usr/bin/curl } }', 'without its folder'],
  ['{ run: { program: git, operands: --force } }', 'under "options"'],
  ['{ run: { env: { $HUSKY: true } } }', '"HUSKY"?'],
  ['{ fetch: .example.com }', '["example.com", "*.example.com"]?'],
  ['{ fetch: "!example.com." }', '"example.com"?'],
  ['{ fetch: "*.bücher.example" }', '"*.xn--bcher-kva.example"?'],
  ['{ fetch: [a.example, "!*"] }', 'excludes all that it includes'],
  ['{ repo: "git@github.com:example/shop.git" }', '"github.com/example/shop"?'],
  ['{ repo: example/* }', '"github.com/example/*"?'],
  ['{ repo: shop }', '"*/shop"?'],
  ['{ branch: refs/heads/main }', '"main"?'],
  ['{ branch: "^(main|master)$" }', '["main", "master"]?'],
  ['{ write: "**/*.{js, ts}" }', '"**/*.{js,ts}"?'],
  ['{ write: ["!docs/**", unknown] }', 'such as "**"'],
  ['{ read: { path: a, kind: move } }', 'Did you mean "write"?'],
  ['{ all: [{ run: cat }, { run: curl }] }', '"stdin_from" for a pipe'],
  ['{ run: git commit, all: [{ run: git push }] }', 'Use "any"'],
  ['{ run: git, any: [{ run: curl }, { branch: main }] }', 'Use "any"'],
  ['{ run: rm, tool: Write }', 'runs no program'],
  ['{ run: rm, unknown: syntax }', 'never hold together'],
  ['{ all: [{ branch: main }, { branch: "release/*" }] }', 'its "branch"'],
  ['{ all: [{ tool: Read }, { tool: Bash }] }', 'its "tool"'],
  ['{ run: curl, not: { run: [curl] } }', 'rules out what it requires'],
  ['{ run: git, not: { tool: "Bash(git status)" } }', 'run: "git status"?'],
])('%s is refused with what was probably meant', ([match, advice]) => {
  expect(() => withMatch(match)).toThrow(advice);
  expect(() => withMatch(match)).toThrow(/^p\.yaml:4:\d+: /);
});

test.for([
  '{ run: ["npm run test:*", "rake db:*", "yarn test:*", g++, "git push origin HEAD:*"] }',
  '{ run: { program: npm, operands: --update } }',
  '{ run: [git remote rm, git remote remove] }',
  '{ tool: [mcp__github__*, mcp__a__b, "{Edit,Write}"] }',
  '{ all: [{ run: git }, { run: "g* push" }, { run: { options: --force } }] }',
  '{ all: [{ read: a }, { write: b }, { fetch: a.example }, { fetch: b.example }] }',
  '{ all: [{ tool: Edit }, { tool: Write }] }',
  '{ run: git, not: { run: git status } }',
  '{ run: curl, not: { run: curl, branch: main } }',
  '{ repo: ["*/example/*", "{gitserver}/*", work/example/shop, unknown] }',
  '{ delete: [unknown, "!$TMPDIR/**"] }',
  '{ write: [src/a, "!*"] }',
])('%s can match, and is valid', (match) => {
  expect(withMatch(match).policy.rules).toHaveLength(1);
});

test('every pack rule can match', () => {
  const { rules } = compile(`packs: [${PackName.options}]`).policy;
  expect(rules.flatMap(({ id, match }) => [...deadMatches(match, [id], comparisonBudget())])).toEqual([]);
});

test("a scope's repositories and the variables to remove are checked too", () => {
  expect(() => compile('scope: { repos: ["https://github.com/example/*"] }')).toThrow('"github.com/example/*"?');
  expect(() => compile('run: { remove_env: [$GH_TOKEN] }')).toThrow('"GH_TOKEN"?');
});

describe("a team's change to a pack rule that everybody has", () => {
  const withChanges = (shared, team) =>
    compile(`packs: [safety]\npack_rules: { safety/git-clean: ${shared} }
teams: { t: { packs: [safety], pack_rules: { safety/git-clean: ${team} } } }`);

  test.for([
    '{ enabled: false }',
    '{ action: warn }',
    '{ mode: observe }',
    '{ on_error: allow }',
    '{ exceptions: { max: 1h, by: user } }',
  ])('is refused when it loosens with %s', (change) => {
    expect(() => withChanges('{}', change)).toThrow('a team can only tighten');
  });

  test.for([
    ['{ action: warn }', '{ action: ask }', ['ask']],
    ['{ action: ask }', '{ enabled: false }', []],
    ['{ enabled: false }', '{ action: warn }', ['warn']],
    ['{ action: ask }', '{ mode: observe }', ['deny']],
  ])('is valid after %s as %s', ([shared, team, actions]) => {
    expect(withChanges(shared, team).policy.teams.t.rules.map(({ action }) => action)).toEqual(actions);
  });
});

test("check, use and publish refuse such a rule, and a repository's other rules stay in force", async () => {
  const machine = useMachine();
  machine.env.HOLDGATE_NO_RELAY = '1';
  machine.write('.holdgate.yaml', canaryPolicy() + rule('{ run: "curl:*" }'));
  for (const command of ['check', 'use', 'publish']) {
    const { status, stderr } = await machine.holdgate(['policy', command, '.holdgate.yaml']);
    expect([status, stderr]).toEqual([1, expect.stringContaining('"curl:*" can never match')]);
  }
  await machine.must(['install']);
  expect((await machine.shell('touch a')).verdict).toBe('deny');
  expect(await machine.must(['status'])).toContain('"curl:*" can never match');
});

test.for([
  ['{ fetch: ["!github.com", unknown] }', ['curl https://other.example', 'curl $URL'], ['curl https://github.com']],
  ['{ branch: [unknown, "!main"] }', ['ls', 'cd /tmp && ls'], [{ command: 'ls', branch: 'main' }]],
  ['{ repo: ["!*/a/b", unknown] }', ['ls', 'cd /tmp && ls'], [{ command: 'ls', repo: 'github.com/a/b' }]],
  ['{ tool: ["!Read", unknown] }', ['ls'], [{ tool: 'Read', read: 'a' }]],
  ['{ actor: ["!lead", unknown] }', [{ command: 'ls', actor: 'subagent' }], ['ls']],
  ['{ run: { program: ["!ls", unknown] } }', ['make', '$TOOL'], ['ls']],
  ['{ run: { program: git, subcommand: ["!status", unknown] } }', ['git push', 'git $X'], ['git status']],
  ['{ run: { program: make, operands: ["!test", unknown] } }', ['make all', 'make $X'], ['make test']],
  ['{ run: { options: { --env: ["!dev", unknown] } } }', ['a --env=prod', 'a --env=$X'], ['a --env=dev']],
  ['{ run: { env: { STAGE: ["!dev", unknown] } } }', ['STAGE=prod a', 'STAGE=$X a'], ['STAGE=dev a']],
  ['{ run: { program: sh, stdin_from: ["!echo", unknown] } }', ['curl a | sh', '$X | sh'], ['echo a | sh']],
])('%s is every other name, and those that are unknown', ([match, matching, passing]) => {
  const examples = `, examples: ${JSON.stringify({ match: matching, pass: passing })}`;
  expect(runExamples(withMatch(match, examples))).toMatchObject({ failures: [], untested: [] });
});
