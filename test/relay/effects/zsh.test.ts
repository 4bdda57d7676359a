import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { LimitError } from '../../../relay/effects/limits.ts';
import { labelledCases } from '../../support/judge.ts';
import { seeded } from '../../support/seeded.ts';
import { effectsIn, project, stepsOf } from './support.ts';

const inZsh = (command) => stepsOf(command, { ...project.world(), shell: 'zsh' });

/** zsh runs only code that prints. */
const printedByZsh = (input) =>
  execFileSync('zsh', ['-f'], {
    input,
    cwd: project.root,
    env: { PATH: process.env.PATH, LC_ALL: 'C' },
    encoding: 'utf8',
  }).split('\n');

describe('words expand to what zsh makes of them', () => {
  const VARIABLES = `unsetopt nomatch; a='x y'; b=src/a.ts; e=; g='src/*'; l=(p 'q r' s.md); o=(one); i=2; n=b; set -- m 'n o'`;

  function differences(words) {
    const printed = printedByZsh([VARIABLES, ...words.map((word) => `printf '<%s>' - ${word}; echo`)].join('\n'));
    return words.flatMap((word, index) => {
      const { args } = inZsh(`${VARIABLES}; tool - ${word}`).at(-1).run ?? { args: [] };
      const ours = args.map((text) => `<${text}>`).join('');
      return ours === printed[index] ? [] : [{ word, ours, zsh: printed[index] }];
    });
  }

  test('for globs and flags', () => {
    const words = `src/*.ts(N) none*(N) *(.) *(/) *(D.) .env(N) **/*.ts **/index.* src/**/*.ts(.:t) src/(a|index).ts *.(md|json)
      (src|dist)/* $~g \${~g} $g \${(s:/:)b} \${(j:,:)l} "\${(j:,:)l}" \${(U)a} \${(O)l} \${(P)n} \${l:#p} \${(M)l:#*.md} \${^l}.x
      \${\${b:t}%.ts} \${\${(s:/:)b}[1]} $#l \${#l} $#a $b[1,3] $o[1] \${b:s/a/z/} \${l[-1]:r} "\${(@)l}" "\${(@)l[1,2]}" \${b:h:t}
      \${l%.md} \${e:-$l[1]} $(echo\\ 'src/*') "\${(f)$(printf\\ 'a\\nb')}" \${(@f)"$(printf\\ 'a\\nb')"} $b:a`;
    expect(differences(words.split(/(?<!\\)\s+/).map((word) => word.replaceAll('\\ ', ' ')))).toEqual([]);
  });

  test('for random pieces', () => {
    const pieces =
      `z - , '' "" '$a' \\* {a,b} $a. "$a" $e"" \${g} $l. "$l" \${l} "\${l}" $l[1] \${l[2]} "$l[-1]" \${l[2,3]} "\${l[@]}"
      $l[$i] \${l[i]} \${=a} $b:t \${b:h} \${b:r} "\${b:e}" \${1} \${2} "$@" "$*" \${b%.ts} \${b##*/} \${e:-z}`.split(
        /\s+/,
      );
    const { pick } = seeded(1);
    const words = Array.from({ length: 1000 }, () => `_${pick(pieces)}${pick(pieces)}${pick(['', pick(pieces)])}`);
    // zsh expands braces after arrays, and so gives the same words in another order.
    const comparable = words.filter((word) => !(word.includes('{a,b}') && /[l@=]/.test(word)));
    expect(differences(comparable).slice(0, 8)).toEqual([]);
  });
});

test.each([
  'for f (a b) echo $f; echo c',
  'for f in a b; echo $f',
  'for f (a b) { echo $f; echo x }',
  'for f (a b); do echo $f; done',
  'foreach f (a b)\necho $f\nend',
  'repeat 1 echo a; repeat 1 { echo b }',
  'if [[ a = b ]] { echo a } elif (( 1 )) { echo b } else { echo c }',
  'if [[ a = a ]] echo a; echo b',
  'set -- a b; while (( $# )) { echo $1; shift }',
  '{ echo a } always { echo b }',
  '() { echo $1 } a; function { echo b }',
  'f() echo $1; f a; function g { echo b }; g',
  'case a in (a) echo a ;| (b) echo b ;; *) echo c ;; esac',
  'x=(a b); if [[ $x[1] == a && ( -n $x[2] ) ]]; then echo $x; fi',
  'echo a | read v; echo $v',
  'setopt shwordsplit; v="a b"; for w in $v; echo $w',
  'setopt extended_glob; echo src/^a.ts',
])('%j runs what zsh runs', (script) => {
  const steps = inZsh(script);
  const echoed = steps.flatMap(({ run }) => (run?.program === 'echo' ? run.args.join(' ') : []));
  expect(echoed.slice(script.includes('read') ? 1 : 0)).toEqual(printedByZsh(script).slice(0, -1));
  expect(steps.flatMap(({ opaque }) => opaque ?? [])).toEqual([]);
});

test.each([
  [
    'a >! o; a >>! p; a &>! q; a >&| r; a >>& s; a 2>! t; a >>| u',
    'write o, write p, write q, write r, write s, write t, write u',
  ],
  ['files=(README.md .env); cat $files', 'read README.md, read .env'],
  ['diff =(cat a) b &!', 'read a, read b'],
  ['=cat a', 'read a'],
  ['f=a/b; tee o <<E\n$f:t $(cat $f:h)\nE', 'read a, write o'],
  ["bash -c 'l=(a b); cat $l'; l=(c d); eval 'cat $l'", 'read a, read c, read d'],
  ['rm -r src/**/*', 'delete -r src'],
])('%j has its effects', (command, effects) => {
  expect(effectsIn(inZsh(command))).toBe(effects);
});

test('zsh -c and a shebang choose zsh from bash', () => {
  project.write('tool', '#!/usr/bin/env zsh\nl=(c d)\nfor f ($l) cat $f:t\n');
  const steps = stepsOf("zsh -c 'l=(a b); cat $l'; ./tool");
  expect(effectsIn(steps)).toBe('read a, read b, read c, read d');
  expect(steps.at(-1)).toMatchObject({ text: 'cat $f:t', via: [{ line: 3 }] });
});

test('a command that parses in bash parses in zsh', () => {
  const isBroken = (steps) => steps.some(({ opaque }) => opaque === 'syntax');
  const commands = ['safety.jsonl', 'safety-more.txt', 'delegation.jsonl'].flatMap(labelledCases);
  const broken = commands.filter(({ command }) => command && isBroken(inZsh(command)) && !isBroken(stepsOf(command)));
  expect(broken).toEqual([]);
});

test('random syntax ends in steps or at a limit', () => {
  const pieces = [
    ...' \n\\\'"`$(){}[]<>|&;*~#=!^:',
    ...'$( ${ ${( (( [[ ]] << a for in do done if then else elif fi case esac repeat foreach end always function'.split(
      ' ',
    ),
  ];
  const { pick } = seeded(2);
  const faults = Array.from({ length: 2000 }, () =>
    Array.from({ length: 12 }, () => pick(pieces) + pick(['', ' '])).join(''),
  ).filter((command) => {
    try {
      return inZsh(command).length === 0;
    } catch (error) {
      return !(error instanceof LimitError);
    }
  });
  expect(faults).toEqual([]);
});
