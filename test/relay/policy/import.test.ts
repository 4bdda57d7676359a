import { expect, test } from 'vitest';
import { importedYaml, importPolicy } from '../../../relay/cli/import/import-policy.ts';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { runExamples, subjectOfExample } from '../../../relay/policy/examples.ts';
import { createRuleSet } from '../../../relay/rules/rule-set.ts';

/** Imports a file, and checks that what is printed is a policy whose every rule has examples that pass. */
function imported(file, text, more = {}) {
  const result = importPolicy([{ file, text, ...more }]);
  const compiled = compilePolicy(importedYaml(result), 'imported.yaml');
  expect(runExamples(compiled)).toMatchObject({ failures: [], untested: [] });
  const rules = createRuleSet(compiled.policy.rules);
  const actionOn = (call) =>
    rules.match(subjectOfExample(typeof call === 'string' ? { command: call } : call))[0]?.rule.action;
  return { ...result, actionOn };
}

const claude = (permissions, more?) => imported('settings.json', JSON.stringify({ permissions }), more);

test.for([
  ['Bash(curl:*)', ['curl a.example', 'sudo /usr/bin/curl'], ['curly', 'echo curl']],
  ['Bash(git push *)', ['git push', 'git -C . push origin'], ['git pull']],
  ['Bash(rm -rf *)', ['rm -rf a', 'rm -f -r a', 'rm --recursive --force a'], ['rm -r a', 'rm a']],
  ['Bash(rm -rf /)', ['rm -fr /'], ['rm -rf dist']],
  ['Bash(git push --force*)', ['git push -f', 'git push --force-with-lease'], ['git push']],
  ['Bash(git push * main)', ['git push origin main'], ['git push origin work', 'git merge main']],
  ['Bash(kubectl --context prod* delete *)', ['kubectl delete pod --context=prod-eu'], ['kubectl delete pod']],
  ['Bash(npm run deploy*)', ['npm run deploy:prod'], ['npm run test']],
  ['Bash(git remote rm *)', ['git remote remove a'], ['git remote add a b']],
  ['Bash(chmod 777 *)', ['chmod 777 a'], ['chmod 644 a']],
  ['Bash(env)', ['env', 'env | sort', 'env -0'], ['env CI=1 npm test', 'env -u A node a.js']],
  ['Bash(python3)', ['python3'], ['python3 a.py', 'python3 "$FILE"', 'python3 -m pytest', 'python3 -c pass']],
  ['Bash(sudo:*)', ['sudo ls'], ['ls']],
  ['Bash(curl * | sh)', ['curl a.example | sh'], ['curl a.example', 'sh a.sh']],
  ['Bash(run_in_background:true)', [{ command: 'ls', input: { run_in_background: true } }], ['ls']],
  ['Read(.env)', ['cat a/.env', { write: '.env' }], ['cat .env.example', 'cat ~/.env']],
  ['Read(./.env.*)', [{ read: '.env.local' }], [{ read: 'a/.env.local' }]],
  ['Read(secrets/**)', ['cat a/secrets/b'], ['cat secrets.md']],
  ['Read(~/.ssh)', ['cat ~/.ssh/id_rsa'], ['cat .ssh/id_rsa']],
  ['Read(//etc/shadow)', ['cat /etc/shadow'], ['cat etc/shadow']],
  ['Edit(/src/**/*.ts)', ['touch src/a/b.ts'], ['touch a/src/b.ts', 'cat src/index.ts']],
  ['Edit(./Finance (2024)/**)', [{ write: 'Finance (2024)/a' }], [{ write: 'Finance/a' }]],
  ['Write(docs/api/**)', ['touch docs/api/a'], ['touch a/docs/api/a']],
  ['WebFetch(domain:*.Example.com)', ['curl https://a.example.com'], ['curl https://example.com']],
  ['WebFetch', [{ fetch: 'https://a.example' }], ['curl https://a.example']],
  ['mcp__db', [{ tool: 'mcp__db__query' }], [{ tool: 'mcp__dbt__run' }]],
  ['mcp__db__drop', [{ tool: 'mcp__db__drop' }], [{ tool: 'mcp__db__query' }]],
  ['Agent(Explore)', [{ tool: 'Agent', input: { subagent_type: 'Explore' } }], [{ tool: 'Agent' }]],
])('%s becomes a rule', ([entry, refused, passed]) => {
  const { actionOn, skipped } = claude({ deny: [entry] });
  expect(skipped).toEqual([]);
  expect([...refused, ...passed].map(actionOn)).toEqual([...refused.map(() => 'deny'), ...passed.map(() => undefined)]);
});

