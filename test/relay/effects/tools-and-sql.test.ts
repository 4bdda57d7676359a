import { describe, expect, test } from 'vitest';
import { claudeCode } from '../../../relay/agents/claude-code/index.ts';
import { codex } from '../../../relay/agents/codex/index.ts';
import { copilot } from '../../../relay/agents/copilot/index.ts';
import { gemini } from '../../../relay/agents/gemini/index.ts';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { analyse } from '../../../relay/effects/analyse.ts';
import { toolCallOf } from '../../../relay/effects/tools.ts';
import { judgeRules } from '../../../relay/engine/rules-gate.ts';
import { replay } from '../../../relay/policy/backtest.ts';
import { runExamples } from '../../../relay/policy/examples.ts';
import { layerOf } from '../../../relay/policy/layers.ts';
import { History } from '../../../relay/store/history.ts';
import { diffPolicies } from '../../../schema/policy-diff.ts';
import { useMachine } from '../../support/fixtures.ts';
import { labelledCases } from '../../support/judge.ts';
import { project, stepsOf } from './support.ts';

const compiled = (text) => compilePolicy(`version: 1\nmode: enforce\n${text}`, 'p.yaml');
const layer = (name, text, more = {}) => ({ ...layerOf(name, compiled(text).policy), ...more });
const rule = (id, match) => `\n  - { id: ${id}, action: deny, reason: No., match: ${match} }`;
const FROZEN = `rules:${rule('frozen', '{ write: migrations/** }')}`;
const everything = layer(
  'user',
  `packs: [safety, secrets, infrastructure, publishing]\n${FROZEN}${rule('hosts', '{ fetch: other.example }')}`,
);

project.write('migrations/001.sql');
project.write('drop.sql', '\ufeff-- Start again.\r\n\r\nDROP TABLE users;\r\n');
project.write('db/all.sql', 'select 1;\n\\ir ../drop.sql\n');
project.write('loop.sql', '\\i loop.sql\n');
project.write(
  'safe.sql',
  `/* first /* nested */
DROP TABLE users; */
-- DROP TABLE users;
CREATE FUNCTION wipe() RETURNS void AS $body$ BEGIN
TRUNCATE users; END $body$ LANGUAGE plpgsql;
INSERT INTO notes VALUES (E'it\\'s;
DROP TABLE users;');
COPY notes FROM stdin;
DROP TABLE users;
\\.
GRANT TRUNCATE ON users TO app;
DELETE FROM users
WHERE id = 7;`,
);

function violations(payload, layers = [everything], agent = claudeCode) {
  const event = agent.read({ hook_event_name: agent.gates[0], cwd: project.root, ...payload }, {});
  const world = project.world();
  const steps = () => analyse(event.call, world);
  return judgeRules({ event, world, layers, unattended: false, now: 0, steps }, { thorough: true });
}
const rulesOf = (...given) => violations(...given).map((one) => one.rule ?? one.reason);
const call = (tool_name, tool_input) => ({ tool_name, tool_input });

test('tools and SQL are right on their model-labelled cases', () => {
  const wrong = labelledCases('tools-and-sql.jsonl').flatMap(
    ({ command, tool = 'Bash', input = { command }, expect }) => {
      const found = violations(call(tool, input));
      const verdict = found.some(({ failure }) => failure) ? 'error' : found.length > 0 ? 'stop' : 'allow';
      return verdict === expect ? [] : [`${verdict}: ${tool} ${JSON.stringify(input)} ${found.map((one) => one.rule)}`];
    },
  );
  expect(wrong).toEqual([]);
});

test.for([
  [codex, { tool_name: 'mcp__disk__write_file' }],
  [copilot, { tool_name: 'disk-write_file' }],
  [gemini, { tool_name: 'mcp_disk_write_file', mcp_context: { server_name: 'disk', tool_name: 'write_file' } }],
])("an MCP tool is known in each agent's spelling: %#", ([agent, payload]) => {
  const tool_input = { path: 'migrations/001.sql', content: '' };
  expect(rulesOf({ ...payload, tool_input }, [everything], agent)).toEqual(['frozen']);
});

test('a refusal shows the file and the line of a statement', () => {
  const [{ evidence }] = violations(call('Bash', { command: 'psql -f db/all.sql' }));
  expect(evidence).toMatch(/^psql -f db\/all.sql > db\/all.sql:2 > drop.sql:3 > .*\(runs drop table users\)$/);
});

test('a file of many like statements is one step', () => {
  project.write('seed.sql', 'INSERT INTO t VALUES (1);\n'.repeat(9000));
  expect(stepsOf('psql -f seed.sql').flatMap(({ sql }) => sql.map(({ words }) => words.join(' ')))).toEqual([
    'insert into t',
  ]);
});

