import { describe, expect, test } from 'vitest';
import { families } from '../../../relay/effects/programs/index.ts';
import { ROLES } from '../../../relay/effects/programs/row.ts';
import { hasSubcommand } from '../../../relay/effects/step.ts';
import { lastRun, project, stepsOf, testEffects } from './support.ts';

project.write('docs/index.md');
project.write('.git/refs/heads/docs');

describe('the table', () => {
  const rowsIn = (programs, parent = '') =>
    Object.entries(programs ?? {}).flatMap(([name, row]) => [
      [parent + name, row],
      ...rowsIn(row.subcommands, `${parent}${name} > `),
    ]);
  const rows = families.flatMap((family) => rowsIn(family));
  const wordsOf = (text) => text?.split(/\s+/).filter(Boolean) ?? [];

  test('has only well-formed options', () => {
    const option = new RegExp(`^-[\\w.-]+(\\|-[\\w.-]+)*(=\\+|=[=?]?(${ROLES.join('|')})?)?$`);
    const faults = rows.flatMap(([name, row]) =>
      wordsOf(row.options).flatMap((word) => (option.test(word) ? [] : `${name}: ${word}`)),
    );
    expect(faults).toEqual([]);
  });

  test('has only known roles, of which at most one repeats', () => {
    const isSound = (roles) =>
      roles.every((role) => ROLES.includes(role.replace('...', ''))) &&
      roles.filter((role) => role.endsWith('...')).length <= 1;
    const faults = rows.filter(
      ([, row]) => ![row, ...(row.when ?? [])].every((each) => isSound(wordsOf(each.operands))),
    );
    expect(faults).toEqual([]);
  });
});

describe('options', () => {
  test.each([
    ['git push -uf origin', '--force', []],
    ['git push origin --force', '-f', []],
    ['git reset --har', '--hard', []],
    ['git commit -anm x', '--message', ['x']],
    ['git commit -mn', '-n', undefined],
    ['git commit -m -n', '-n', undefined],
    ['git commit -uno', '-n', undefined],
    ['git reset -- --hard', '--hard', undefined],
    ['git push --force-with-lease', '--force', undefined],
    ['git push --forc', '--force', undefined],
    ['git -c a=b -c c=d commit', '-c', ['a=b', 'c=d']],
    ['kubectl get --al', '--all', undefined],
    ['tool --context prod apply', '--context', ['prod']],
    ['tool --context=prod apply', '--context', ['prod']],
    ['tool -xf', '-f', []],
    ['tool -n5', '-n', ['5']],
  ])('in %j, %s is %j', (command, option, values) => {
    expect(lastRun(command).options.get(option)).toEqual(values);
  });

  test("a wrapper's options end where its command starts", () => {
    expect([...stepsOf('sudo -u x a -l')[0].run.options.keys()]).toEqual(['-u', '--user']);
  });

  test.each([
    ['git -C src --no-pager stash drop x', 'stash drop', true],
    ['git stash push -m drop', 'stash drop', false],
    ['git remote rm origin', 'remote remove', true],
    ['git commit --amend reset', 'reset', false],
    ['tool --context prod apply', 'apply', true],
    ['tool --force apply', 'apply', true],
    ['tool get apply', 'apply', false],
  ])('%j has the subcommand %j: %s', (command, words, expected) => {
    const tests = words.split(' ').map((word) => (operand) => operand === word);
    expect(hasSubcommand(lastRun(command), tests)).toBe(expected);
  });
});

