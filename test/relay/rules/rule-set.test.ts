import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { subjectOfExample } from '../../../relay/policy/examples.ts';
import { createRuleSet } from '../../../relay/rules/rule-set.ts';
import { createJudge, createProject } from '../../support/judge.ts';

const ruleWith = (match, id = 'r') => ({ id, action: 'deny', reason: 'No.', match });
const subjectOf = (example) => subjectOfExample(typeof example === 'string' ? { command: example } : example);
const hitsOf = (match, example) => createRuleSet([ruleWith(match)]).match(subjectOf(example));

describe.each([
  [{ run: 'git stash drop' }, ['sudo git -C src stash drop'], ['git stash', 'echo git stash drop']],
  [{ run: { program: ['py*', '!pytest'] } }, ['python3 x.py'], ['pytest', '$TOOL']],
  [{ run: { program: 'unknown' } }, ['$TOOL x'], ['unknown']],
  [
    { run: { program: 'acme', subcommand: ['db drop', 'deploy'], options: { '--env': 'prod*' } } },
    ['acme --env prod-eu deploy', 'acme db drop --env=prod', 'acme -v db --env "prod-$R" drop'],
    ['acme --env dev deploy', 'acme deploy', 'acme logs deploy --env prod', 'acme deploy --env "$E"'],
  ],
  [{ run: { program: 'acme', subcommand: ['!get', '!list'] } }, ['acme set x'], ['acme get x', 'acme']],
  [{ run: { options: { '--env': 'unknown' } } }, ['acme --env "$E"'], ['acme --env prod', 'acme']],
  [{ run: { options: ['--a', '--b'] } }, ['acme --b'], ['acme --c', 'acme -- --a']],
  [{ run: { options: { '--a': true, '--b': false } } }, ['acme --a'], ['acme --a --b', 'acme']],
  [{ run: { subcommand: 'push', operands: 'p*' } }, ['git push prod', 'acme push prod'], ['git push', 'acme push']],
  [{ run: { program: 'acme', env: { 'AWS_*': 'prod' } } }, ['export AWS_PROFILE=prod; acme'], ['AWS_PROFILE=dev acme']],
  [{ run: { program: 'acme', env: { CI: false } } }, ['acme'], ['CI=1 acme']],
  [{ run: { stdin_from: 'yes' } }, ['yes | head | acme'], ['yes; acme']],
  [{ run: 'acme', not: { run: { options: '--safe' } } }, ['acme --safe; acme', 'acme; other --safe'], ['acme --safe']],
  [{ run: 'acme', write: 'a.txt' }, ['acme > a.txt'], ['acme; echo > a.txt']],
  [{ all: [{ read: 'a' }, { read: 'b' }] }, ['cat a b'], ['cat a; cat b']],
  [{ any: [{ run: 'acme' }, { fetch: '*.example.com' }] }, ['acme', 'curl https://API.example.com./x'], ['ls']],
  [{ fetch: ['*', '!example.com'] }, [{ fetch: 'https://example.com@evil.test/' }], ['curl example.com', 'curl "$U"']],
  [
    { write: 'migrations/**' },
    ['rm -rf migrations', 'mv migrations old', 'rm -rf .', 'touch "migrations/$N.sql"', { write: 'migrations/1.sql' }],
    ['cat migrations/1.sql', 'rm -rf migrations2', 'touch src/migrations/1.sql', 'touch "$F"'],
  ],
  [
    { write: 'db/migrations/*.sql' },
    ['rm -r db', { command: 'mv db /tmp', files: ['db/a'] }],
    ['rm -r db/seeds', 'rmdir db'],
  ],
  [
    { delete: '**/*.pem' },
    ['rm a/b.pem', { command: 'rm -r tls', files: ['tls/a.pem'] }],
    ['rm -rf dist', { command: 'rm -rf dist', files: ['dist/a.js'] }, 'touch a.pem'],
  ],
  [{ write: ['src/', '!src/gen/**'] }, ['rm -r src', 'touch src/a'], ['rm -r src/gen', 'touch src/gen/a']],
  [
    { read: '~/.vault/token' },
    ['cp -r ~/.vault /tmp', { search: '~/.vault', files: ['~/.vault/token'] }],
    ['grep -r KEY ~', 'ls ~/.vault'],
  ],
  [{ read: '/**/secret' }, ['cat "$D/secret"'], ['cat "$F"', 'grep -r KEY .']],
  [{ delete: { path: '**', recursive: true } }, ['rm -r src'], ['rm README.md', 'rm -r /srv']],
  [{ delete: { path: '**', kind: 'move' } }, ['mv README.md a'], ['rm README.md']],
  [{ delete: 'unknown' }, ['rm "$F"', 'rm "src/$F"'], ['rm unknown', "find . -name '*.map' -delete"]],
  [
    { write: ['$TMPDIR/x', '$HOLDGATE_HOME/x', '$AGENT_HOME/x'] },
    ['> /tmp/x', '> ~/.holdgate/x', '> ~/.claude/x'],
    ['> x'],
  ],
  [{ write: 'caf\u00e9/**' }, [{ write: 'cafe\u0301/a' }], [{ write: 'CAF\u00c9/a' }]],
  [{ write: '**', content: 'TODO' }, [{ write: 'a', content: 'TODO' }, 'echo TODO > a'], [{ write: 'a' }, 'echo TODO']],
  [
    { unknown: ['shell', 'code'] },
    ['csh -c dir', { command: 'iex $x', shell: 'powershell' }, 'eval "$X"'],
    ['echo "open'],
  ],
  [{ unknown: 'file' }, ['bash "$SCRIPT"', 'python3 "$SCRIPT"'], ['eval "$X"', 'ls']],
  [{ tool: 'mcp__db__*' }, [{ tool: 'mcp__db__query' }], ['ls', { tool: 'mcp__chat__post' }]],
  [
    { input: { 'edits.text': '(?i)^drop', force: 'true' } },
    [{ tool: 'T', input: { edits: [{ text: 'a' }, { text: 'DROP' }], force: true } }],
    [{ tool: 'T', input: { edits: [{ text: 'DROP' }] } }, { tool: 'T' }],
  ],
  [{ input: { toString: '.' } }, [{ tool: 'T', input: { toString: 'x' } }], [{ tool: 'T' }]],
  [{ tool: ['bash', 'MCP__db__*', '!*__Read'] }, ['ls', { tool: 'mcp__DB__drop' }], [{ tool: 'mcp__db__read' }]],
  [{ actor: 'Lead' }, ['ls', { tool: 'T', actor: 'LEAD' }], [{ tool: 'T', actor: 'Plan' }]],
  [{ actor: ['Subagent', '!explore'] }, [{ tool: 'T', actor: 'Plan' }], [{ tool: 'T', actor: 'Explore' }]],
  [{ actor: 'lead' }, ['ls', { tool: 'T' }], [{ tool: 'T', actor: 'subagent' }, { prompt: 'hello' }]],
  [
    { actor: ['subagent', '!Explore'] },
    [{ tool: 'T', actor: 'Plan' }],
    [{ tool: 'T', actor: 'Explore' }, { tool: 'T' }],
  ],
  [{ repo: 'GitHub.com/example/*' }, ['ls'], [{ command: 'ls', repo: 'github.com/other/x' }]],
  [
    { run: 'git commit', branch: '!work' },
    [{ command: 'git commit', branch: 'main' }],
    ['git commit', 'git -C /srv commit'],
  ],
  [{ prompt: '(?i)password' }, [{ prompt: 'My PASSWORD' }], [{ prompt: 'hello' }, 'echo password']],
  [{ not: { prompt: 'TICKET' } }, [{ prompt: 'hello' }], [{ prompt: 'TICKET' }, 'ls']],
  [{ not: { tool: 'Read' } }, ['ls'], [{ read: 'a' }, { prompt: 'hello' }]],
  [{ any: [{ prompt: 'x' }, { run: 'x' }] }, [{ prompt: 'x' }, 'x'], [{ prompt: 'y' }, 'y']],
])('%j', (match, matching, passing) => {
  test.each(matching.map((example) => [example]))('matches %j', (example) => {
    expect(hitsOf(match, example)).toEqual([{ rule: ruleWith(match), evidence: expect.any(String) }]);
  });
  test.each(passing.map((example) => [example]))('passes %j', (example) => expect(hitsOf(match, example)).toEqual([]));
});

