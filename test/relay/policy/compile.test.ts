import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { UserError } from '../../../relay/base/errors.ts';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { PolicyError } from '../../../relay/policy/compile.ts';
import { CompiledPolicy } from '../../../schema/policy.ts';

const HEAD = 'version: 1\nmode: enforce\n';
const withMatch = (match) => `${HEAD}rules:\n  - id: r\n    action: deny\n    reason: No.\n    match: ${match}\n`;
const compile = (text) => compilePolicy(text, 'p.yaml').policy;

function refusalOf(text) {
  try {
    compile(text);
  } catch (error) {
    expect(error).toBeInstanceOf(PolicyError);
    return error;
  }
  throw new Error('it compiled');
}

const FULL = `version: 1
mode: enforce               # required
contact: "#dev-platform"
scope: { repos: ["github.com/example/*"] }
packs: [safety]
rules:
  - id: no-prod-changes
    action: deny
    reason: Production changes go through the deploy pipeline.
    instead: Open a pull request against infra/.
    match:
      run: { program: kubectl, subcommand: [apply, delete], options: { --context: "prod*" } }
    exceptions: { max: 4h, by: approver }
    examples:
      match: ["kubectl --context prod-eu delete pod web"]
      pass: ["kubectl --context prod-eu get pods"]
  - id: миграции
    action: deny
    reason: |
      適用済みのマイグレーションは
      変更しない。
    match: { write: ["migrations/**"] }
teams:
  infra: { rules: [] }
`;

describe('a valid policy', () => {
  test('gets its defaults, loses its examples and survives storage', () => {
    const { policy, examples } = compilePolicy(FULL, 'p.yaml');
    expect(policy).toMatchObject({ on_error: 'deny', executor: 'enforce', contact: '#dev-platform' });
    expect(policy.teams).toEqual({ infra: { rules: [], ops: {} } });
    expect(v.parse(CompiledPolicy, JSON.parse(JSON.stringify(policy)))).toStrictEqual(policy);
    expect(examples.find(({ rule }) => rule.id === 'no-prod-changes').examples).toEqual([
      {
        expect: 'match',
        call: { command: 'kubectl --context prod-eu delete pod web' },
        file: 'p.yaml',
        line: 15,
        column: 15,
      },
      { expect: 'pass', call: { command: 'kubectl --context prod-eu get pods' }, file: 'p.yaml', line: 16, column: 14 },
    ]);
  });

  test.each([
    ['CRLF', FULL.replaceAll('\n', '\r\n')],
    ['CR', FULL.replaceAll('\n', '\r')],
    ['a byte-order mark', `\uFEFF${FULL}`],
    ['document markers', `---\n${FULL}---\n`],
    ['a tab after a colon', FULL.replace('mode: ', 'mode:\t')],
    ['a quoted version', FULL.replace('version: 1', 'version: "1"')],
    ['one pack without brackets', FULL.replace('[safety]', 'safety')],
    ['a pack named twice', FULL.replace('[safety]', '[safety, safety]')],
    ['an empty row', FULL.replace('rules:\n', 'rules:\n  -\n')],
    ['an empty team', FULL.replace('{ rules: [] }', '')],
  ])('is the same with %s', (_, text) => expect(compile(text)).toEqual(compile(FULL)));

  test('may be JSON indented with tabs', () => {
    const json = JSON.stringify({ $schema: 'x', version: 1, mode: 'enforce', packs: ['safety'] }, null, '\t');
    expect(compile(json)).toEqual(compile(`${HEAD}packs: [safety]`));
  });

  test('may leave sections empty', () => {
    expect(compile(`${HEAD}packs:\nrules:\nops:\nteams:\npack_rules:\n`)).toEqual(compile(HEAD));
  });

  test('keeps numbers and booleans as typed where text is meant', () => {
    const match = '{ run: { program: true, operands: [1.10, 007, null], env: { HUSKY: 0 }, options: { -f: true } } }';
    expect(compile(withMatch(match)).rules[0].match.run).toEqual({
      program: 'true',
      operands: ['1.10', '007', 'null'],
      env: { HUSKY: '0' },
      options: { '-f': true },
    });
  });

  test.each(['app/\\[id\\]/**', 'a\\[1\\].txt', 'a\\ b', 'a\\{b\\}', 'a/\\*', 'a[*]', 'a[\\]b', '**/*\\.pem', '\\!a'])(
    'may escape a character in the path %s',
    (glob) => expect(compile(withMatch(`{ write: '${glob}' }`)).rules[0].match.write).toBe(glob),
  );

  test('may share a value through an alias', () => {
    const { match } = compile(withMatch('{ any: [{ read: &keys [a, b] }, { write: *keys }] }')).rules[0];
    expect(match.any).toEqual([{ read: ['a', 'b'] }, { write: ['a', 'b'] }]);
  });
});

