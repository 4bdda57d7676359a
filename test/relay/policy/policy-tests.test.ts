import { expect, test } from 'vitest';
import { compilePolicy, describeFailure } from '../../../relay/cli/policy-file.ts';
import { runExamples } from '../../../relay/policy/examples.ts';

const POLICY = `version: 1
mode: observe
lists: { approved: [github.com], private: ["customers/**"] }
rules:
  - { id: hosts, action: deny, reason: No., except_teams: sre, match: { fetch: { except: [{ list: approved }] } } }
  - { id: curl, action: warn, reason: No., match: { run: curl } }
  - { id: trial, action: deny, reason: No., mode: observe, match: { run: ls } }
  - { id: leak, action: ask, reason: No., match: { fetch: "*", after: { read: { list: private } } } }
teams:
  web: { rules: [{ id: ftp, action: ask, reason: No., match: { run: ftp } }] }
tests:
`;
const run = (tests) => runExamples(compilePolicy(POLICY + tests, 'p.yaml'));

test('the whole policy is judged for each set of teams', () => {
  const { total, failures } = run(`
  - { deny: [curl https://example.com], warn: curl https://github.com, pass: [ls, ftp] }
  - { team: SRE, warn: [curl https://example.com], pass: [{ fetch: "https://example.com" }] }
  - { team: [web, sre], ask: [ftp, [cat customers/a.csv, curl https://example.com]] }`);
  expect({ total, failures }).toEqual({ total: 8, failures: [] });
});

test('a failing test names its line, its teams and the rules that decided', () => {
  const { failures } = run('  - { pass: [curl https://example.com] }\n  - { team: [sre, web], deny: [ls, {}] }');
  expect(failures.map(describeFailure)).toEqual([
    'p.yaml:12:14: for no team, "curl https://example.com" should pass, but is denied by hosts',
    'p.yaml:13:32: for teams sre, web, "ls" should be denied, but passes',
    expect.stringContaining('p.yaml:13:36: for teams sre, web, {} cannot be judged'),
  ]);
});

test.each([
  ['  - { team: wbe, pass: [ls] }', 'p.yaml:12:13: Unknown team "wbe". Did you mean "web"?'],
  ['  - { team: web }', 'List a call under deny, ask, warn or pass'],
])('%s is refused', (tests, message) => expect(() => run(tests)).toThrow(message));

test('tests and lists leave no trace in what is signed', () => {
  const { policy } = compilePolicy(`${POLICY}  - { pass: [ls] }`, 'p.yaml');
  expect(JSON.stringify(policy)).not.toMatch(/tests|list/);
  expect(policy.rules[0].match).toEqual({ fetch: { except: ['github.com'] } });
});