describe('hits', () => {
  test('come once for each rule, in the order of the policy', () => {
    const rules = [ruleWith({ run: 'b' }, 'first'), ruleWith({ run: ['a', 'b'] }, 'second')];
    const hits = createRuleSet(rules).match(subjectOf('a; a; b'));
    expect(hits.map(({ rule, evidence }) => [rule.id, evidence])).toEqual([
      ['first', 'b'],
      ['second', 'a'],
    ]);
  });

  test('are found in a call with no steps', () => {
    expect(createRuleSet([ruleWith({ tool: 'T' })]).match({ ...subjectOf({ tool: 'T' }), steps: [] })).toHaveLength(1);
  });

  test('name the offending command and path', () => {
    expect(hitsOf({ delete: 'b' }, 'ls && rm a b')[0].evidence).toBe('rm a b (deletes /home/user/project/b)');
  });

  test.each([
    [{ write: 'a' }, 'cat > a <<EOF\nhunter2\nEOF'],
    [{ write: 'a' }, { write: 'a', content: 'hunter2' }],
    [{ content: 'hunter2' }, 'echo hunter2'],
    [{ input: { text: 'hunter2' } }, { tool: 'T', input: { text: 'hunter2' } }],
    [{ prompt: 'hunter2' }, { prompt: 'hunter2' }],
  ])('of %j show no content', (match, example) => expect(hitsOf(match, example)[0].evidence).not.toContain('hunter2'));

  test('carry the error of a rule that cannot be judged, while the others still decide', () => {
    const rules = [{ content: '(' }, { read: '[' }, { run: 'cat' }].map((match, index) => ruleWith(match, `r${index}`));
    const hits = createRuleSet(rules).match(subjectOf('cat a'));
    expect(hits.map(({ error }) => error instanceof Error)).toEqual([true, true, false]);
  });

  test('are found in finite time by patterns that would make others backtrack', () => {
    const text = 'a'.repeat(3000);
    expect(hitsOf({ content: '^(a+)+b$' }, `echo ${text}`)).toEqual([]);
    expect(hitsOf({ run: { operands: `${'*a'.repeat(30)}*b*` } }, `echo ${text}`)).toEqual([]);
    expect(hitsOf({ read: `${'**/a/'.repeat(30)}?/b*` }, `cat ${'a/'.repeat(1000)}a`)).toEqual([]);
  });
});

