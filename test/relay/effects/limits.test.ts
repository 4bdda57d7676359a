import { describe, expect, test } from 'vitest';
import { LIMITS, LimitError } from '../../../relay/effects/limits.ts';
import { families } from '../../../relay/effects/programs/index.ts';
import { labelledCases, seeded } from '../../support/judge.ts';
import { effectsIn, project, stepsOf } from './support.ts';

const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('');

describe('past a limit', () => {
  test.each([
    ['size', `echo ${'a'.repeat(LIMITS.characters)}`, /characters of shell code/],
    ['substitutions', `${'$('.repeat(5_000)}a${')'.repeat(5_000)}`, /levels of nesting/],
    ['subshells', '( '.repeat(50_000), /levels of nesting/],
    ['wrappers', `${'sudo '.repeat(100)}a`, /levels of nesting/],
    ['code that runs itself', 'x=\'eval "$x"\'; eval "$x"', /levels of nesting/],
    ['commands', 'a;'.repeat(LIMITS.steps + 1), /simple commands/],
    ['calls that double', `${numbered(30, (n) => `f${n}() { f${n + 1}; f${n + 1}; }; `)}f0`, /simple commands/],
    ['variables', numbered(LIMITS.variables + 1, (n) => `v${n}=1;`), /variables/],
    ['braces', `echo ${'{a,b}'.repeat(40)}`, /words/],
    ['a value that doubles', `a=xx; ${'a=$a$a; '.repeat(60)}`, /once its variables are expanded/],
  ])('of %s, a command is refused', (_, command, message) => {
    expect(() => stepsOf(command)).toThrow(expect.objectContaining({ message: expect.stringMatching(message) }));
    expect(() => stepsOf(command)).toThrow(LimitError);
  });
});

describe('large ordinary work is judged', () => {
  test.each([
    ['a long heredoc', `cat <<'E' | sudo tee a\n${'some text\n'.repeat(300_000)}E`, 'write a'],
    ['a long script', `python3 - <<'E'\n${'x = f(1, "a")\n'.repeat(50_000)}open('a', 'w')\nE`, 'write a'],
    ['many appends', 'echo some more text >> a\n'.repeat(5_000), 'write a'],
    ['a long range', 'touch f{1..99999999}', 'write f?'],
    ['nested loops', `${'for a in 1 2 3 4 5 6 7 8 9; do '.repeat(9)}touch a${'; done'.repeat(9)}`, 'write a'],
    [
      'a loop after a long heredoc',
      `a <<E\n${'x\n'.repeat(900_000)}E\nfor f in a b; do cat $f; done`,
      'read a, read b',
    ],
  ])('%s', (_, command, expected) => {
    expect(effectsIn(stepsOf(command))).toBe(expected);
  });

  test('a glob over a huge folder, with the rest of its matches as one unknown', () => {
    const world = project.world();
    const names = Array.from({ length: 200_000 }, (_, index) => `${index}.log`);
    const [{ paths }] = stepsOf('rm dist/*.log', { ...world, disk: { ...world.disk, list: () => names } });
    expect(paths).toHaveLength(257);
    expect(paths.at(-1)).toMatchObject({ path: `${project.root}/dist/\0.log`, recursive: false, someEntries: true });
  });
});

describe('any input', () => {
  const syntax = [
    ...' \n\t\\\'"`$(){}[]<>|&;*?~#=!-/.,:@%\0\x01\x02é',
    ...'$( ${ $(( )) <( >( << <<< <<- && || ;; [[ ]] {} \\; -- .. $@ $1 "$x" x= x+= a[0]= E'.split(' '),
    ...'if then else fi for in do done while case esac function local __proto__ constructor'.split(' '),
  ];
  const wordsIn = (programs) =>
    Object.entries(programs ?? {}).map(([names, row]) => ({
      names: names.split(' '),
      words: [
        ...(row.options?.match(/-[\w-]+/g) ?? []),
        ...wordsIn(row.subcommands).flatMap((sub) => [...sub.names, ...sub.words]),
      ],
    }));
  const rows = families.flatMap(wordsIn);
  const commands = labelledCases('safety.jsonl').map(({ command }) => command);
  const operands = ['a', '.', 'src', '-', '--', "''", '$X', '*', '{}', "';'", 'h:a', '@a', '-name', '-exec', '<(a)'];
  const sizes = Array.from({ length: 24 }, (_, index) => index);

  // A disk that holds only the project, so that a stray path or glob finds nothing of this machine's.
  const real = project.world();
  const kind = (path) => (path.startsWith(project.base) ? real.disk.kind(path) : undefined);
  const list = (path) => (path.startsWith(project.base) ? real.disk.list(path) : []);
  const world = { ...real, disk: { ...real.disk, kind, list } };

  const generators = {
    'of random syntax': ({ pick }) => numbered(pick(sizes), () => pick(syntax) + pick(['', ' '])),
    'of a listed program with random arguments': ({ pick }) => {
      const { names, words } = pick(rows);
      return `a | ${pick(names)} ${numbered(pick(sizes) % 7, () => `${pick(pick([words, operands])) ?? ''} `)} | xargs cat`;
    },
    'of a real command, damaged': ({ pick }) =>
      [...pick(commands)].map((character) => (pick(sizes) === 0 ? pick(syntax) : character)).join(''),
    'of random code for an interpreter': ({ pick }) => {
      const tokens = [...syntax, 'open', 'Path', 'unlink', 'system', 'rmSync', "'a'", 'my', 's/', 'print'];
      const code = numbered(pick(sizes), () => pick(tokens)).replaceAll("'", "'\\''");
      return `${pick(['python -c', 'node -e', 'perl -e', 'ruby -e', 'php -r', 'awk', 'sed'])} '${code}'`;
    },
  };

  function faultOf(command) {
    try {
      const steps = stepsOf(command, world);
      const paths = steps.flatMap((step) => [step.cwd, ...step.paths.flatMap(({ path, real }) => [path, real])]);
      const isSound = (path) =>
        ['/', '\0'].includes(path[0]) && !/\/\/|\/\.\.?(\/|$)/.test(path) && !path.includes('\x01');
      return steps.length === 0 ? 'no step' : paths.find((path) => !isSound(path));
    } catch (error) {
      return error instanceof LimitError ? undefined : error.stack;
    }
  }

  test.each(Object.entries(generators))('%s gives well-formed steps', (_, generate) => {
    const random = seeded(Number(process.env.FUZZ_SEED ?? 1));
    const inputs = Array.from({ length: 5_000 }, () => generate(random));
    const faults = inputs
      .map((command) => ({ command, fault: faultOf(command) }))
      .filter(({ fault }) => fault !== undefined);
    expect(faults.slice(0, 3)).toEqual([]);
  });
});
