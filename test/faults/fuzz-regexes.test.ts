import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createRegex } from '../../relay/base/regex.ts';
import { screenOf } from '../../relay/base/regex-screen.ts';
import { packSources } from '../../relay/policy/pack-sources.ts';
import { seeded } from '../support/seeded.ts';
import { IS_LONG, SEED } from './chaos.ts';

const PIECES =
  String.raw`a a b b k S 1 - _ é 😀 . ^ $ ( ( (?: ) ) ) | | * + ? *? {2} {1,} {0,2} {2}? {17} {01} {,2} { } ]
  \b \B \A \z \d \w \s \S \W \. \- \( \) \| \[ \\ \n \x61 \x{62} \pL \p{Lu} \141 \Qa|\E (?i) (?-i) (?i:a) (?P<n>
  [ab] [a-b] [^a] [\w-] [a-b-] [\w-a] [\s.] [^\s] []a] [^]a] [|)] [(] [\]|] [[:alpha:]] [A-z] [1-a] (a|b) (k|ab|1)`.split(
    /\s+/,
  );
const LETTERS = [...'aaaabbbABkKKsSſ1-_.()|[]{},\\é😀 \n\v', 'aa', 'a'.repeat(17)];

test('a text that a pattern matches always passes its screen', () => {
  const { pick } = seeded(SEED);
  const some = (parts) => Array.from({ length: pick([1, 2, 3, 4, 5, 6, 8]) }, () => pick(parts)).join('');
  const seen = { matched: 0, screenedOut: 0 };
  for (let n = 0; n < (IS_LONG ? 500_000 : 10_000); n++) {
    const pattern =
      pick(['', '', '(?i)', '(?ms)']) + pick([some(PIECES), `${pick(PIECES)}(${some(PIECES)})${some(PIECES)}`]);
    let reference: RE2JS;
    try {
      reference = RE2JS.compile(pattern);
    } catch {
      continue;
    }
    const screen = screenOf(pattern);
    for (const text of Array.from({ length: screen ? 40 : 0 }, () => some(LETTERS))) {
      const [passes, matches] = [screen.test(text), reference.test(text)];
      if (matches && !passes) expect.fail(`${screen} keeps ${JSON.stringify(text)} from ${pattern}`);
      seen.matched += Number(matches);
      seen.screenedOut += Number(!passes);
    }
  }
  expect(Math.min(seen.matched, seen.screenedOut)).toBeGreaterThan(5000);
}, 600_000);

test('so it does for every pattern of up to four of the commonest pieces, on every short text', () => {
  const sequences = (parts, most) =>
    most === 0 ? [''] : ['', ...sequences(parts, most - 1).flatMap((head) => parts.map((part) => head + part))];
  const texts = sequences(['a', 'b', ' '], 4);
  let compared = 0;
  for (const pattern of sequences(String.raw`a b . ( ) | * + ? {2} \b [ab] (a|b)`.split(' '), IS_LONG ? 5 : 4)) {
    let reference: RE2JS;
    try {
      reference = RE2JS.compile(pattern);
    } catch {
      continue;
    }
    const screen = screenOf(pattern);
    const lost = texts.find((text) => screen && !screen.test(text) && reference.test(text));
    if (lost !== undefined) expect.fail(`${screen} keeps ${JSON.stringify(lost)} from ${pattern}`);
    compared++;
  }
  expect(compared).toBeGreaterThan(8000);
});

test('without regard to case, a screen passes every character that RE2 takes for the same', () => {
  const cased = Array.from({ length: 0x3000 }, (_, code) => String.fromCharCode(code)).join('');
  for (const atom of [...'abcdefghijklmnopqrstuvwxyz', '[a-z]', '\\w', '\\s', '\\d']) {
    const matcher = RE2JS.compile(`(?i)${atom}`).matcher(cased);
    const screen = screenOf(`(?i)${atom}`);
    while (matcher.find()) expect(matcher.group()).toMatch(screen);
  }
});

test.for([
  ['\\b(AKIA|ASIA)[A-Z]{3}(a|b)', 'ASIAXYZa', 'AKIA or ASIA'],
  ['gh[po]_\\w{36}', `ghp_${'a'.repeat(16)}`, 'ghp_ and others'],
  ['(?i)drop\\s+table', 'DROP it', 'dropdown'],
])('the screen of %s passes %s, and not %s', ([pattern, passed, stopped]) => {
  expect([passed, stopped].map((text) => screenOf(pattern).test(text))).toEqual([true, false]);
});

test.for(['(a|a)'.repeat(300), `${'('.repeat(100)}a${'|a)a'.repeat(100)}`, '(a+)+', '(a|aa){500}', 'a*'.repeat(100)])(
  'a pattern that makes V8 backtrack for ever is answered: %#',
  (start) => {
    expect(createRegex(`${start}b`).test('a'.repeat(5000))).toBe(false);
  },
);

test.for([`(${'x{16}\\d|'.repeat(30)}y)`, `${'x'.repeat(1000)}\\d`])(
  'a pattern that V8 would try at length at every place goes straight to RE2: %#',
  (pattern) => expect(screenOf(pattern)).toBeUndefined(),
);

test.for([`(${'|'.repeat(100)})`, `((${'x|'.repeat(30)})x|y)`])(
  'what follows a wide choice is left out of the screen, so V8 does not try it once for each: %#',
  (choice) => expect(screenOf(`${choice}x{16}\\d`)).toEqual(screenOf(choice)),
);

test('every pattern that searches files for secrets has a screen', () => {
  const patterns = parse(packSources.secrets).rules[0].match.content;
  expect(patterns.length).toBeGreaterThan(3);
  expect(patterns.filter((pattern) => !screenOf(pattern))).toEqual([]);
});