describe('on a real disk', () => {
  const project = createProject();
  afterAll(project.remove);
  project.write('../dotfiles/claude.json');
  project.write('vault/key');
  symlinkSync('../dotfiles/claude.json', join(project.root, 'linked.json'));
  symlinkSync('vault', join(project.root, 'alias'));
  symlinkSync('loop', join(project.root, 'loop'));
  const verdict = (match, command, world = project.world) => createJudge([ruleWith(match)], world).verdict(command);

  test.each([
    [{ read: 'vault/**' }, 'cat alias/key', 'deny'],
    [{ read: 'alias/**' }, 'cat alias/key', 'deny'],
    [{ read: 'alias/**' }, 'cat vault/key', 'deny'],
    [{ write: 'linked.json' }, 'echo > ~/dotfiles/claude.json', 'deny'],
    [{ write: 'linked.json' }, 'echo > ~/dotfiles/other.json', 'allow'],
    [{ write: ['**', '!alias/**'] }, 'echo > alias/key', 'deny'],
    [{ delete: 'vault/**' }, 'rm alias', 'allow'],
    [{ read: 'loop/**' }, 'cat README.md', 'allow'],
  ])('%j on %s is %s', (match, command, expected) => expect(verdict(match, command)).toBe(expected));

  test('letter case counts only where the file system says so', () => {
    const folding = () => ({ ...project.world(), caseInsensitive: true });
    const exact = () => ({ ...project.world(), caseInsensitive: false });
    const match = { any: [{ write: 'Docs/*.md' }, { run: 'acme' }] };
    for (const command of ['touch DOCS/A.MD', 'ACME']) {
      expect([verdict(match, command, folding), verdict(match, command, exact)]).toEqual(['deny', 'allow']);
    }
  });
});

test('a subagent whose type is Lead is not the lead', () => {
  const subject = { ...subjectOf('ls'), actor: { id: 'a1', type: 'Lead' } };
  expect(createRuleSet([ruleWith({ actor: 'lead' })]).match(subject)).toEqual([]);
});
