import { expect, test } from 'vitest';
import { FILE_LIMITS } from '../../../relay/effects/limits.ts';
import { effectsIn, project, stepsOf } from './support.ts';

test.each([
  ['bytes', '# padding\n'.repeat(FILE_LIMITS.bytes / 5)],
  ['operators', ';'.repeat(210_000)],
  ['steps', 'a\n'.repeat(20_000)],
  ['nesting', '( '.repeat(2_000)],
  ['variables', Array.from({ length: 600 }, (_, index) => `v${index}=1\n`).join('')],
])('padding a script with %s does not hide what its start does', (_, padding) => {
  project.write('padded.sh', `#!/bin/sh\nrm a\n${padding}`);
  for (const command of ['./padded.sh', 'source padded.sh', 'sh < padded.sh']) {
    const steps = stepsOf(`${command}; rm b`);
    expect(effectsIn(steps)).toMatch(/delete a, delete b$/);
    expect(steps[0].opaque).toBe('file');
  }
});

test('a binary is opaque', () => {
  project.write('binary', '\x7fELF\0\nrm a\n');
  expect(stepsOf('./binary')).toMatchObject([{ opaque: 'file' }]);
});

test('the values in a sourced .env reach no step', () => {
  project.write('.env.local', 'export A=hunter2\nB="hunter2\nhunter2"\nrm a\n');
  const steps = stepsOf('source .env.local; sudo tool $A "$B"');
  expect(JSON.stringify(steps)).not.toContain('hunter2');
  expect(steps.find(({ paths }) => paths.length > 0)).toMatchObject({ text: 'rm a', via: [{ line: 4 }] });
});

test('a script whose path is not known is opaque', () => {
  expect(stepsOf('find . -name a.sh -exec sh {} +').at(-1).opaque).toBe('file');
});
