import { expect, test } from 'vitest';
import { exampleWorld } from '../../../relay/rules/example-world.ts';
import { createNameMatcher } from '../../../relay/rules/name-matcher.ts';
import { createPathMatcher } from '../../../relay/rules/path-matcher.ts';

const world = exampleWorld({});

test.each([
  [['github.com/example/*'], 'GitHub.com/Example/group/app', true],
  [['github.com/example/*', '!*/secret'], 'github.com/example/secret', false],
  [['!github.com/*'], 'gitlab.com/a/b', true],
  [['*'], undefined, false],
  [['unknown'], undefined, true],
  [[], 'a', false],
])('the names %j on %s give %s', (globs, name, expected) => {
  expect(createNameMatcher(globs, { ignoreCase: true })(name)).toBe(expected);
});

test.each([
  [['*.md'], '/home/user/project/docs/a.md', false],
  [['./docs/'], '/home/user/project/docs/a/b.md', true],
  [['**'], '/home/user/project2/a', false],
  [['~/*'], '/home/user/.profile', true],
  [['!a', '*'], '/home/user/project/a', false],
  [['app/\\[id\\].tsx'], '/home/user/project/app/[id].tsx', true],
  [[], '/home/user/project/a', false],
])('the paths %j on %s give %s', (globs, path, expected) => {
  expect(createPathMatcher(globs).matches(path, world)).toBe(expected);
});
