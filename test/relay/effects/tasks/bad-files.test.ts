import { expect, test } from 'vitest';
import { useTasks } from '../../../support/tasks.ts';

const { project, steps, touched } = useTasks({});
const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('\n');
const RUNNERS = {
  'package.json': 'npm test; turbo test; run-s "**"',
  Makefile: 'make',
  justfile: 'just',
  'Taskfile.yml': 'task',
  'mise.toml': 'mise run',
  'deno.json': 'deno task test',
  '.git/config': 'git x',
};

test.for(Object.entries(RUNNERS))('whatever %s holds, the rest of the call is judged', ([path, command]) => {
  for (const piece of ['null', '[', '{', '{{', '"', "'", '$(', '\\', ' ', 'a: ', '\n', '(', '- ', 'a']) {
    for (const text of [piece, piece.repeat(2000), `a:\n\t${piece.repeat(2000)}`]) {
      project.write(path, text);
      expect(touched(`${command}; touch next`)).toMatch(/next$/);
    }
  }
  project.write(path, '');
});

test.for([
  ['justfile', 'just', `v0 := "x"\n${lines(40, (n) => `v${n + 1} := v${n} + v${n}`)}\na:\n  true\n`],
  ['justfile', 'just', 'a x="": (a x + "1") (a x + "2")\n  true\n'],
  ['justfile', 'just', `${lines(9000, (n) => `v${n} := v${n + 1}`)}\na:\n  true\n`],
  ['Taskfile.yml', 'task', 'tasks:\n  default:\n    deps: [{ task: default, vars: { A: "{{.A}}x" } }]\n'],
  ['Taskfile.yml', 'task', 'includes:\n  a: { taskfile: Taskfile.yml, dir: a, flatten: true }\ntasks: [\n'],
  ['mise.toml', 'mise run a', '[tasks'],
  ['package.json', 'npm test', '['.repeat(50_000)],
  ['Taskfile.yml', 'task', '{'.repeat(200) + '}'.repeat(200)],
  ['Makefile', 'make', 'f = $(call f)\na:\n\t$(call f)\n'],
  ['Makefile', 'make', lines(5000, (n) => `t${n}: t${n + 1}`)],
  ['package.json', 'npm test', '{"scripts": {"test": "npm test -- x"}}'],
])('a %s that cannot be followed to its end is opaque (%#)', ([path, command, text]) => {
  project.write(path, text);
  expect(steps(command).map((step) => step.opaque)).toContain('file');
});
