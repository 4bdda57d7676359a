import { expect, test } from 'vitest';
import { SUBAGENT, useOps } from '../../../support/ops.ts';

async function indicators(box) {
  await box.stop();
  return box.records('completion').at(-1).indicators;
}
const printed = (stdout) => ({ tool_response: { stdout, stderr: '', interrupted: false } });
const failed = (box, command) => box.send('PostToolUseFailure.Bash', { tool_input: { command } });

/** The commands after which the tests count as green. Outside git, so that a Stop runs no program. */
async function greenAfter(runs) {
  const box = useOps({ completion: {} });
  const green = [];
  for (const [index, [command, output = '']] of runs.entries()) {
    const fields = { session_id: `s${index}` };
    const outside = { env: { CLAUDE_PROJECT_DIR: '/' } };
    await box.ran(command, { ...fields, ...printed(output) });
    await box.stop({ ...fields, cwd: '/' }, outside);
    if (box.records('completion').at(-1).indicators.tests_green) green.push(command);
  }
  return green;
}

test('the usual runners are known, and talk of them is not', async () => {
  const runners = `npm test; npm run test:unit; pnpm -r test; yarn test; bun test; npx vitest run; npx playwright test;
    node --test; deno test; pytest -x; python3 -m pytest; python -m unittest discover; uv run pytest; tox;
    python manage.py test; go test ./...; cargo test; cargo +nightly nextest run; mvn -q clean verify;
    ./gradlew :app:test; sbt test; dotnet test; bundle exec rspec; bin/rails test; vendor/bin/phpunit; php artisan test;
    mix test; swift test; xcodebuild -scheme App test; flutter test; ctest; make -j4 check; bazel test //...;
    zig build test; cd api && CI=1 timeout 60 npm test 2>&1`.split(/;\s+/);
  const others = ['echo npm test', 'npm install vitest', 'pytest --collect-only', 'cargo test --no-run', 'test -f a'];
  others.push('npm test -- --help', 'npm run test:unit -- --listTests', 'cargo test -- --list');
  expect(await greenAfter([...runners, ...others].map((command) => [command]))).toEqual(runners);
});

test('where the exit code is hidden, the output decides', async () => {
  const green = [
    ['npm test | tail', 'Tests  12 passed (12)'],
    ['cargo test 2>&1 | tail', 'test result: ok. 3 passed; 0 failed; 1 ignored'],
    ['npm test 2>&1 | tee out.txt', 'Tests  12 passed (12)'],
    ['npm test && rm -rf coverage dist src/__pycache__', ''],
    ['go test ./... | tee out.log', 'ok  \tshop\t0.1s'],
    ['mvn test | tail', 'Tests run: 4, Failures: 0, Errors: 0\nBUILD SUCCESS'],
  ];
  const red = [
    ['pytest | tail', '1 failed, 11 passed'],
    ['go test ./... || true', 'ok  \ta\nFAIL\tb'],
    ['node --test; echo done', '# pass 3\n# fail 1'],
    ['dotnet test | tail', 'Failed:     2, Passed:     9'],
    ['npm test > /dev/null || true', ''],
    ['npm test && touch a.ts', 'passed'],
  ];
  expect(await greenAfter([...green, ...red])).toEqual(green.map(([command]) => command));
});

test('tests are green by the latest run after the last edit, in this turn', async () => {
  const box = useOps({ completion: {} });
  const steps = [
    [() => box.ran('npm test', SUBAGENT), true],
    [() => box.edit('README.md'), true],
    [() => box.edit('a.ts'), false],
    [() => box.after('Bash', { command: 'npm test', run_in_background: true }), false],
    [() => box.ran('npm test'), true],
    [() => failed(box, 'npm test'), false],
    [() => box.ran('npm test'), true],
    [() => box.send('UserPromptSubmit.task-notification'), true],
    [() => box.prompt('next'), false],
  ];
  for (const [step, green] of steps) {
    await step();
    expect((await indicators(box)).tests_green, String(step)).toBe(green);
  }
});

test('all six are recorded, and without strict only the user is told', async () => {
  const box = useOps({ completion: { tree_ignore: ['*.lock'], ticket: { run: 'tracker done' } } });
  await box.edit('a.ts');
  await box.ran('gh issue close 4');
  expect((await box.stop()).answer).toEqual({ systemMessage: expect.stringContaining('no test run has passed') });
  expect(Object.values(await indicators(box))).toEqual(Array(6).fill(false));
  await box.edit('docs/a.md');
  await box.after('Skill', { skill: 'simplify' });
  await box.ran('npm test && holdgate marker create done && tracker done 4');
  box.git('add', '.');
  box.git('commit', '-qm', 'Work');
  box.write('a.lock');
  expect(Object.values(await indicators(box))).toEqual(Array(6).fill(true));
});

test('strict continues a turn that changed code, names what is missing, and stops at the cap', async () => {
  const box = useOps({ completion: { strict: true, require: ['tests_green', 'docs_touched', 'tree_clean'] } });
  await box.edit('docs/a.md');
  expect((await box.stop()).answer).toEqual({});
  await box.edit('a.ts');
  expect((await box.stop()).reason).toMatch(/Matched: tests_green, tree_clean\n/);
  expect((await box.send('Stop.background-running')).verdict).toBe('none');
  expect((await box.stop({ last_assistant_message: 'Blocked.\nEXIT_SIGNAL: true' })).verdict).toBe('none');
  await box.edit('a.ts');
  expect([(await box.stop()).verdict, (await box.stop()).verdict]).toEqual(['block', 'none']);
  await box.prompt('again');
  await box.edit('a.ts');
  expect([(await box.stop()).verdict, (await box.stop({ session_id: 's2' })).verdict]).toEqual(['block', 'none']);
});

test("an exit signal outlasts another op's hold, but not another edit", async () => {
  const box = useOps({ completion: { strict: true }, exit_hold: {} });
  await box.edit('a.ts');
  expect((await box.stop({ last_assistant_message: 'EXIT_SIGNAL: true' })).reason).not.toContain('completion');
  expect((await box.stop({ stop_hook_active: true, last_assistant_message: 'Posted.' })).verdict).toBe('none');
  expect(box.records('completion').at(-1).exit_signal).toBe(true);
  await box.edit('a.ts');
  expect((await box.stop()).reason).toContain('completion');
});

test('the user is not told the same again after each notification', async () => {
  const box = useOps({ completion: {} });
  const told = async () => (await box.stop()).notice !== undefined;
  await box.edit('a.ts');
  expect(await told()).toBe(true);
  await box.send('UserPromptSubmit.task-notification');
  expect(await told()).toBe(false);
  await box.edit('a.ts');
  expect(await told()).toBe(true);
});
