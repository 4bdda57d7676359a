import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { LimitError } from '../../relay/effects/limits.ts';
import { families } from '../../relay/effects/programs/index.ts';
import { project, stepsOf } from '../relay/effects/support.ts';
import { labelledCases } from '../support/judge.ts';
import { seeded } from '../support/seeded.ts';
import { needsNewBash } from '../support/system.ts';
import { IS_LONG, SEED } from './chaos.ts';
import { numbered } from './heavy-inputs.ts';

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
    const random = seeded(SEED);
    const inputs = Array.from({ length: IS_LONG ? 150_000 : 4_000 }, () => generate(random));
    const faults = inputs
      .map((command) => ({ command, fault: faultOf(command) }))
      .filter(({ fault }) => fault !== undefined);
    expect(faults.slice(0, 3)).toEqual([]);
  });
});

test('words expand to what bash makes of them', (context) => {
  needsNewBash(context);
  // Bash only prints these: no piece runs a command or redirects.
  const VARIABLES = `a='x y'; b=src/a.ts; e=; g='src/*'; l=(p 'q r'); set -- m 'n o'`;
  const PIECES =
    String.raw`a src / . - = , : 'a b' '' "" "a" '$a' '*' \* \$a \\ \' "\"" "\a" $'\x41\t' ${'{a,b} {,c} {1..3} {a,{b,c}d} {a} * ? [a-i] [!a] .ts'}`
      .match(/'[^']*'(?= )|\S+/g)
      .concat('$a. "$a" $e"" ${e} "$b" ${g} "$g" ${1} ${2} "$@" "$*" $@'.split(' '))
      .concat('${b%.ts} ${b##*/} ${b#*.} ${b/a/z} ${e:-z} ${a:+z} "${l[@]}" ${l[1]} "${l[*]}"'.split(' '));
  const { pick } = seeded(SEED);
  const words = Array.from(
    { length: IS_LONG ? 50_000 : 2_000 },
    () => `./${numbered(pick([1, 2, 2, 3]), () => pick(PIECES))}`,
  )
    // These would leave the project, whose files alone stay as they are.
    .filter((word) => !/\.[^a-z]*\.|[@ae2[].*\//.test(word.slice(2).replace(/\$\{[^}]*\}|\.\.3/g, 'e')));
  const input = [VARIABLES, ...words.map((word) => `printf '<%s>' ${word}; echo`)].join('\n');
  const printed = execFileSync('bash', ['--norc'], {
    input,
    cwd: project.root,
    env: { PATH: process.env.PATH, LC_ALL: 'C' },
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  }).split('\n');
  const differences = words.flatMap((word, index) => {
    const ours = stepsOf(`${VARIABLES}; tool ${word}`)
      .at(-1)
      .run.args.map((text) => `<${text}>`)
      .join('');
    return ours === printed[index] ? [] : [{ word, ours, bash: printed[index] }];
  });
  expect(words.length).toBeGreaterThan(1_500);
  expect(differences.slice(0, 12)).toEqual([]);
});
