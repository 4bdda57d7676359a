import { describe, expect, test } from 'vitest';
import { LIMITS, LimitError } from '../../../relay/effects/limits.ts';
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
    ['paths', `cat ${'a '.repeat(LIMITS.paths + 1)}`, /paths and hosts/],
    ['heredocs', `cat ${'<<E '.repeat(LIMITS.heredocs + 1)}`, /heredocs/],
    ['heredocs after data', `cat <<'A'\n${'a << b\n'.repeat(6_000)}A\ncat ${'<<E '.repeat(5_000)}`, /heredocs/],
    ['heredocs that only look like data', `a[1<<A]=1\ncat ${'<<E '.repeat(5_001)}\nA`, /heredocs/],
    ['heredocs in quoted code', `sh -c 'cat ${'<<E '.repeat(5_001)}'`, /heredocs/],
    ['operators', `echo ${'{'.repeat(LIMITS.operators + 1)}`, /of the characters/],
    ['variables', numbered(LIMITS.variables + 1, (n) => `v${n}=1;`), /variables/],
    ['braces', `echo ${'{a,b}'.repeat(40)}`, /words/],
    ['a value that doubles', `a=xx; ${'a=$a$a; '.repeat(60)}`, /once its variables and paths are expanded/],
  ])('of %s, a command is refused', (_, command, message) => {
    expect(() => stepsOf(command)).toThrow(expect.objectContaining({ message: expect.stringMatching(message) }));
    expect(() => stepsOf(command)).toThrow(LimitError);
  });
});

describe.each([
  ['C++', 'if (a) { std::cout << "it\\x27s " << a << b << std::endl; }\n'.repeat(6_000)],
  ['a Markdown table', '| a | b | c | d | e | f | g | h | i | j |\n'.repeat(20_000)],
])('%s is data, and not syntax,', (_, text) => {
  test.each([
    ['in a quoted heredoc', `cat > a <<'E'\n${text}E`],
    ['in a heredoc with substitutions', `cat > a <<E\n$(date | sort) \${USER} \`date; id\`\n${text}E`],
    ['in an indented heredoc', `# It's long.\nif b; then (cat <<-"THE END" | tee a\n${text}\tTHE END\n); fi`],
    ['in two heredocs', `: $((1<<2)); cat > a <<\\E\n${text.slice(0, 99_999)}\nE\ncat >> a <<'E'\n${text}E`],
    ['in a substituted heredoc', `echo "$(cat <<'E'\n${text}E\n)" > a`],
    ['in single quotes', `printf %s '${text}' > a`],
    ['in double quotes', `echo "${text.replaceAll('"', '\\"')}" > a`],
  ])('%s', (_, command) => {
    expect(effectsIn(stepsOf(`${command}\nrm b`))).toBe('write a, delete b');
  });
});

describe('large ordinary work is judged', () => {
  test.each([
    ['a long heredoc', `cat <<'E' | sudo tee a\n${'some text\n'.repeat(110_000)}E`, 'write a'],
    ['a long script', `python3 - <<'E'\n${'x = f(1, "a")\n'.repeat(50_000)}open('a', 'w')\nE`, 'write a'],
    ['many appends', 'echo some more text >> a\n'.repeat(5_000), 'write a'],
    ['a loop over many paths', `for a in ${'a '.repeat(1_000)}; do cat ${'b '.repeat(100)}; done`, 'read b'],
    ['a path that is long only as spelt', `touch ${'a/../'.repeat(2_000)}b`, 'write b'],
    ['a long range', 'touch f{1..99999999}', 'write f?'],
    ['nested loops', `${'for a in 1 2 3 4 5 6 7 8 9; do '.repeat(9)}touch a${'; done'.repeat(9)}`, 'write a'],
    [
      'a loop after a long heredoc',
      `a <<E\n${'x\n'.repeat(550_000)}E\nfor f in a b; do cat $f; done`,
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
