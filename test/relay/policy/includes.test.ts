import { chmodSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { AGENT_LISTS } from '../../../relay/agents/policy.ts';
import { compileFile, compilePolicy, describeFailure } from '../../../relay/cli/policy-file.ts';
import { runExamples } from '../../../relay/policy/examples.ts';
import { featureLevelOf } from '../../../relay/policy/feature-level.ts';
import { readRepoPolicy, setTrust } from '../../../relay/policy/repo-policy.ts';
import { CompiledPolicy } from '../../../schema/policy.ts';
import { scratchFolder } from '../../support/machine.ts';
import { useOps } from '../../support/ops.ts';

const HEAD = 'version: 1\nmode: enforce\n';
const rule = (id, match = `{ run: ${id} }`, more = '') =>
  `{ id: ${id}, action: deny, reason: No., match: ${match}${more && `, ${more}`} }`;
const rules = (...ids) => `rules:\n${ids.map((id) => `  - ${rule(id)}\n`).join('')}`;
const idsOf = ({ rules }) => rules.map(({ id }) => id);

/** Compiles `p.yaml`, whose text follows the two required lines. Errors name paths from its folder. */
function compileAmong(main, files = {}) {
  const root = scratchFolder();
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [name, text] of Object.entries({ 'p.yaml': HEAD + main, ...files })) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text, { mode: 0o755 });
  }
  try {
    return compileFile(join(root, 'p.yaml'));
  } catch (error) {
    throw new Error(error.message.replaceAll(`${root}/`, ''));
  }
}

describe('include', () => {
  test('gives the policy that one file would', () => {
    const { policy } = compileAmong(
      `include: [rules/**, teams/*.yaml]\n${rules('a')}teams: { web: { packs: [secrets] } }`,
      {
        'rules/2.yaml': `include: ../shared.json\n${rules('c')}`,
        'rules/1.YML': `include: ../shared.json\npacks: [publishing]\n${rules('b')}`,
        'rules/deep/3.yaml': 'tools: { put: { write: path } }',
        'rules/README.md': 'Not a policy.',
        'rules/._1.yaml': '\0',
        'rules/later.yaml': '# Nothing yet.\n',
        'shared.json': '{"rules": [{"id": "s", "action": "deny", "reason": "No.", "match": {"run": "s"}}]}',
        'teams/web.yaml': `teams: { WEB: { rules: [${rule('w')}], ops: { journal: {} } }, sre: { rules: [${rule('w')}] } }`,
      },
    );
    const single = `${HEAD}packs: [publishing]\ntools: { put: { write: path } }\n${rules('a', 'b', 's', 'c')}teams:
  web: { packs: [secrets], rules: [${rule('w')}], ops: { journal: {} } }
  sre: { rules: [${rule('w')}] }`;
    expect(policy).toEqual(compilePolicy(single, 'p.yaml').policy);
  });

  test('passes over the file itself when a glob finds it', () => {
    expect(idsOf(compileAmong('include: "*.yaml"', { 'a.yaml': rules('a') }).policy)).toEqual(['a']);
  });

  test.each([
    ['\n\nrulez: []', 'a.yaml:3:1: Unknown key "rulez"'],
    ['', 'a.yaml:1:1: This included file is empty.'],
    ['rules: [', 'a.yaml:1:'],
    ['\nmode: observe', `a.yaml:2:1: "mode" is set once, in the policy's own file`],
    [rules('b', 'a'), 'a.yaml:3:11: The id "a" is also used in p.yaml, on line 5.'],
    [`teams:\n  web:\n    rules:\n      - ${rule('a')}`, 'a.yaml:4:15: The id "a" is also used in p.yaml'],
    [`rules:\n  - ${rule('b', '{ fetch: .example.com }')}`, 'a.yaml:2:'],
    ['\npack_rules: { safety/x: {} }', 'a.yaml:2:'],
    ['\ntools: { put: { read: path } }', 'a.yaml:2:15: "put" is also set in p.yaml, on line 6.'],
    ['lists: { hosts: [b] }', 'a.yaml:1:10: The list "hosts" is also defined in p.yaml, on line 7.'],
    ['include: p.yaml', 'a.yaml:1:10: The includes go in a circle: p.yaml includes a.yaml includes p.yaml.'],
    ['include: a.yaml', 'The includes go in a circle: a.yaml includes a.yaml.'],
    ['include: b.yaml', 'a.yaml:1:10: b.yaml does not exist.'],
    ['include: teams/*.yaml', 'a.yaml:1:10: No file matches "teams/*.yaml"'],
    ['include: .', 'is a folder.'],
    ['include: notes.txt', 'notes.txt is not a .yaml, .yml or .json file.'],
    ['include: teams\\web.yaml', 'has a backslash'],
  ])('names the file and the line of a mistake in %j', (text, message) => {
    const main = `include: a.yaml\n${rules('a')}tools: { put: { write: path } }\nlists: { hosts: [a] }`;
    expect(() => compileAmong(main, { 'a.yaml': text, 'notes.txt': '' })).toThrow(message);
  });

  test('names the file of a failing example', () => {
    const compiled = compileAmong(`include: a.yaml\n${rules('a')}`, {
      'a.yaml': `\nrules:\n  - ${rule('b', undefined, 'examples: { match: [c] }')}`,
    });
    expect(runExamples(compiled).failures.map(describeFailure)).toEqual([
      expect.stringMatching(/\/a\.yaml:3:\d+: b: /),
    ]);
  });

  test('finds each script beside the file that names it', () => {
    const scripted = (id) => `rules: [${rule(id, undefined, 'script: [./check.sh, ../data.txt, plain]')}]`;
    const { policy } = compileAmong('include: "*/*.yaml"', {
      'a/rules.yaml': scripted('a'),
      'a/check.sh': 'first',
      'b/rules.yaml': `teams: { web: { ${scripted('b')} } }`,
      'b/check.sh': 'second',
      'data.txt': 'data',
    });
    expect(policy.files).toEqual({ './a/check.sh': 'first', './b/check.sh': 'second', './data.txt': 'data' });
    expect(policy.teams.web.rules[0].script).toEqual(['./b/check.sh', './data.txt', 'plain']);
  });
});

