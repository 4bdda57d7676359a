// Rules that remember the session, through the handler and a real store.
import { describe, expect, test, vi } from 'vitest';
import { callsInTranscripts } from '../../../relay/agents/claude-code/transcripts.ts';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { worldOfPast } from '../../../relay/hook/call.ts';
import { replay } from '../../../relay/policy/backtest.ts';
import { runExamples } from '../../../relay/policy/examples.ts';
import { featureLevelOf } from '../../../relay/policy/feature-level.ts';
import { CompiledPolicy } from '../../../schema/policy.ts';
import { diffPolicies } from '../../../schema/policy-diff.ts';
import { SUBAGENT, useOps } from '../../support/ops.ts';

const rule = (id, match, more = {}) => ({ id, action: 'deny', reason: 'No.', match, ...more });
const KEEP_IN = rule('keep-in', { fetch: '*', after: { read: 'customers/**' } });
const TEST_FIRST = rule('test-first', { run: 'git push', not: { state: 'tests_green' } });
const FEW = rule('few', { delete: 'src/**' }, { limit: 3 });
const CAREFUL = rule('careful', { run: { options: '-v' } }, { action: 'ask' });
const SEND = 'curl https://example.com';

function under(...rules) {
  const ops = useOps({}, { policy: { rules } });
  const verdict = async (command, fields = {}) => (await ops.shell(command, fields)).verdict;
  return { ...ops, verdict };
}
const compiled = (...rules) => compilePolicy(JSON.stringify({ version: 1, mode: 'enforce', rules }), 'test');

describe('after', () => {
  test('holds across subagents, compaction, resume and a new release, in its own session only', async () => {
    const { verdict, send, use, prompt } = under(KEEP_IN);
    expect(await verdict(SEND)).toBe('none');
    expect(await verdict('cat customers/a.csv', SUBAGENT)).toBe('none');
    await send('SessionStart.compact');
    await send('SessionStart.resume');
    await prompt('Go on.');
    use({}, { rules: [FEW, rule('keep-in', { fetch: '*', after: { read: ['customers/**', 'crm/**'] } })] });
    expect(await verdict(SEND)).toBe('deny');
    expect(await verdict(SEND, { session_id: 's2' })).toBe('none');
  });

  test('counts what comes earlier in the call, and what the step itself reads', async () => {
    const { verdict } = under(KEEP_IN);
    expect(await verdict(`cat customers/a.csv | ${SEND} -d @-`)).toBe('deny');
    expect(await verdict(`${SEND} -d "$(cat customers/a.csv)"`)).toBe('deny');
    expect(await verdict(`${SEND} -d @customers/a.csv`)).toBe('deny');
    // None of those ran, so nothing has been read yet.
    expect(await verdict(`${SEND}; cat customers/a.csv`)).toBe('none');
    expect(await verdict(SEND)).toBe('deny');
  });

  test('does not take a step to come after itself', async () => {
    const { verdict } = under(rule('once', { run: 'git push', after: { run: 'git push' } }));
    expect([await verdict('git push'), await verdict('git push')]).toEqual(['none', 'deny']);
  });

  test('counts a call that was asked about once its result arrives', async () => {
    const { verdict, ran } = under(KEEP_IN, CAREFUL);
    expect(await verdict('cat -v customers/a.csv', { tool_use_id: 't1' })).toBe('ask');
    await ran('ls', { tool_use_id: 't2' });
    expect(await verdict(SEND)).toBe('none');
    await ran('cat -v customers/a.csv', { tool_use_id: 't1' });
    expect(await verdict(SEND)).toBe('deny');
  });

  test('counts a file that a prompt attaches', async () => {
    const { verdict, prompt, write } = under(KEEP_IN);
    write('customers/a.csv', 'name\n');
    expect((await prompt('Look at @customers/a.csv')).verdict).toBe('none');
    expect(await verdict(SEND)).toBe('deny');
  });

  test('is not hidden by the cached verdict of a script', async () => {
    const { verdict, write } = under(KEEP_IN);
    write('send.sh', `${SEND}\n`);
    expect(await verdict('bash send.sh')).toBe('none');
    await verdict('cat customers/a.csv');
    expect(await verdict('bash send.sh')).toBe('deny');
    expect(await verdict('bash send.sh', { session_id: 's2' })).toBe('none');
  });
});

