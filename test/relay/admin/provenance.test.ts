import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compileForFleet } from '../../../relay/cli/policy-file.ts';
import { canaryPolicy, useMachine } from '../../support/fixtures.ts';

const rule = (id, more = '') => `rules: [{ id: ${id}, action: deny, reason: No., match: { run: ${id} }${more} }]\n`;

/** A committed policy in a folder of a repository, with includes, a link and a script. */
function useRepository() {
  const { project, write, git } = useMachine();
  const file = write('policy/holdgate.yaml', `${canaryPolicy()}include: [teams/*.yaml, linked.yaml]\n`);
  write('policy/teams/a.yaml', rule('a', ', script: [sh, ./check.sh]'));
  write('policy/teams/b.yaml', rule('b'));
  write('policy/teams/check.sh', 'exit 0\n');
  for (const id of ['c', 'd']) write(`shared/${id}.yaml`, rule(id));
  write('.gitignore', '*.local.yaml\n');
  write('.gitattributes', '* text=auto\n');
  function link(target) {
    rmSync(join(project, 'policy/linked.yaml'), { force: true });
    symlinkSync(target, join(project, 'policy/linked.yaml'));
  }
  link('../shared/c.yaml');
  git('add', '.');
  git('commit', '-qm', 'Add a policy');
  const remove = (path) => rmSync(join(project, path), { recursive: true });
  return { write, git, link, remove, source: () => compileForFleet(file, undefined).provenance.git };
}

const CHANGES = {
  nothing: [true, () => {}],
  'another file': [true, ({ write }) => write('policy/README.md', 'Notes')],
  'line ends that git converts': [true, ({ write }) => write('policy/teams/b.yaml', rule('b').replace('\n', '\r\n'))],
  'an included file': [false, ({ write }) => write('policy/teams/b.yaml', rule('e'))],
  'a carried script': [false, ({ write }) => write('policy/teams/check.sh', 'exit 1\n')],
  'a staged file': [false, ({ write, git }) => git('add', write('policy/teams/e.yaml', rule('e')))],
  'an ignored file that is included': [false, ({ write }) => write('policy/teams/e.local.yaml', rule('e'))],
  'a deleted file that a wildcard included': [false, ({ remove }) => remove('policy/teams/b.yaml')],
  'a link': [false, ({ link }) => link('../shared/d.yaml')],
  'a file outside the repository': [false, ({ write, link }) => link(write('../outside.yaml', rule('c')))],
  'a file that git was told to pass over': [
    false,
    ({ write, git }) => git('update-index', '--assume-unchanged', write('shared/c.yaml', rule('e'))),
  ],
};

test.for(Object.entries(CHANGES))('whether a policy is clean after a change to %s', ([, [clean, change]]) => {
  const repository = useRepository();
  change(repository);
  expect(repository.source()).toEqual({ commit: repository.git('rev-parse', 'HEAD').trim(), clean });
});

test('there is no commit outside git, or before the first', () => {
  const { remove, git, source } = useRepository();
  remove('.git');
  expect(source()).toBeUndefined();
  git('init', '-q');
  expect(source()).toBeUndefined();
});
