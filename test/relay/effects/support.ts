import { afterAll, expect, test } from 'vitest';
import { analyse } from '../../../relay/effects/analyse.ts';
import { createProject } from '../../support/judge.ts';

export const project = createProject();
afterAll(project.remove);

export const home = project.world().home;

export const stepsOfAction = (action, world = project.world()) =>
  analyse({ tool: 'Tool', input: {}, actions: [action] }, world);

/** Commands are only ever analysed here. */
export const stepsOf = (command, world = project.world()) =>
  stepsOfAction({ kind: 'shell', shell: 'bash', command }, world);

export const lastRun = (command) => stepsOf(command).at(-1).run;

/** Relative to the project or the home folder, with `?` for what is unknown. On macOS, /tmp and /etc are in /private. */
export const short = (path) =>
  path
    .replace(`${project.root}/`, '')
    .replace(project.root, '.')
    .replace(home, '~')
    .replace(/^\/private(?=\/)/, '')
    .replaceAll('\0', '?');

function describePath({ access, recursive, kind, path }) {
  return `${access}${recursive ? ' -r' : ''}${kind === 'content' ? '' : ` (${kind})`} ${short(path)}`;
}

export const effectsIn = (steps) =>
  [
    ...new Set(
      steps.flatMap((step) => [...step.paths.map(describePath), ...step.hosts.map((host) => `fetch ${short(host)}`)]),
    ),
  ].join(', ');

/** A test for each row: a command, and its effects as `effectsIn` words them. */
export function testEffects(rows) {
  test.each(rows)('%s', (command, expected) => {
    expect(effectsIn(stepsOf(command))).toBe(expected);
  });
}
