// A search for text that a glob narrows reads the files that the glob selects, in every tool that has one.
import { afterAll, expect, test } from 'vitest';
import { AGENTS } from '../../../relay/agents/index.ts';
import { analyse } from '../../../relay/effects/analyse.ts';
import { createRuleSet } from '../../../relay/rules/rule-set.ts';
import { createJudge, createProject } from '../../support/judge.ts';

const project = createProject();
afterAll(project.remove);
for (const path of ['top.pem', 'certs/site.pem', 'config/prod.yaml']) project.write(path, 'x');

const rulesOn = (read) => [{ id: 'no-read', action: 'deny', reason: 'No.', match: { read } }];

function isRefused(read, agent, tool_name, tool_input) {
  const { read: eventOf, gates } = AGENTS.get(agent);
  const payload = { hook_event_name: gates[0], cwd: project.root, tool_name, tool_input };
  const { call } = eventOf(payload, {});
  const world = project.world();
  return createRuleSet(rulesOn(read)).match({ actor: {}, world, call, steps: analyse(call, world) }).length > 0;
}

const TOOLS = [
  ['claude-code', 'Grep', 'glob'],
  ['copilot', 'grep', 'glob'],
  ['cursor', 'Grep', 'glob'],
  ['vscode', 'grep_search', 'includePattern'],
  ['gemini', 'grep_search', 'include_pattern'],
  ['qwen', 'grep_search', 'glob'],
  ['opencode', 'grep', 'include'],
  ['pi', 'grep', 'glob'],
];

test.for([
  ['*.pem', '*.pem', true],
  ['*.pem', '**/*.{key,pem}', true],
  ['*.pem', 'site.pem', false],
  ['certs/*.pem', '*.pem', true],
  ['certs/*.pem', 'certs/**/*.pem', true],
  ['certs/**', 'site.*', true],
  ['certs/**', 'certs/**', true],
  ['certs/**', '*.ts', false],
  ['certs/**', 'src/**', false],
  ['certs/**', '**/*', false],
  ['**/certs/**', '**/certs/*', true],
  ['config/prod.yaml', '*.yaml', true],
  ['node_modules/**', '*.js', false],
])('under a rule on %s, a search of %s is refused: %s', ([read, glob, refused]) => {
  for (const [agent, tool, field] of TOOLS) {
    expect(isRefused(read, agent, tool, { pattern: 'x', [field]: glob }), agent).toBe(refused);
  }
  expect(createJudge(rulesOn(read), project.world).verdict(`rg x -g '${glob}'`)).toBe(refused ? 'deny' : 'allow');
});

test('a type narrows a search as a glob does, and what is excluded is not read', () => {
  const { verdict } = createJudge(rulesOn('config/**'), project.world);
  expect(['rg x -t yaml', 'grep -r x --include=*.yaml .'].map(verdict)).toEqual(['deny', 'deny']);
  expect(verdict("rg x -t yaml -g '!config/**'")).toBe('allow');
  expect(verdict('grep -r x --include=*.yaml --exclude-dir=config .')).toBe('allow');
  expect(isRefused('config/**', 'claude-code', 'Grep', { pattern: 'x', type: 'yaml' })).toBe(true);
  expect(isRefused('config/**', 'copilot', 'grep', { pattern: 'x', type: 'yaml' })).toBe(true);
  expect(isRefused('config/**', 'claude-code', 'Grep', { pattern: 'x', glob: '*.yaml !config/**' })).toBe(false);
});

test('a glob with ** selects at any depth in what a search lists', () => {
  const rules = [{ id: 'keep', action: 'deny', reason: 'No.', match: { delete: 'certs/site.pem' } }];
  const { verdict } = createJudge(rules, project.world);
  const verdicts = ['certs/**', 'certs/**/*.pem', 'src/**'].map((glob) => verdict(`rg -l x -g '${glob}' | xargs rm`));
  expect(verdicts).toEqual(['deny', 'deny', 'allow']);
});
