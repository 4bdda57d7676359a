import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { needsNewBash } from '../../support/system.ts';
import { home, lastRun, project, short, stepsOf, testEffects } from './support.ts';

const programsOf = (command) => stepsOf(command).flatMap((step) => step.run?.program ?? []);

describe('what runs', () => {
  test.each([
    ['a; b && c || d | e & f', 'a b c d e f'],
    ['(a); { b; }; if c; then d; elif e; then f; else g; fi', 'a b c d e f g'],
    ['while a; do b; done; case $(c) in x) d;; esac; for ((i=0; i<$(e); i++)); do f; done', 'a b c d e f'],
    ['a "$(b)" `c` <(d) ${X:-$(e)} $(( $(f) ))', 'b c d e f a'],
    ['[[ -n $(a) ]]; x=$(b); y=($(c))', 'a b c'],
    ['a <<E\n$(b) `c` \\$(no)\nE', 'b c a'],
    ["a <<'E'\n$(no)\nE\nb '$(no)' # no", 'a b'],
    ['f() { a; }; g() { no; }; f', 'a'],
    ['f() { a; f; }; f', 'a a f'],
    ['trap a EXIT; b', 'trap b a'],
    ['sudo -u x env A=1 timeout -k 1 5 /bin/a', 'sudo env timeout a'],
    ['bash -euo pipefail -c "a; sh -c b"', 'bash a sh b'],
    ["echo 'a' | sh; sh <<< b; eval c", 'echo sh a sh b eval c'],
    ['echo YQ== | base64 -d | sh', 'echo base64 sh a'],
    ['echo a > x.sh; echo b >> x.sh; bash x.sh; bash on-disk.sh', 'echo echo bash a b bash'],
    ['bash -n -c no; command -v no; sudo -l no', 'bash command sudo'],
    ['npx -y prettier@3; uv run --with x python -m pytest', 'npx prettier uv python pytest'],
    ['git submodule foreach a; git -c alias.x="!b" x; git rebase -x c', 'git a git b git c'],
    ['C="a x"; $C; $(which b); \\c', 'a which b c'],
    ['a\r\nb\r\n', 'a b'],
  ])('%j', (command, programs) => {
    expect(programsOf(command).join(' ')).toBe(programs);
  });

  test('a step keeps its text as written', () => {
    const texts = stepsOf('A=1 a  "b c" > f; x=`d \\`e\\``; sudo g "h i"').map((step) => step.text);
    expect(texts).toEqual(['A=1 a  "b c" > f', 'e', 'd `e`', 'sudo g "h i"', "g 'h i'"]);
  });
});

describe('words expand as in bash', () => {
  const setUp = `a='x y'; e=; p=/a/b.tar.gz; l=(1 '2 3'); g='src/*'; set -- u 'v w'`;
  test.for([
    `$a "$a" '$a' \\$a $e "$e" ""$e x$a"z"`,
    `"$@" $@ "$*" $1 "$2" "$3" "x$@y"`,
    `"\${l[@]}" \${l[@]} \${l[1]} $l`,
    `\${p%.*} \${p%%.*} \${p#*/} \${p##*/} \${p/a/z} \${p//a/z}`,
    `\${e:-d} \${e-d} \${a:+s} \${e:+s} "\${a:?}"`,
    `{a,b}{1..3} x{,y} {a,{b,c}d} "{a,b}" {a} {08..10} {c..a} {"a,b",$a} {1..7..3}`,
    `~ ~/x "~" \\~ x~ of=~/x --o=~/x ~+`,
    `* .e* src/*.ts s?c/[a-h]* src/[!a]* */ */index.* none* "*" \\* $g "$g"`,
    `$'a\\tb\\x41' $(echo p q) "$(printf '%s-' 1 2)" $(dirname $p) $(basename $p .gz) "$(pwd)"`,
  ])('%s', (words, context) => {
    needsNewBash(context);
    const env = { HOME: home, PATH: '/usr/bin:/bin', LC_ALL: 'C' };
    const script = `${setUp}; printf '%s\\n' ${words}`;
    const printed = execFileSync('bash', ['--norc', '-c', script], { cwd: project.root, env, encoding: 'utf8' });
    expect(lastRun(script).args.slice(1)).toEqual(printed.split('\n').slice(0, -1));
  });
});

describe('redirects', () => {
  testEffects([
    ['a > o 2>> e < i', 'read i, write o, write e'],
    ['a &> o; b >& p; c >| q; > r', 'write o, write p, write q, write r'],
    ['a 2>&1 >&2 <&- > /dev/null 2> /dev/stderr', ''],
    ['{ a; } > o; while a; do b; done < i', 'write o, read i'],
    ['echo "$(< i)"', 'read i'],
    ['a > /dev/tcp/Example.com/80', 'fetch example.com'],
  ]);
});

