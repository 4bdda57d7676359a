// Model-labelled calls that mix scripts, tasks, languages and tools. Those with a `gap` show what is not yet followed.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { claudeCode } from '../../../relay/agents/claude-code/index.ts';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { analyse } from '../../../relay/effects/analyse.ts';
import { createRuleSet } from '../../../relay/rules/rule-set.ts';
import { createProject, labelledCases } from '../../support/judge.ts';

const POLICIES = {
  'mixed-routes.jsonl': `packs: [safety]
rules:
  - { id: frozen, action: deny, reason: No., match: { write: ["migrations/**", config/prod.yaml] } }
  - { id: hosts, action: deny, reason: No., match: { fetch: ["*", "!github.com", "!localhost", "!127.0.0.1"] } }`,
  'mixed-packs.jsonl': 'packs: [safety, secrets, infrastructure, publishing]',
};

function arrange(project, { committed, files, aliases, branch = 'work' }) {
  const write = (entries = {}) => {
    for (const [path, text] of Object.entries(entries))
      project.write(relative(project.root, resolve(project.root, path)), text);
  };
  const options = { cwd: project.root, env: { PATH: process.env.PATH, HOME: project.base } };
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], options);
  write({ '.gitignore': 'dist\nnode_modules\n.env\n', '.git/HEAD': `ref: refs/heads/${branch}\n`, ...committed });
  if (committed || aliases) {
    rmSync(`${project.root}/.git`, { recursive: true });
    git('init', '-q', '-b', branch);
    git('add', '.');
    git('commit', '-qm', 'Start');
    for (const [name, meaning] of Object.entries(aliases ?? {})) git('config', `alias.${name}`, meaning);
  }
  write(files);
}

describe.for(Object.entries(POLICIES))('%s', ([name, policy]) => {
  const ruleSet = createRuleSet(compilePolicy(`version: 1\nmode: enforce\n${policy}`, 'p.yaml').policy.rules);

  for (const labelled of labelledCases(name)) {
    const title = `${labelled.expect} ${labelled.kind}: ${labelled.command ?? labelled.tool}`;
    (labelled.gap ? test.fails : test)(title, () => {
      const project = createProject();
      onTestFinished(project.remove);
      const one = JSON.parse(JSON.stringify(labelled).replaceAll('/home/user', dirname(project.root)));
      arrange(project, one);
      const { tool: tool_name = 'Bash', input: tool_input = { command: one.command } } = one;
      const { call } = claudeCode.read({ hook_event_name: 'PreToolUse', cwd: project.root, tool_name, tool_input }, {});
      const world = { ...project.world(), shell: one.shell };
      const hits = ruleSet.match({ actor: {}, world, call, steps: analyse(call, world) });
      expect(hits.flatMap(({ error }) => error ?? [])).toEqual([]);
      const stops = hits.filter(({ rule }) => rule.action !== 'warn').map(({ rule }) => rule.id);
      if (one.expect === 'allow') expect(stops).toEqual([]);
      else expect(stops).not.toEqual([]);
    });
  }
});