describe('a list', () => {
  const lists =
    'lists:\n  two: [a, { list: one }]\n  one: 1.10\n  none:\n  loop: [{ list: loop }]\n  urls: ["https://a"]';
  const compile = (match) => compileAmong(`include: l.yaml\nrules: [${rule('r', match)}]`, { 'l.yaml': lists }).policy;

  test.each([
    ['{ fetch: { list: two } }', { fetch: ['a', '1.10'] }],
    ['{ write: [x, { list: two }, y] }', { write: ['x', 'a', '1.10', 'y'] }],
    ['{ read: { list: one } }', { read: ['1.10'] }],
    ['{ delete: { path: { list: one } } }', { delete: { path: ['1.10'] } }],
    ['{ run: [{ list: one }, { program: { list: two } }] }', { run: ['1.10', { program: ['a', '1.10'] }] }],
    ['{ not: { input: { list: { list: one } } } }', { not: { input: { list: ['1.10'] } } }],
    ['{ input: { list: one } }', { input: { list: 'one' } }],
    ['{ tool: [x, { list: none }] }', { tool: ['x'] }],
  ])('is written out in %s, and raises no level', (match, compiled) => {
    const policy = compile(match);
    expect(policy.rules[0].match).toEqual(compiled);
    expect(featureLevelOf(CompiledPolicy, policy)).toBe(1);
  });

  test.each([
    ['{ fetch: { list: tow } }', /^p\.yaml:4:\d+: Unknown list "tow"\. Did you mean "two"\?/],
    ['{ fetch: { list: loop } }', /^l\.yaml:5:10: The lists go in a circle: loop holds loop\./],
    ['{ fetch: { list: urls } }', /^l\.yaml:6:10: Bad pattern/],
    ['{ fetch: { list: none } }', /^p\.yaml:4:.*An empty list matches nothing/],
    ['{ scratch: { list: one } }', /takes no patterns/],
    ['{ fetch: two }', /^p\.yaml:4:\d+: "two" is a list, so write \{ list: two \}/],
    ['{ fetch: { except: [a, two] } }', /"two" is a list/],
    ['{ package: [$two] }', /"two" is a list/],
    ['{ run: "@two" }', /"two" is a list/],
    ['{ write: lists.two }', /"two" is a list/],
  ])('is refused in %s', (match, message) => expect(() => compile(match)).toThrow(message));

  test('cannot multiply without bound', () => {
    const doubling = Array.from({ length: 30 }, (_, n) => `  l${n + 1}: [{ list: l${n} }, { list: l${n} }]\n`);
    const text = `lists:\n  l0: [a]\n${doubling.join('')}rules: [${rule('r', '{ tool: { list: l30 } }')}]`;
    expect(() => compileAmong(text)).toThrow('the policy is too large');
  });
});

