import { relative } from 'node:path';
import { afterAll } from 'vitest';
import { analyse } from '../../relay/effects/analyse.ts';
import { createProject } from './judge.ts';

/** A project whose tasks each touch a file, so that the files written show which tasks a command reaches. */
export function useTasks(files) {
  const project = createProject();
  afterAll(project.remove);
  for (const [path, text] of Object.entries(files)) project.write(path, text);
  const local = (path) => relative(project.root, path);
  const steps = (command) =>
    analyse(
      { tool: 'Bash', input: { command }, actions: [{ kind: 'shell', shell: 'bash', command }] },
      project.world(),
    );
  const writes = (step) => step.paths.filter(({ access }) => access === 'write');
  return {
    project,
    steps,
    /** In order, with `?` for what is unknown. */
    touched: (command) =>
      steps(command)
        .flatMap(writes)
        .map(({ path }) => (path[0] === '/' ? local(path) : path).replaceAll('\0', '?'))
        .join(' '),
    /** The files and lines that lead to each write. */
    places: (command) =>
      steps(command)
        .filter((step) => writes(step).length > 0)
        .map(({ via }) => via.map(({ path, line }) => `${local(path)}:${line}`).join(' ')),
  };
}