describe('a faulty policy', () => {
  test('is a user error with a line for each problem', () => {
    const error = refusalOf('version: 1\nmode: enforced\nrulez: []\n');
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toBe(
      'p.yaml:2:7: Unknown mode "enforced". Did you mean "enforce"?\np.yaml:3:1: Unknown key "rulez". Did you mean "rules"?',
    );
    expect(error.problems[1]).toEqual({
      file: 'p.yaml',
      line: 3,
      column: 1,
      message: 'Unknown key "rulez". Did you mean "rules"?',
    });
  });

  const rule = '{ id: a, action: deny, reason: x, match: { tool: x } }';
  const bomb = Array.from({ length: 12 }, (_, n) => `&m${n + 1} { any: [${Array(9).fill(`*m${n}`)}] }`);

  test.each([
    ['', ':1:1: The policy is empty'],
    ['# only a comment\n', ':1:1: The policy is empty'],
    ['- a\n', 'A policy takes keys with values, but this is a list'],
    ['version: 1\n', '"mode" is missing here. It takes observe or enforce'],
    ['version: 2\nmode: enforce', ':1:10: Unknown version "2"'],
    ['version: 1\nMode: enforce', 'Did you mean "mode"?'],
    [`${HEAD}---\n${HEAD}`, ':3:1: A policy is one YAML document'],
    [`${HEAD}mode: observe`, ':3:1: The key "mode" appears twice'],
    [`${HEAD}packs: [saftey]`, ':3:9: Unknown pack "saftey". Did you mean "safety"?'],
    [`${HEAD}contact: #chan`, 'YAML reads "#chan" as a comment'],
    [`${HEAD}contact: ask in #chan`, 'as a comment'],
    [`${HEAD}rules:\n\t- id: a`, ':4:1: This line is indented with a tab'],
    [`${HEAD}rules:\n\u00a0\u00a0- id: a`, ':4:1: This line has a no-break'],
    ['version:\u00a01\nmode: enforce', ':1:1: This line has a no-break'],
    [`\`\`\`yaml\n${HEAD}\`\`\``, 'Markdown fence'],
    [`${HEAD}contact: caf\uFFFD`, ':3:13: A character here is not UTF-8'],
    [[...HEAD].join('\0'), 'UTF-16'],
    [`${HEAD}rules:\n  - ${rule}\n  - ${rule}`, ':5:11: The id "a" is also used on line 4'],
    [`${HEAD}rules: [${rule}]\nteams:\n  t: { rules: [${rule}] }`, 'also used on line 3'],
    [`${HEAD}rules: [${rule.replace('id: a', 'id: safety/a')}]`, 'An id is up to 64'],
    [`${HEAD}rules: [${rule.replace('deny', 'block')}]`, 'Did you mean "deny"?'],
    [`${HEAD}teams: { t: { mode: observe } }`, 'Unknown key "mode"'],
    [`${HEAD}teams: { __proto__: {} }`, 'cannot be used as a name'],
    [`${HEAD}scope: { repos: [] }`, 'Name a repository'],
    [`${HEAD}#${'x'.repeat(1_000_000)}`, 'longer than the limit of 1,000,000 characters'],
    [withMatch(''), 'needs at least one condition'],
    [withMatch('{ not: {} }'), 'needs at least one condition'],
    [withMatch('{ run: {} }'), 'needs at least one condition'],
    [withMatch('{ write: [] }'), 'An empty list matches nothing'],
    [withMatch('\n      write:'), '"write" has no value'],
    [withMatch('{ any: [{ run: { programm: git } }] }'), ':7:29: Unknown key "programm". Did you mean "program"?'],
    [withMatch('{ read: *.env }'), ':7:20: YAML gives a leading "*" a meaning'],
    [withMatch('\n      read:\n        - **/*.pem'), 'leading "*"'],
    [withMatch('{ read: [a, !b] }'), 'leading "!"'],
    [withMatch('\n      read:\n        - a\n        - !docs/**'), 'leading "!"'],
    [withMatch('{ read: “a” }'), 'curly quotes'],
    [withMatch('{ read: "!a" }'), 'only exclusions'],
    [withMatch('{ read: "a[" }'), 'never closed'],
    [withMatch('{ read: "{a,b" }'), 'never closed'],
    [withMatch('{ read: "**.pem" }'), 'must stand alone'],
    [withMatch('{ read: ../x }'), '".." is not allowed'],
    [withMatch('{ read: $HOME/x }'), 'not from $HOME'],
    [withMatch('{ read: src\\main }'), 'separated by "/"'],
    [withMatch(`{ read: "${'{a,b}'.repeat(40)}" }`), 'more than 256 alternatives'],
    [withMatch('{ fetch: "https://example.com" }'), 'only a host'],
    [withMatch('{ run: git push --force }'), 'options go under "options"'],
    [withMatch('{ run: { program: git push } }'), 'under "subcommand"'],
    [withMatch('{ run: /bin/rm }'), 'Leave its folder out'],
    [withMatch('{ run: { options: [force] } }'), 'with its dashes'],
    [withMatch('{ run: { options: { force: true } } }'), 'with its dashes'],
    [withMatch('{ prompt: "(a" }'), 'Bad regex "(a"'],
    [withMatch('{ prompt: "a(?!b)" }'), 'without look-around'],
    [withMatch('{ prompt: "\\d+" }'), 'single quotes'],
    [
      withMatch('{ prompt: "\\bdrop\\b" }'),
      ":7:22: In double quotes, YAML reads \\b as a backspace. Put text with backslashes in 'single",
    ],
    [withMatch('{ content: "\\P{L}" }'), 'YAML reads \\P as a control character'],
    [`${HEAD}privacy: { redact: ["\\bACME"] }`, 'as a backspace'],
    [withMatch('{ write: "src\\new\\test" }'), 'YAML reads \\n as a control character. Separate folders with "/"'],
    ...[
      'migrations\\*.sql',
      'src\\gen\\**',
      'src\\**',
      '**/db\\*',
      'a\\.env',
      'a\\\\b',
      'a\\{b,c}',
      '~\\.ssh',
      '!a\\_b',
    ].map((glob) => [withMatch(`{ write: [x, '${glob}'] }`), 'Folders are separated by "/"']),
    [`${HEAD}rules: x`, '"rules" takes a list, but this is "x"'],
    [`${HEAD}rules: { id: x }`, '"rules" takes a list, but'],
    [`${HEAD}rules: [x]`, 'Each item of "rules" takes keys with values'],
    [withMatch('{ any: x }'), '"any" takes a list'],
    [withMatch('{ prompt: a, run: git }'), 'a prompt and a tool call at once'],
    [withMatch('&m { not: *m }'), 'nested more than 40 deep'],
    [
      withMatch(`{ any: [&m0 { tool: x }, ${bomb}] }`),
      'With its aliases and lists written out, the policy is too large',
    ],
    [withMatch('['.repeat(20_000)), 'p.yaml:'],
  ])('%#: is refused with its cause', (text, cause) => expect(refusalOf(text).message).toContain(cause));
});
