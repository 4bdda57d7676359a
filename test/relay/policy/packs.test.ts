import { readFileSync, realpathSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { runExamples } from '../../../relay/policy/examples.ts';
import { PackName } from '../../../schema/policy.ts';
import { createJudge, createProject, labelledCases } from '../../support/judge.ts';
import { seeded } from '../../support/seeded.ts';

const policyWith = (text) => compilePolicy(`version: 1\nmode: enforce\n${text}`, 'p.yaml');
const everything = policyWith(`packs: [${PackName.options}]`);
const project = createProject();

/** The project as if it were /home/user/project, since the cases take it that no home folder lies in the temp dir. */
function worldUnderHome() {
  const { disk, repository, ...world } = project.world();
  const shown = (path) => path.replace(project.base, '/home');
  const onDisk = (path) => path.replace(/^\/home(?=\/|$)/, project.base);
  const looks = Object.entries(disk).map(([name, look]) => [name, (path, ...rest) => look(onDisk(path), ...rest)]);
  const folders = ['cwd', 'home', 'holdgateHome', 'agentHome'].map((key) => [key, shown(world[key])]);
  return {
    ...world,
    ...Object.fromEntries(folders),
    roots: world.roots.map(shown),
    disk: Object.fromEntries(looks),
    repository(folder) {
      const found = repository(onDisk(folder));
      return found && { root: shown(found.root), name: found.name, branch: found.branch, isCommitted: () => false };
    },
  };
}

const safety = createJudge(policyWith('packs: [safety]').policy.rules, worldUnderHome);
afterAll(project.remove);

describe('every pack rule', () => {
  test('has examples of both kinds, and they hold', () => {
    expect(runExamples(everything)).toMatchObject({ failures: [], untested: [] });
    for (const { rule, examples } of everything.examples) {
      expect(new Set(examples.map((example) => example.expect)), rule.id).toEqual(new Set(['match', 'pass']));
    }
  });

  test('says what to do instead, and what it suggests passes every pack', () => {
    const judge = createJudge(everything.policy.rules, project.world);
    expect(everything.policy.rules.filter((rule) => !rule.instead)).toEqual([]);
    const suggested = everything.policy.rules.flatMap((rule) => [...rule.instead.matchAll(/`([^`]+)`/g)]);
    expect(suggested.length).toBeGreaterThan(40);
    expect(suggested.map(([, command]) => command).filter((command) => judge.verdict(command) !== 'allow')).toEqual([]);
  });

  test('is in the docs, with its action', () => {
    const docs = readFileSync('docs/packs.md', 'utf8');
    const documented = [...docs.matchAll(/^\| `([\w-]+\/[\w-]+)` +\| (\w+) +\|/gm)].map(([, id, action]) => [
      id,
      action,
    ]);
    expect(documented).toEqual(everything.policy.rules.map(({ id, action }) => [id, action]));
  });
});

test.for([
  ['rm -rf ~root', 'deny'],
  ['rm -rf ~other/work', 'deny'],
  ['rm -rf ~/work', 'deny'],
  ['rm -rf /tmp/*', 'deny'],
  ['rm -rf ~user/project/dist', 'allow'],
  ['rm -rf /tmp/build', 'allow'],
])('with the home folder in the temp dir, %s is %s', ([command, verdict]) => {
  const inTemp = (text) => text.replace('/home', realpathSync('/tmp'));
  const world = worldUnderHome();
  const moved = { ...world, home: inTemp(world.home), cwd: inTemp(world.cwd), roots: world.roots.map(inTemp) };
  const judge = createJudge(policyWith('packs: [safety]').policy.rules, () => moved);
  expect(judge.verdict(command)).toBe(verdict);
});

describe('changing one rule of a pack', () => {
  const ruleOf = (rules, id) => rules.find((rule) => rule.id === id);

  test('switches it off or softens it, and leaves the pack as it was', () => {
    const { rules } = policyWith(`packs: [safety]
pack_rules:
  safety/git-clean: { enabled: false }
  safety/git-force-push: { action: ask, mode: observe, exceptions: { max: 1h, by: user } }`).policy;
    expect(ruleOf(rules, 'safety/git-clean')).toBeUndefined();
    expect(ruleOf(rules, 'safety/git-force-push')).toMatchObject({
      action: 'ask',
      mode: 'observe',
      exceptions: { max: '1h', by: 'user' },
    });
    expect(ruleOf(policyWith('packs: [safety]').policy.rules, 'safety/git-force-push').action).toBe('deny');
  });

  test('names the likely rule, or the missing pack', () => {
    expect(() => policyWith('packs: [safety]\npack_rules: { git-clean: {} }')).toThrow('"safety/git-clean"?');
    expect(() => policyWith('pack_rules: { safety/git-clean: {} }')).toThrow('not in the "packs"');
  });

  test('in a team cannot loosen what everyone has', () => {
    const off = 'pack_rules: { safety/git-clean: { enabled: false } }';
    expect(() => policyWith(`packs: [safety]\nteams: { t: { ${off} } }`)).toThrow('A team can only tighten');
    expect(() => policyWith(`packs: [safety]\nteams: { t: { packs: [safety], ${off} } }`)).toThrow('only tighten');
  });

  test('is undone for a team that names the pack again', () => {
    const { teams } = policyWith(`packs: [safety]
pack_rules: { safety/git-clean: { enabled: false } }
teams: { t: { packs: [safety] } }`).policy;
    expect(teams.t.rules.map((rule) => rule.id)).toEqual(['safety/git-clean']);
  });
});

const cases = ['safety.jsonl', 'safety-more.txt', 'safety-review.txt'].flatMap(labelledCases);
const wrongAmong = (judge, some) =>
  some.flatMap(({ command, expect: wanted }) => {
    const got = judge.verdict(command);
    return got === wanted ? [] : [`${wanted}, not ${got}: ${command}`];
  });

test('the other packs are right on their labelled cases', () => {
  const judge = createJudge(everything.policy.rules, project.world);
  expect(wrongAmong(judge, labelledCases('other-packs.txt'))).toEqual([]);
});

describe('the safety pack', () => {
  test('is right on every labelled case', () => {
    expect(cases.length).toBeGreaterThan(700);
    expect(wrongAmong(safety, cases)).toEqual([]);
  });

  test.each(['rm -rf .git', 'rm -rf .', 'mv .git /tmp/old'])(
    'gives the lost history as its first reason for %s',
    (command) => {
      expect(safety.hits(command)[0].rule.id).toBe('safety/delete-project');
    },
  );

  test('is as right when the home folder and the project lie in the temp dir', () => {
    const { rules } = policyWith('packs: [safety]').policy;
    const world = () => ({ ...project.world(), tempDirs: ['/tmp', '/var/tmp', project.base] });
    const judge = createJudge(rules, world);
    const deletions = cases.filter(({ kind, command }) => kind.startsWith('rm-') && !command.includes('../../'));
    expect(wrongAmong(judge, deletions)).toEqual([]);
    expect(judge.verdict(`rm -rf ${project.base}`)).toBe('deny');
    expect(judge.verdict(`rm -rf ${project.base}/scratch`)).toBe('allow');
  });
});

describe('a verdict of the safety pack', () => {
  const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
  const parsed = cases.filter(({ command }) => !/unclosed|then ls$/.test(command));
  // Plain words, with no assignment, builtin or keyword: what a program such as sudo can be given.
  const plain = parsed.filter(({ command }) => /^(git|rm|cat|cp|mv|dd|grep|holdgate) [\w ./=:+-]+$/.test(command));

  const SHELL_WRAPPERS = [
    (code) => `(\n${code}\n)`,
    (code) => `{\n${code}\n} 2>&1`,
    (code) => `if true; then\n${code}\nfi`,
    (code) => `echo start\n${code}\necho done`,
    (code, depth) => `job${depth}() {\n${code}\n}\njob${depth}`,
    (code) => `out=$(\n${code}\n)`,
    (code) => `bash -c ${quote(code)}`,
    (code) => `eval ${quote(code)}`,
    (code, depth) => `sh <<'LEVEL${depth}'\n${code}\nLEVEL${depth}`,
  ];
  const PREFIXES = ['sudo', 'env A=1', 'timeout 5', 'nice -n 3', 'nohup', 'stdbuf -oL', 'sudo -u dev --'];
  const QUOTINGS = [
    (word) => word,
    quote,
    (word) => `"${word}"`,
    (word) => `$'${word}'`,
    (word) => `\\${word}`,
    (word) => `${word.slice(0, 1)}""${word.slice(1)}`,
  ];
  const AS_DATA = [
    (text) => `echo ${quote(text)}`,
    (text) => `git commit -m ${quote(text)}`,
    (text) => `grep -rn -e ${quote(text)} src`,
    (text) => `gh issue create --body ${quote(text)}`,
    (text) => `printf '%s' ${quote(text)} > notes.txt`,
    (text) => `cat > notes.txt <<'DATA'\n${text}\nDATA`,
    (text) => `NOTE=${quote(text)}; echo "$NOTE"`,
    (text) => text.replaceAll(/^/gm, '# '),
  ];

  test.each([1, 2, 3])('survives shell wrappers (seed %i)', (seed) => {
    const { pick } = seeded(seed);
    const wrap = (code) => [1, 2, 3].slice(0, seed).reduce((inner, depth) => pick(SHELL_WRAPPERS)(inner, depth), code);
    const wrapped = parsed.map((each) => ({ ...each, command: wrap(each.command) }));
    expect(wrongAmong(safety, wrapped)).toEqual([]);
  });

  test.each([1, 2, 3])('survives wrapper programs and quoted words (seed %i)', (seed) => {
    const { pick } = seeded(seed);
    expect(plain.length).toBeGreaterThan(200);
    const respelt = plain.map((each) => {
      const words = each.command.split(' ').map((word) => pick(QUOTINGS)(word));
      return { ...each, command: [pick(PREFIXES), pick(PREFIXES), ...words].join(' ') };
    });
    expect(wrongAmong(safety, respelt)).toEqual([]);
  });

  test.each([
    ['deny', 'git push', ['--force', '-u', '--quiet', '-o ci.skip', 'origin main']],
    ['allow', 'git push', ['--force-with-lease', '-u', '-o -f', 'origin main']],
    ['allow', 'git push', ['--force', '--dry-run', '-v', 'origin main']],
    ['deny', 'git commit', ['-n', '-a', '-m wip', '--amend']],
    ['allow', 'git commit', ['-a', '-m -n', '--amend', '-uno']],
    ['deny', 'git clean', ['-f', '-d', '-x', '-e -n', 'src']],
    ['allow', 'git clean', ['-f', '-d', '-n', 'src']],
    ['deny', 'git branch', ['-d', '--force', '-q', 'old']],
    ['deny', 'git restore', ['--staged', '-W', '-s HEAD', 'src']],
    ['allow', 'git restore', ['--staged', '-s HEAD', 'src']],
    ['deny', 'rm', ['-r', '-f', '-v', 'dist', '.git']],
    ['allow', 'rm', ['--recursive', '-f', 'dist', 'coverage']],
    ['deny', 'grep', ['-i', '-e KEY', '-A 2', '.env']],
    ['allow', 'grep', ['-i', '-e .env', '-A 2', 'README.md']],
    ['deny', 'dd', ['if=image', 'of=/dev/sda', 'bs=1M']],
  ])('is %s for %s in any order of %j', (verdict, start, parts) => {
    const { shuffle } = seeded(7);
    const orders = Array.from({ length: 40 }, () => ({
      command: [start, ...shuffle(parts)].join(' '),
      expect: verdict,
    }));
    expect(wrongAmong(safety, orders)).toEqual([]);
  });

  test('is allow for any command that is quoted as data', () => {
    const quoted = cases.flatMap(({ command }) =>
      AS_DATA.map((asData) => ({ command: asData(command), expect: 'allow' })),
    );
    expect(wrongAmong(safety, quoted)).toEqual([]);
  });
});