describe("a repository's policy", () => {
  test('follows the files that it includes, and shows the owner of a rule', async () => {
    const box = useOps();
    box.write('.holdgate.yaml', `${HEAD}include: .holdgate/*.yaml`);
    box.write('.holdgate/a.yaml', `rules: [${rule('a', undefined, 'owner: "#security"')}]`);
    expect((await box.shell('a')).reason).toContain('\nRule owner: #security');
    box.write('.holdgate/a.yaml', rules('changed'));
    expect((await box.shell('a')).verdict).toBe('none');
    box.write('.holdgate/b.yaml', rules('added'));
    expect((await box.shell('added')).verdict).toBe('deny');
    rmSync(join(box.project, '.holdgate/b.yaml'));
    expect((await box.shell('added')).verdict).toBe('none');
    expect((await box.shell('changed')).verdict).toBe('deny');
  });

  test('has its included files guarded wherever the safety pack guards the file itself', async () => {
    const box = useOps();
    box.write('.holdgate.yaml', `${HEAD}include: policy/*.yaml`);
    box.write('policy/a.yaml', 'include: ../linked.yaml');
    symlinkSync(box.write('real/[b].yaml', rules('b')), join(box.project, 'linked.yaml'));
    const changes = ['rm policy/a.yaml', 'touch policy/new.YAML', 'rm linked.yaml', 'touch "real/[b].yaml"'];
    const verdicts = async (commands) => {
      const answers = await Promise.all(commands.map((command) => box.shell(command)));
      return [...new Set(answers.map(({ verdict }) => verdict))];
    };
    expect(await verdicts(changes)).toEqual(['none']);
    box.use({}, { packs: ['safety'] });
    expect(await verdicts([...changes, 'b'])).toEqual(['deny']);
    expect(await verdicts(['touch policy/notes.md', 'cat policy/a.yaml', 'touch real/c.yaml'])).toEqual(['none']);
  });

  test('loses its trust when an included file changes or comes', async () => {
    const box = useOps();
    const path = box.write('.holdgate.yaml', `${HEAD}include: .holdgate/*.yaml`);
    const scripted = `rules: [${rule('a', undefined, 'script: [./check.sh]')}]`;
    box.write('.holdgate/a.yaml', scripted);
    chmodSync(box.write('.holdgate/check.sh', '#!/bin/sh\necho not today; exit 1\n'), 0o755);
    const read = () => readRepoPolicy(box.home, path, AGENT_LISTS);
    setTrust(box.home, path, (await read()).hash);
    expect((await box.shell('a')).reason).toContain('not today');
    box.write('.holdgate/a.yaml', `${scripted}\n# Changed.`);
    expect(await read()).toMatchObject({ trusted: false, policy: { rules: [] } });
    box.write('.holdgate/a.yaml', scripted);
    expect((await read()).trusted).toBe(true);
    box.write('.holdgate/b.yaml', rules('b'));
    expect((await read()).trusted).toBe(false);
  });

  test.each([
    '../out/a.yaml',
    '../out/*.yaml',
    '../missing.yaml',
    'OUT/a.yaml',
    'file.yaml',
    'folder/a.yaml',
    '*/a.yaml',
    'nested.yaml',
  ])('includes nothing from outside through %s', async (glob) => {
    const box = useOps();
    const outside = dirname(box.write('../out/a.yaml', rules('a')));
    symlinkSync(join(outside, 'a.yaml'), join(box.project, 'file.yaml'));
    symlinkSync(outside, join(box.project, 'folder'));
    box.write('nested.yaml', 'include: ../out/a.yaml');
    const path = box.write('.holdgate.yaml', `${HEAD}include: "${glob.replace('OUT', outside)}"`);
    await expect(readRepoPolicy(box.home, path, AGENT_LISTS)).rejects.toThrow('leads out of the repository');
    expect(() => compileFile(path)).toThrow('leads out of the repository');
  });
});
