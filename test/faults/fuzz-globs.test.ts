import { describe, expect, test } from 'vitest';
import { GlobError } from '../../relay/base/glob.ts';
import { compilePattern } from '../../relay/effects/shell/pattern.ts';
import { subjectOfExample } from '../../relay/policy/examples.ts';
import { exampleWorld } from '../../relay/rules/example-world.ts';
import { createNameMatcher } from '../../relay/rules/name-matcher.ts';
import { createPathMatcher } from '../../relay/rules/path-matcher.ts';
import { createRuleSet } from '../../relay/rules/rule-set.ts';
import { seeded } from '../support/seeded.ts';
import { IS_LONG, SEED } from './chaos.ts';
import { numbered } from './heavy-inputs.ts';

const world = exampleWorld({});

const SCALE = IS_LONG ? 50 : 1;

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
    const make = generator(SEED);
    let matched = 0;
    for (let round = 0; round < 10_000 * SCALE; round++) {
      const [[glob, regex], name] = [make.nameGlob(), make.name()];
      const expected = new RegExp(`^${regex}$`, 'u').test(name);
      expect(createNameMatcher([glob])(name), `${glob} on ${name}`).toBe(expected);
      matched += Number(expected);
    }
    expect(matched).toBeGreaterThan(1000);
  });

  test("the shell's patterns agree", () => {
    const make = generator(SEED + 2);
    for (let round = 0; round < 10_000 * SCALE; round++) {
      const [[glob, regex], name] = [make.nameGlob(), make.name()];
      // The shell has dealt with braces by then.
      if (glob.includes('{')) continue;
      expect(compilePattern(glob)(name), `${glob} on ${name}`).toBe(new RegExp(`^${regex}$`, 'u').test(name));
    }
  });

  test('path globs agree, alone and among indexed rules', () => {
    const make = generator(SEED + 1);
    const globs = Array.from({ length: 200 }, make.pathGlob).map(([glob, regex]) => ({
      glob,
      regex: new RegExp(`^${regex}$`, 'u'),
      matcher: createPathMatcher([glob]),
    }));
    const rules = createRuleSet(globs.map(({ glob }) => ({ id: glob, match: { read: glob } })));
    let matched = 0;
    for (let round = 0; round < 300 * SCALE; round++) {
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

test('any text is a glob, or is refused with its cause', () => {
  const { pick } = seeded(SEED);
  const signs = [...'*?[]{},!^-\\/.~$aé\0😀', '**', '..', '$TMPDIR', 'unknown'];
  const outcomes = new Set();
  for (let round = 0; round < 5_000 * SCALE; round++) {
    const [glob, text] = [0, 1].map(() => numbered(pick([1, 3, 6, 12]), () => pick(signs)));
    try {
      outcomes.add(createNameMatcher([glob])(text));
      outcomes.add(createPathMatcher([glob]).matches(`${world.cwd}/${text}`, world));
    } catch (error) {
      outcomes.add(error instanceof GlobError ? 'refused' : `${glob}: ${error}`);
    }
  }
  expect(outcomes).toEqual(new Set([true, false, 'refused']));
});
