import { describe, expect, test } from 'vitest';
import { createNameMatcher } from '../../../relay/engine/name-matcher.ts';
import { createPathMatcher } from '../../../relay/engine/path-matcher.ts';
import { createRuleSet } from '../../../relay/engine/rule-set.ts';
import { exampleWorld } from '../../../relay/policy/example-world.ts';
import { subjectOfExample } from '../../../relay/policy/examples.ts';
import { seeded } from '../../support/judge.ts';

const world = exampleWorld({});

/** Each piece of glob with the regex that says the same, for a reference that is too simple to be wrong. */
const PIECES = [
  ['a', 'a'],
  ['B', 'B'],
  ['.', '\\.'],
  ['😀', '😀'],
  ['a*', 'a[^/]*'],
  ['*.a', '[^/]*\\.a'],
  ['?', '[^/]'],
  ['[a-c]', '[a-c]'],
  ['[!a]', '[^a/]'],
  ['{a,B.}', '(?:a|B\\.)'],
  ['\\*a', '\\*a'],
];

function generator(seed) {
  const { pick } = seeded(seed);
  const some = (make) => Array.from({ length: pick([1, 1, 2, 3]) }, make);
  const joined = (pairs, between) => [
    pairs.map(([glob]) => glob).join(between),
    pairs.map(([, regex]) => regex).join(''),
  ];
  function nameGlob() {
    const pair = pick([0, 0, 0, 1])
      ? ['*', '[^/]*']
      : joined(
          some(() => pick(PIECES)),
          '',
        );
    return /\*\*|^\.+$/.test(pair[0]) ? nameGlob() : pair;
  }
  function name() {
    const text = some(() => pick(['a', 'a', 'a', 'B', '.', '😀', '*', '\n'])).join('');
    return /^\.+$/.test(text) ? name() : text;
  }
  const segment = () => {
    const [glob, regex] = nameGlob();
    return pick([['**', '(?:/[^/]+)*'], ...Array(2).fill([glob, `/${regex}`])]);
  };
  return { nameGlob, name, pathGlob: () => joined(some(segment), '/'), path: () => `/${some(name).join('/')}` };
}

describe('against a naive reference', () => {
  test('name globs agree', () => {
    const make = generator(1);
    let matched = 0;
    for (let round = 0; round < 10_000; round++) {
      const [[glob, regex], name] = [make.nameGlob(), make.name()];
      const expected = new RegExp(`^${regex}$`, 'u').test(name);
      expect(createNameMatcher([glob])(name), `${glob} on ${name}`).toBe(expected);
      matched += Number(expected);
    }
    expect(matched).toBeGreaterThan(1000);
  });

  test('path globs agree, alone and among indexed rules', () => {
    const make = generator(2);
    const globs = Array.from({ length: 200 }, make.pathGlob).map(([glob, regex]) => ({
      glob,
      regex: new RegExp(`^${regex}$`, 'u'),
      matcher: createPathMatcher([glob]),
    }));
    const rules = createRuleSet(globs.map(({ glob }) => ({ id: glob, match: { read: glob } })));
    let matched = 0;
    for (let round = 0; round < 300; round++) {
      const path = make.path();
      const expected = globs.filter(({ regex }) => regex.test(path)).map(({ glob }) => glob);
      const alone = globs.filter(({ matcher }) => matcher.matches(world.cwd + path, world));
      expect(alone.map(({ glob }) => glob)).toEqual(expected);
      expect(rules.match(subjectOfExample({ read: `.${path}` })).map(({ rule }) => rule.id)).toEqual(expected);
      matched += expected.length;
    }
    expect(matched).toBeGreaterThan(1000);
  });
});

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