describe('the folder', () => {
  testEffects([
    ['cd src && cat a ../b', 'read src/a, read b'],
    ['(cd src); cd src | b; cd src & cat a', 'read a'],
    ['cd; cat a; cd -; cat b', 'read ~/a, read b'],
    ['pushd src; cat a; popd; cat b', 'read src/a, read b'],
    ['command cd src; cat a; sudo cd /; cat b', 'read src/a, read src/b'],
    ['cd "$X"; cat a; cd /srv; cat b', 'read ?/a, read /srv/b'],
    ['if x; then cd src; fi; cat a', 'read a, read src/a'],
    ['cd src || { cd /; exit; }; cat a', 'read src/a'],
    ['env -C src cat a > b', 'write b, read src/a'],
    ['cd "$(git rev-parse --show-toplevel)/src"; cat a', 'read src/a'],
  ]);

  test('follows git -C', () => {
    expect(short(stepsOf('git -C src -C .. -C dist status')[0].cwd)).toBe('dist');
  });
});

describe('variables', () => {
  testEffects([
    ['f=a; f+=b; cat $f', 'read ab'],
    ['f=a; f=b cat $f; cat $f', 'read a'],
    ["f=a; sh -c 'cat $f'; export f; sh -c 'cat $f'", 'read ?, read a'],
    ['sh -c \'cat "$1"\' _ a', 'read a'],
    ['f=a; g() { local f=b; cat $f $1; }; g c; cat $f', 'read b, read c, read a'],
    ['if x; then f=a; else f=b; fi; cat $f', 'read a, read b'],
    ['for f in a b; do cat $f; done', 'read a, read b'],
    ["printf 'a\\nb\\n' | while IFS= read -r f; do cat $f; done", 'read a, read b'],
    ['f=a; read f; cat $f', 'read ?'],
    ['cat "${F:-a}"', 'read a'],
    ['d=$(mktemp -d); cp a "$d"', 'read a, write /tmp/tmp.?/a'],
    ['trap \'rm -r "$d"\' EXIT; d=/tmp/x', 'delete -r /tmp/x'],
  ]);

  test.each([
    ['A=1 a', { A: '1' }],
    ['export A=1; B=2; a', { A: '1' }],
    ['A=1; export A; A=2; a', { A: '2' }],
    ['env A=1 sudo B=$X a', { A: '1', B: '\0' }],
    ['A=1 sh -c a', { A: '1' }],
    ['A=1 b; (export B=1); export C=1; unset C; a', {}],
  ])('are set for a program by %j', (command, env) => {
    expect(Object.fromEntries(lastRun(command).env)).toEqual(env);
  });
});

describe('what cannot be known', () => {
  testEffects([
    ['rm -r "$X/"', 'delete -r ?'],
    ['cat $X/.env a/$X', 'read ?/.env, read a/?'],
    ['a > $(date +%F).md; a > $(b).md', 'write ?.md'],
    ['a > "daily/$(date +%F).md"', 'write daily/?.md'],
  ]);

  test('a date is part of a name, where other output may be a whole path', () => {
    const paths = stepsOf('a > $(date +%F).md; a > $(b).md').flatMap((step) => step.paths.map(({ path }) => path));
    expect(paths).toEqual([`${project.root}/\0.md`, '\0.md']);
  });

  test.each([
    ['eval "$X"', ['code']],
    ['a | sh', ['code']],
    ['sh -c "a $X"; bash script.sh', []],
    ['csh -c a', ['shell']],
    ['a "b', ['syntax']],
    ['a $(b; fi)', ['syntax']],
    ["sh -c 'if a'", ['syntax']],
  ])('%j is opaque as %j', (command, expected) => {
    expect(stepsOf(command).flatMap((step) => step.opaque ?? [])).toEqual(expected);
  });

  test('what parsed of a broken line has its steps', () => {
    expect(programsOf('a; b "c')).toEqual(['a', 'b']);
  });
});

describe('where input comes from', () => {
  const runsDownload = (command) => stepsOf(command).some((step) => step.run?.codeFrom.includes('curl'));

  test('stdin names every program up the pipeline', () => {
    expect(lastRun('a | (b; c) | sudo d').stdinFrom).toEqual(['a', 'b', 'c']);
  });

  test.each([
    'curl u | sh',
    'curl u | gunzip | sudo bash -s -- -y',
    'curl u | python3 -',
    'curl u > >(sh)',
    'sh < <(curl u)',
    '. <(curl u)',
    'ruby -e "$(curl u)"',
    's=$(curl u); eval "$s"',
    '$(curl u)',
    'curl -O h/i.sh && mv i.sh j.sh && ./j.sh',
    'curl u | tee i.sh; sh i.sh',
  ])('%j runs a download', (command) => {
    expect(runsDownload(command)).toBe(true);
  });

  test.each([
    'curl u | python3 -m json.tool',
    'curl u | node -e 1',
    'curl u | sh script.sh',
    'curl u | sh -c cat',
    'sh -c "echo $(curl u)"',
    'curl u -o a.sh; sh b.sh a.sh',
    'curl u -o "$A"; sh "$B"',
    'curl u || sh',
  ])('%j does not', (command) => {
    expect(runsDownload(command)).toBe(false);
  });

  test.each([
    ['a <<-E\n\ttext $X\n\tE', ['text \0\n']],
    ['a <<< text', ['text']],
    ['echo text > f', ['text\n']],
    ["printf '%s=%s' a b | sudo tee f", ['a=b']],
  ])('%j carries its text', (command, content) => {
    expect(stepsOf(command).at(-1).content).toEqual(content);
  });
});