test('ask entries ask, exclusions carve, and repeats are one rule', () => {
  const { actionOn, policy, differences } = claude({
    deny: ['Read(*.env)', 'Read(!sample.env)'],
    ask: ['Bash(git push:*)', ' Bash(git push *) ', '', 'Bash(npm publish)'],
  });
  expect(['cat a.env', 'cat sample.env', 'git push'].map(actionOn)).toEqual(['deny', undefined, 'ask']);
  expect(policy.rules.map(({ id }) => id)).toEqual(['no-read-env', 'ask-git-push', 'ask-npm-publish']);
  expect(differences).toMatchObject([{ rule: 'ask-npm-publish', why: expect.stringContaining('more arguments') }]);
});

test("in the user's settings, a single slash starts at their folder", () => {
  const { actionOn } = claude({ deny: ['Edit(/notes/**)'] }, { isUserSettings: true });
  expect(['touch ~/.claude/notes/a', 'touch notes/a'].map(actionOn)).toEqual(['deny', undefined]);
});

test('whatever makes no rule is listed, and its text cannot add to the policy', () => {
  const deny = [
    ...['Bash(* --version)', 'Bash(a && b)', 'Bash(rm -rf ~)', 'Bash(command:rm *)', 'Bash(echo > a)', 'Read(!a)'],
    ...['mcp__db__query(a)', 'Skill(deploy)', 'Stop Task', 'Bash(ls', 'x\nmode: observe'],
  ];
  const { policy, skipped } = claude({ deny, allow: ['Bash(ls *)'], defaultMode: 'plan' });
  expect(policy.rules).toEqual([]);
  expect(skipped.map(({ entry }) => entry)).toEqual([...deny, 'permissions.allow (1)', 'permissions.defaultMode']);
});

const RULES = `# A comment with prefix_rule( in it.
CLOUDS = ["aws", 'gcloud']
prefix_rule(
    pattern = ["git", ["reset", "checkout"], "--hard"],  # two at once
    decision = "forbidden",
    justification = "Use \\"git stash\\" # first",
    match = [["git", "reset", "--hard"], "git reset --hard HEAD"],
    not_match = ["git reset --keep", "git reset HEAD --hard"],
)
prefix_rule(pattern=[CLOUDS], decision="prompt")
prefix_rule(pattern=["ls"])
for name in ["a", "b"]:
    prefix_rule(pattern=["never"], decision="forbidden")
host_executable(name="git", paths=["/usr/bin/git"])
prefix_rule(pattern=["x"], decision="deny")
`;

test.for(['\n', '\r\n', '\r'])("Codex's prefix rules are carried over, with %j at the ends of lines", (end) => {
  const { actionOn, policy, skipped, differences } = imported('default.rules', RULES.replaceAll('\n', end));
  const calls = ['git reset --hard', 'git reset --keep', 'gcloud auth', 'aws s3 ls', 'ls', 'never'];
  expect(calls.map(actionOn)).toEqual(['deny', undefined, 'ask', 'ask', undefined, undefined]);
  expect(policy.rules[0]).toMatchObject({ reason: 'Use "git stash" # first' });
  expect(differences).toMatchObject([{ line: 3, why: expect.stringContaining('git reset HEAD --hard') }]);
  expect(skipped.map(({ line }) => line)).toEqual([11, 12, 14, 15]);
});

test.for([
  ['settings.json', '{"permissions": {"deny": ["a",]}}', 'plain JSON'],
  ['settings.json', '{"permissions": {"deny": "Bash"}}', 'permissions.deny'],
  ['a.rules', '\nprefix_rule(pattern=["a"]', 'a.rules:2: the brackets'],
  ['a.rules', 'prefix_rule(pattern=["a])', 'a.rules:1: a string'],
  ['a.rules', ' \n', 'a.rules is empty'],
  ['config.toml', 'model = "a"', 'is neither'],
])('%s holding %j is an error that names the cause', ([file, text, message]) => {
  expect(() => importPolicy([{ file, text }])).toThrow(message);
});

test('a mistyped example costs no rule, and an id is the same in any Unicode form', () => {
  const { actionOn, differences } = imported('a.rules', 'prefix_rule(pattern=["a"], decision="prompt", match=["b"])');
  expect([actionOn('a'), differences[0].why]).toEqual(['ask', expect.stringContaining('does not match `b`')]);
  const idIn = (form) => claude({ deny: ['Edit(café)'.normalize(form)] }).policy.rules[0].id;
  expect(['NFC', 'NFD'].map(idIn)).toEqual(['no-edit-cafe', 'no-edit-cafe']);
});