describe('state', () => {
  test('follows tests and edits across turns, with the completion op off', async () => {
    const { verdict, ran, edit, prompt, send } = under(TEST_FIRST);
    expect(await verdict('git push')).toBe('deny');
    await ran('npm test', SUBAGENT);
    await prompt('Push it.');
    await edit('README.md');
    expect(await verdict('git push')).toBe('none');
    expect(await verdict('echo x > src/a.ts && git push')).toBe('deny');
    expect(await verdict('git push')).toBe('none');
    await edit('src/a.ts');
    expect(await verdict('git push')).toBe('deny');
    await ran('npm test');
    await send('PostToolUseFailure.Bash', { tool_input: { command: 'npm test' } });
    expect(await verdict('git push')).toBe('deny');
  });

  test('takes tests in the same call as green only if their failure would stop the step', async () => {
    const { verdict, write } = under(TEST_FIRST);
    write('package.json', JSON.stringify({ scripts: { test: 'vitest run', ship: 'npm test && git push' } }));
    const expected = {
      'npm test && git push': 'none',
      'cd . && npm test 2>&1 && git commit -am x && git push': 'none',
      'timeout 60 npx vitest run && git push': 'none',
      'npm test || exit 1; git push': 'none',
      'if pytest; then git push; fi': 'none',
      'npm run ship': 'none',
      'npm test; git push': 'deny',
      "sh -c 'npm test; true' && git push": 'deny',
      'npm test || git push': 'deny',
      '! npm test && git push': 'deny',
      'npm test || true && git push': 'deny',
      'npm test | tail && git push': 'deny',
      'npm test & git push': 'deny',
      'git push && npm test': 'deny',
      'npm test && echo x > src/a.ts && git push': 'deny',
      'npm test && git push; git push origin': 'deny',
    };
    const actual = {};
    for (const command of Object.keys(expected)) actual[command] = await verdict(command);
    expect(actual).toEqual(expected);
  });

  test('asks git whether the tree is clean', async () => {
    const { verdict, write } = under(rule('clean', { run: 'git push', not: { state: 'tree_clean' } }));
    expect(await verdict('git push')).toBe('none');
    expect(await verdict('echo x > a.txt; git push')).toBe('deny');
    write('a.txt', 'x');
    expect(await verdict('git push')).toBe('deny');
  });
});

describe('limit', () => {
  test('counts files, however the calls group them, and not refused calls', async () => {
    const { verdict, write, shell } = under(FEW, rule('no-sudo', { run: 'sudo' }));
    for (const name of 'abcd') write(`src/old/${name}.ts`, 'x');
    for (const command of ['rm src/old/*', 'rm -r src/old', 'find src -name "*.ts" -delete', 'sudo rm src/a'])
      expect(await verdict(command), command).toBe('deny');
    expect(await verdict('rm src/a src/b notes.txt')).toBe('none');
    expect(await verdict('rm src/c; rm src/d')).toBe('deny');
    expect(await verdict('rm src/c', SUBAGENT)).toBe('none');
    expect((await shell('rm src/d')).reason).toContain("3 of the session's 3 are used");
    expect(await verdict('rm src/d', { session_id: 's2' })).toBe('none');
  });

  test('counts calls for a rule on a tool', async () => {
    const { verdict } = under(rule('few', { tool: 'Bash' }, { limit: 2 }));
    expect([await verdict('ls; ls; ls'), await verdict('ls'), await verdict('ls')]).toEqual(['none', 'none', 'deny']);
  });

  test('lets no more parallel calls through than it allows', async () => {
    const { verdict } = under(FEW);
    const verdicts = await Promise.all(Array.from({ length: 30 }, (_, n) => verdict(`rm src/${n}`)));
    expect(verdicts.filter((one) => one === 'none')).toHaveLength(3);
  });

  test('keeps a place for a call that waits for a person, until the turn ends', async () => {
    const { verdict, stop } = under(FEW, CAREFUL);
    expect(await verdict('rm -v src/a src/b src/c')).toBe('ask');
    expect(await verdict('rm src/d')).toBe('deny');
    await stop();
    expect(await verdict('rm src/a src/b src/c')).toBe('none');
  });

  test('stores no more after many calls than after one', async () => {
    const { verdict, store } = under(KEEP_IN, { ...FEW, limit: 1000 });
    const size = () => JSON.stringify(store.get().recall('s1', 'rules.memory.user')).length;
    await verdict('cat customers/0; rm src/0');
    const first = size();
    for (let n = 1; n < 9; n++) await verdict(`cat customers/${n}; rm src/${n}`);
    expect(size()).toBe(first);
  });
});