describe('files', () => {
  testEffects([
    ['rm a -- -b', 'delete a, delete -b'],
    ['rm a --rec', 'delete -r a'],
    ['rm -r src/* ./*', 'delete -r src, delete -r .'],
    ['rm src/*', 'delete src/a.ts, delete src/index.ts'],
    ['rm --help a', ''],
    ['cp a b', 'read a, write b'],
    ['cp a src', 'read a, write src/a'],
    ['cp -t out a b', 'read a, read b, write out/a, write out/b'],
    ['cp -r src/. out', 'read -r src, write out/?'],
    ['mkdir out; cp a out', 'write (folder) out, read a, write out/a'],
    ['mv src out', 'delete -r (move) src, write -r out'],
    ['ln -s ../a', 'write a'],
    ['chmod -R +x src; chmod -x a; rmdir b', 'write -r (metadata) src, write (metadata) a, delete (folder) b'],
    ['dd if=a of=~/b', 'read a, write ~/b'],
    ['mkfs.ext4 -L x /dev/sdb1; fdisk -l /dev/sda', 'write /dev/sdb1'],
    ['ls a; stat a; test -f a; source a; tool a', ''],
  ]);
});

describe('text tools', () => {
  testEffects([
    ['grep -A 2 a b', 'read b'],
    ['grep -e a b', 'read b'],
    ['grep -r a', 'read -r .'],
    ['grep -r a --include=*.env .', 'read -r ., read ?/?.env, read .env, read ?'],
    ['jq --arg a b .c d', 'read d'],
    ['sed -n p a', 'read a'],
    ["sed -i '' -e p a", 'read a, write a'],
    ['sed -Ei.bak p a', 'read a, write a'],
    ["sed 's/a/w b/; /x/w out' a", 'write out, read a'],
    ['awk \'$1 > "5" { print > "out" }\' n=1 a', 'write out, read a'],
    ['awk -i inplace 1 a', 'read a, write a'],
    ['sort -o a b', 'write a, read b'],
    ['prettier --check src; black --diff src; eslint src', ''],
    ['prettier --write src a', 'write src/?, read a, write a'],
  ]);
});

describe('find and xargs', () => {
  testEffects([
    ['find . -delete', 'delete -r .'],
    ['find . -type f ! -name keep -exec rm {} +', 'delete -r .'],
    ['find . -mtime +7 -delete', 'delete -r ?'],
    ["find . -name '*.map' -delete", 'delete -r ?.map'],
    ['find . -name settings.json -delete', 'delete -r ?/settings.json'],
    ["find . -name .git -prune -o -name '*.o' -print0 | xargs -0 rm", 'delete -r ?.o'],
    ['find src | grep x | xargs rm', 'delete -r src/?'],
    ["find dist -name '*.o' -exec sh -c 'cp \"$1\" /tmp' _ {} \\;", 'read dist/?.o, write /tmp/?.o'],
    ['find . -type f -exec sed -i p {} +', 'read -r ., write ?'],
    ['find . -name x -exec echo rm {} \\;', ''],
    ['echo a b | xargs -I % cp % out', 'read a b, write out'],
    ['a | xargs rm -r', 'delete -r ?'],
    ['parallel rm ::: a b', 'delete a, delete b'],
    ['fd -e o . src -x rm', 'delete -r src/?.o'],
  ]);

  test('a selection is told from a value that could be anything', () => {
    const paths = stepsOf('find . -size +1 -delete; rm -r ./$X').flatMap((step) => step.paths);
    expect(paths.map(({ someEntries }) => someEntries)).toEqual([true, false]);
  });
});

describe('git', () => {
  testEffects([
    ['git checkout main; git checkout -b src; git checkout "$B"; git checkout main --', ''],
    ['git checkout docs', ''],
    ['git checkout src', 'write -r src'],
    ['git checkout src/deleted.ts', 'write -r src/deleted.ts'],
    ['git checkout main a', 'write -r a'],
    ['git -C src checkout -- :/', 'write -r .'],
    ['git restore --staged a; git rm --cached a; git clean -fn; git add a; git commit -m a', ''],
    ['git restore -SW a', 'write -r a'],
    ['git mv a b', 'delete (move) a, write b'],
    ['git -C src show HEAD:a', 'read a'],
    ['git push git@Example.com:a/b', 'fetch example.com'],
  ]);
});

