import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { runExamples } from '../../../relay/policy/examples.ts';

const run = (rules) => runExamples(compilePolicy(`version: 1\nmode: observe\n${rules}`, 'p.yaml'));
const rule = (id, match, examples = '{}') =>
  `{ id: ${id}, action: deny, reason: No., match: ${match}, examples: ${examples} }`;

test('failures give the rule, the line and what happened', () => {
  const results = run(`rules:
  - id: frozen
    action: deny
    reason: No.
    match: { write: migrations/** }
    examples:
      match:
        - touch migrations/1.sql
        - cat migrations/1.sql
      pass:
        - { write: migrations/2.sql }
`);
  expect(results.total).toBe(3);
  expect(results.failures).toEqual([
    {
      rule: 'frozen',
      file: 'p.yaml',
      line: 11,
      column: 11,
      message: 'frozen: "cat migrations/1.sql" should match, but passes',
    },
    {
      rule: 'frozen',
      file: 'p.yaml',
      line: 13,
      column: 11,
      message: expect.stringContaining('should pass, but matches: Write'),
    },
  ]);
});

test("rules without examples are listed, a team's included", () => {
  const results = run(`rules: [${rule('a', '{ tool: T }')}]\nteams: { t: { rules: [${rule('b', '{ tool: T }')}] } }`);
  expect(results).toEqual({ total: 0, failures: [], untested: ['a', 'b'] });
});

test('an example that is neither a call nor a prompt fails, even under pass', () => {
  const { failures } = run(
    `rules: [${rule('a', '{ tool: T }', '{ pass: [{ actor: lead }, { prompt: a, command: b }] }')}]`,
  );
  expect(failures.map(({ message }) => message)).toEqual(
    Array(2).fill(expect.stringContaining('either a prompt or a call')),
  );
});

test("a built-in tool's input has its effects", () => {
  const examples =
    '{ match: [{ tool: Edit, input: { file_path: a.ts, new_string: TODO } }, { tool: Edit, write: a.ts, content: TODO }] }';
  expect(run(`rules: [${rule('a', '{ tool: Edit, write: a.ts, content: TODO }', examples)}]`).failures).toEqual([]);
});

test('examples see only the files that they name, and never the real disk', () => {
  const examples = '{ match: [{ command: cat /etc/p*, files: [/etc/passwd] }], pass: [cat /etc/p*] }';
  expect(run(`rules: [${rule('a', '{ read: /etc/passwd }', examples)}]`)).toMatchObject({ total: 2, failures: [] });
});

test('the policies in the docs compile, and their examples hold', () => {
  const docs = ['policy', 'packs', 'ops'].map((page) => readFileSync(`docs/${page}.md`, 'utf8')).join('');
  const policies = [...docs.matchAll(/```yaml\n(?!- )(.*?)```/gs)].map(([, text]) => compilePolicy(text, 'docs'));
  expect(policies.length).toBeGreaterThan(2);
  expect(policies.flatMap((compiled) => runExamples(compiled).failures)).toEqual([]);
});