test.each([
  ['deny', 'deny'],
  ['allow', 'none'],
])('on_error: %s decides when the memory cannot be read or written', async (on_error, expected) => {
  const { verdict, store, clock } = under(...[KEEP_IN, TEST_FIRST, FEW].map((one) => ({ ...one, on_error })));
  store.get().remember('s1', 'rules.memory.user', 'damaged', clock.now);
  for (const command of [SEND, 'git push', 'rm src/a']) expect(await verdict(command), command).toBe(expected);
  expect(await verdict('ls')).toBe('none');

  vi.spyOn(store.get(), 'commit').mockImplementation(() => {
    throw new Error('database or disk is full');
  });
  for (const command of ['rm src/a', 'cat customers/a.csv'])
    expect(await verdict(command, { session_id: 's2' }), command).toBe(expected);
});

test('an example can be a sequence of calls', () => {
  const examples = (match, pass) => ({ examples: { match, pass } });
  const results = runExamples(
    compiled(
      { ...KEEP_IN, ...examples([[{ read: 'customers/a.csv' }, SEND]], [SEND, ['cat README.md', SEND]]) },
      { ...FEW, ...examples([[{ command: 'rm src/a', times: 4 }]], [[{ command: 'rm src/a', times: 3 }]]) },
      {
        ...TEST_FIRST,
        ...examples([[{ command: 'npm test', failed: true }, 'git push']], [['npm test', 'git push'], ['git push']]),
      },
    ),
  );
  expect(results.total).toBe(8);
  expect(results.failures.map(({ message }) => message)).toEqual([
    expect.stringMatching(/^test-first: "git push" should pass, but matches/),
  ]);
});

test('a backtest replays each session with a memory of its own', async () => {
  const { verdict, store, home } = under();
  await verdict('cat customers/a.csv');
  await verdict(SEND, { session_id: 's2' });
  for (const command of [SEND, 'git push', 'npm test', 'git push', 'rm src/a src/b src/c', 'rm src/d'])
    await verdict(command);
  const { policy } = compiled(KEEP_IN, TEST_FIRST, FEW);
  const { rules } = await replay(store.get().history.since(0), undefined, policy, (past) => worldOfPast(past, home));
  expect(rules.map((one) => `${one.rule} ${one.newly_refused}`)).toEqual(['keep-in 1', 'test-first 1', 'few 1']);
});

test('so does a backtest of transcripts', async () => {
  const { write, project, home } = under();
  const line = ([sessionId, command], n) => {
    const content = [{ type: 'tool_use', id: `t${n}`, name: 'Bash', input: { command } }];
    return JSON.stringify({ cwd: project, sessionId, message: { content } });
  };
  const calls = [
    ['s1', 'cat customers/a.csv'],
    ['s2', SEND],
    ['s1', SEND],
  ];
  const past = callsInTranscripts(write('log.jsonl', calls.map(line).join('\n')), 0);
  const replayed = await replay(past, undefined, compiled(KEEP_IN).policy, (one) => worldOfPast(one, home));
  expect(replayed).toMatchObject({ calls: 3, newly_refused: 1 });
});

test('each needs devices of level 2, and a changed limit shows in the diff', () => {
  for (const one of [KEEP_IN, TEST_FIRST, FEW]) expect(featureLevelOf(CompiledPolicy, compiled(one).policy)).toBe(2);
  expect(diffPolicies(compiled(FEW).policy, compiled({ ...FEW, limit: 1 }).policy)).toMatchObject([
    { fields: [{ field: 'limit', before: 3, after: 1 }], effect: 'It blocks other calls than before.' },
  ]);
});

test('mistakes under after, and a limit of none, are errors', () => {
  expect(() => compiled(rule('a', { fetch: '*', after: { tool: 'Bash(curl:*)' } }))).toThrow(/Bash\(curl/);
  expect(() => compiled({ ...FEW, limit: 0 })).toThrow(/at least 1/);
  expect(() => compiled(rule('a', { state: 'test_green' }))).toThrow(/tests_green/);
});