describe('patches', () => {
  const diff = '--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n--- a/y\n+++ /dev/null\n';
  testEffects([
    [`git apply <<'E'\n${diff}E`, 'write x, delete y'],
    [`cat > p <<'E'\n${diff}E\npatch -d src -p1 -i ../p`, 'write p, read p, write src/x, delete src/y'],
    ["apply_patch <<'E'\n*** Begin Patch\n*** Add File: x\n*** Delete File: y\n*** End Patch\nE", 'write x, delete y'],
    ['patch -p1 < p', 'read p, write ?'],
    ['git apply --check p', ''],
  ]);
});

describe('archives and the network', () => {
  testEffects([
    ['tar czf out.tgz -C src a', 'write out.tgz, read src/a'],
    ['tar -xf a -C out; tar tf b', 'read a, write out/?, read b'],
    ['unzip a -d out', 'read a, write out/?'],
    ['gzip a; gzip -c b', 'read a, write a.gz, delete (move) a, read b'],
    ['curl -sLo a -d @b https://u:p@Example.com:8443/x', 'read b, write a, fetch example.com'],
    ['curl -d me@example.com "https://$H.example.com/"', 'fetch ?.example.com'],
    ['curl file:///etc/hosts', 'read /etc/hosts'],
    ['wget -P out example.com/a.zip?x', 'write out/a.zip, fetch example.com'],
    ['scp -i key a me@host:b', 'read a, fetch host'],
    ['rsync -a --delete src/ out', 'read -r src, write out/?, delete -r out/?'],
    ["ssh -p 22 host 'rm -r /srv'", 'fetch host'],
  ]);
});

describe('interpreters', () => {
  const python = (code) => `python3 - <<'E'\n${code}\nE`;
  const node = (code) => `node <<'E'\n${code}\nE`;
  testEffects([
    [
      python("open('a'); open('b', 'w'); open('c', encoding='w'); open('d', mode='a')"),
      'read a, write b, read c, write d',
    ],
    [
      python("p = Path('src') / 'a'\nif p in x: p.write_text(p.read_text().replace('b', 'c'))"),
      'read src/a, write src/a',
    ],
    [
      python("d = 'src'\nfor n in ['a', 'b']: os.remove(n)\nopen(f'{d}/{x}.md', 'w')"),
      'delete a, delete b, write src/?.md',
    ],
    [python("shutil.rmtree(os.path.join(os.environ['HOME'], 'x'))"), 'delete -r ~/x'],
    [python("subprocess.run(['rm', 'a']); os.system('rm b')"), 'delete a, delete b'],
    [
      python("for d in sorted(Path('src').iterdir()): shutil.rmtree(d / 'a')"),
      'delete -r src/a.ts/a, delete -r src/index.ts/a',
    ],
    [python("open(name, 'w')"), 'write ?'],
    [python("# open('a')\nprint(\"open('a')\", '''os.remove('b')''')\nitems.remove('c')"), ''],
    ['python3 -c "open(sys.argv[1])" a', 'read a'],
    [node("const p = 'a'; require('node:fs').writeFileSync(`${p}.md`, fs.readFileSync('b'))"), 'read b, write a.md'],
    [node("fs.rmSync('a', { recursive: true }); await fetch('https://example.com')"), 'delete -r a, fetch example.com'],
    [node("/'/.exec('rm a') // fs.rmSync('b')"), ''],
    ['perl -pi -e \'s/unlink "a"//\' b', 'read b, write b'],
    [
      'perl -e \'open my $f, ">", "a" or die; open(F, "<b"); unlink "c"; `rm d`\'',
      'write a, read b, delete c, delete d',
    ],
    ['ruby -e \'File.write "a", File.read("b")\'', 'read b, write a'],
    ['php -r \'file_put_contents("a" . ".md", 1);\'', 'write a.md'],
  ]);
});
