import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { claudeCode } from '../../relay/agents/claude-code/index.ts';
import { analyse } from '../../relay/effects/analyse.ts';
import { createWorld } from '../../relay/host/world.ts';
import { createRuleSet } from '../../relay/rules/rule-set.ts';
import { scratchFolder } from './machine.ts';

const FILES = [
  'package.json',
  'README.md',
  '.gitignore',
  '.env',
  '.env.example',
  '.claude/settings.json',
  '.git/refs/heads/main',
  '.git/objects/pack/pack',
  '.git/objects/pack/pack-1.idx',
  '.git/objects/pack/pack-1.pack',
  'src/index.ts',
  'src/a.ts',
  'dist/index.js',
  'node_modules/some-pkg/index.js',
];

/** A project in a home folder on the real disk. It is kept out of the temp dir, which rules treat as disposable. */
export function createProject() {
  const base = scratchFolder();
  const home = join(base, 'user');
  const root = join(home, 'project');
  const write = (path, content = '') => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  };
  // Not empty, since `find -empty` is judged by what it would select.
  for (const path of FILES) write(path, '\n');
  write('.git/HEAD', 'ref: refs/heads/work\n');
  const where = { cwd: root, projectDir: root, home, holdgateHome: `${home}/.holdgate`, agentHome: `${home}/.claude` };
  return {
    base,
    root,
    write,
    // The cases are labelled for a disk that tells letter case apart, which that of macOS does not.
    world: () =>
      Object.assign(createWorld({ ...where, shellVariables: claudeCode.variables.inShell }), {
        caseInsensitive: false,
      }),
    remove: () => rmSync(base, { recursive: true }),
  };
}

/** Judges shell commands in-process. Nothing is run. */
export function createJudge(rules, makeWorld) {
  const ruleSet = createRuleSet(rules);
  function hits(command) {
    const world = makeWorld();
    const call = { tool: 'Bash', input: { command }, actions: [{ kind: 'shell', shell: 'bash', command }] };
    return ruleSet.match({ actor: {}, world, call, steps: analyse(call, world) });
  }
  function verdict(command) {
    const actions = hits(command).map(({ rule, error }) => (error ? 'error' : rule.action));
    return ['error', 'deny', 'ask', 'warn'].find((action) => actions.includes(action)) ?? 'allow';
  }
  return { hits, verdict };
}

/** Model-labelled commands from test/fixtures/cases, as `{command, expect, kind}`. */
export function labelledCases(name) {
  const text = readFileSync(join(import.meta.dirname, '../fixtures/cases', name), 'utf8').trim();
  if (name.endsWith('.jsonl')) return text.split('\n').map((line) => JSON.parse(line));
  return text
    .split('\n\n== ')
    .slice(1)
    .flatMap((section) => {
      const [heading, ...lines] = section.split('\n');
      const [expect, kind] = heading.split(' ');
      return lines.map((line) => ({ command: line.replaceAll('⏎', '\n'), expect, kind }));
    });
}