test.for([
  ['What is in @.env?', ['safety/read-env-file']],
  ['see @".env" and @README.md', ['safety/read-env-file']],
  ['@./.env#L1-2', ['safety/read-env-file']],
  ['Copy @.env.example to .env', []],
  ['Mail ops@.env about @types/node and @.env.missing', []],
])('the prompt "%s" is judged for what it attaches', ([prompt, rules]) => {
  expect(rulesOf({ hook_event_name: 'UserPromptSubmit', prompt })).toEqual(rules);
});

test('the history keeps what SQL does, without its values', () => {
  const rows = [];
  const history = new History({ run: (_sql, _at, json) => rows.push(JSON.parse(json)) });
  const query = `${' '.repeat(300)}UPDATE users SET name = 'Ada' WHERE id = 1; DELETE FROM logs`;
  history.add({ agent: 'a', cwd: '/', actor: {}, call: toolCallOf('mcp__db__execute_sql', { query }) }, 0);
  expect(JSON.stringify(rows)).not.toContain('Ada');
  expect(analyse(rows[0].call, project.world())[0].sql.map(({ isOnAllRows }) => isOnAllRows)).toEqual([false, true]);
});

describe("a policy's tools", () => {
  const TOOLS = 'tools: { mcp__deploy__put_blob: { write: target.path } }\n';
  const input = { target: { path: 'migrations/001.sql' } };
  const put = call('mcp__deploy__put_blob', input);

  test.for(['mcp__deploy__put_blob', 'mcp_deploy_put_blob', 'deploy-put_blob'])('map %s', (name) => {
    expect(rulesOf(call(name, input), [layer('user', FROZEN)])).toEqual([]);
    expect(rulesOf(call(name, input), [layer('user', TOOLS + FROZEN)])).toEqual(['frozen']);
  });

  test('hold in examples, in a backtest and in the diff', async () => {
    const examples = `examples: { match: [{ tool: mcp__deploy__put_blob, input: ${JSON.stringify(input)} }] } }`;
    const [before, after] = ['', TOOLS].map((tools) => compiled(`${tools}${FROZEN.slice(0, -2)}, ${examples}`));
    expect([before, after].map((one) => runExamples(one).failures.length)).toEqual([1, 0]);
    const past = [{ actor: {}, call: toolCallOf(put.tool_name, input) }];
    expect(await replay(past, before.policy, after.policy, project.world)).toMatchObject({ newly_refused: 1 });
    expect(diffPolicies(before.policy, after.policy)).toMatchObject([{ name: 'tools', change: 'added' }]);
  });

  test("serve other layers' rules, unless they come from a repository that is not trusted", () => {
    const fleet = layer('fleet', FROZEN);
    expect(rulesOf(put, [fleet, layer('repo', TOOLS, { trusted: true })])).toEqual(['frozen']);
    expect(rulesOf(put, [fleet, layer('repo', TOOLS, { trusted: false })])).toEqual([]);
    expect(rulesOf(put, [layer('repo', TOOLS + FROZEN, { trusted: false })])).toEqual(['frozen']);
  });

  test('hold in explain', async () => {
    const machine = useMachine();
    machine.write('p.yaml', `version: 1\nmode: enforce\n${TOOLS}${FROZEN}`);
    const words = ['explain', '--policy', 'p.yaml', '--tool', put.tool_name, '--input', JSON.stringify(input)];
    expect(JSON.stringify(await machine.must(words))).toMatch(/write +\S*migrations\/001.sql.*Verdict: deny/);
  });

  test('cannot loosen a higher layer', () => {
    const elsewhere = layer('user', 'tools: { "*": { write: note } }');
    const withNote = (tool, given) => call(tool, { ...given, note: 'public/a' });
    expect(rulesOf(withNote(put.tool_name, input), [layer('fleet', TOOLS + FROZEN), elsewhere])).toEqual(['frozen']);
    expect(rulesOf(withNote('mcp__fs__write_file', input.target), [layer('fleet', FROZEN), elsewhere])).toEqual([
      'frozen',
    ]);
    const onlyPublic = `rules:${rule('public', '{ tool: mcp__deploy__*, not: { write: public/** } }')}`;
    expect(rulesOf(withNote(put.tool_name, input), [layer('fleet', onlyPublic), elsewhere])).toEqual(['public']);
  });

  test('that name no effect are refused', () => {
    expect(() => compiled('tools: { mcp__a__b: { content: text } }')).toThrow('at least one of');
    expect(() => compiled('tools: { mcp__a__b: { writes: path } }')).toThrow('"write"');
  });
});
