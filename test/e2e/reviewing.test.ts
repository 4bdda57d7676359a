// Reviewing a policy's change with the built commands, on a machine that has no signing key.
import { expect, test } from 'vitest';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';

const added = (fields) =>
  `  - ${JSON.stringify({ id: 'no-tests', action: 'deny', reason: 'No.', match: { run: 'npm test' }, ...fields })}\n`;

test("a viewer's token shows what a policy changes, and cannot publish it", async () => {
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy());
  const created = await fleet.admin.must(['fleet', 'token', 'create', 'ci', '--role', 'viewer', '--json']);
  const ci = useMachine();
  Object.assign(ci.env, { HOLDGATE_URL: fleet.url, HOLDGATE_ADMIN_TOKEN: JSON.parse(created).token });
  const file = ci.write('next.yaml', canaryPolicy() + added({}));

  const changes = [{ name: 'no-tests', change: 'added', effect: 'It starts to block.' }];
  expect(JSON.parse(await ci.must(['policy', 'diff', file, '--json']))).toMatchObject({ serial: 1, changes });
  const dryRun = ['policy', 'publish', file, '--dry-run'];
  expect(JSON.parse(await ci.must([...dryRun, '--json']))).toMatchObject({ serial: null, changes });
  expect(await ci.must([...dryRun, '--markdown'])).toMatch(
    /^### .*\n\n1 rule added\.\n\n```diff\n.*\n\+ rule no-tests/,
  );
  expect((await ci.holdgate(['policy', 'publish', file])).stderr).toContain("needs the fleet's signing key");
  expect((await fleet.get('/fleet')).serial).toBe(1);
});

test('two files are compared without a server, and their text stays inside the code block', async () => {
  const machine = useMachine();
  // The earlier file has a rule that can never match, which the change mends.
  const before = machine.write('old.yaml', canaryPolicy() + added({ id: 'dead', match: { tool: 'Bash(curl:*)' } }));
  const after = machine.write('new.yaml', canaryPolicy() + added({ reason: 'a\n````\n@all <img src=x>' }));
  const lines = (await machine.must(['policy', 'diff', after, before, '--markdown'])).trimEnd().split('\n');
  expect(lines.slice(2)).toEqual([
    '1 rule added, 1 rule removed.',
    '',
    '`````diff',
    `@@ From ${before} to ${after} @@`,
    '+ rule no-tests: deny: a ⏎ ```` ⏎ @all <img src=x>',
    '    match: {"run":"npm test"}',
    '    It starts to block.',
    '- rule dead: deny: No.',
    '    match: {"tool":"Bash(curl:*)"}',
    '    It stops blocking.',
    '`````',
  ]);
});

test("an imported policy is explained for a prompt and for any agent's tool", async () => {
  const machine = useMachine();
  const permissions = { deny: ['Read(.env)', 'Bash(git push:*)'], allow: ['Bash(ls:*)'] };
  const settings = machine.write('given.json', `\uFEFF${JSON.stringify({ permissions })}\r\n`);
  const { stdout, stderr } = await machine.holdgate(['policy', 'import', settings]);
  expect(stderr).toContain('Made 2 rules; 1 not carried over.');
  machine.write('.env', '');
  const explain = ['explain', '--json', '--policy', machine.write('imported.yaml', stdout)];
  const explained = async (...args) => JSON.parse(await machine.must([...explain, ...args]));

  expect(await explained('--prompt', 'Summarise @.env')).toMatchObject({
    verdict: 'deny',
    effects: [{ paths: [{ access: 'read' }] }],
  });
  expect((await explained('--prompt', 'Say git push')).verdict).toBe('pass');
  const input = ['--input', '{"command": "git push"}'];
  expect((await explained('--agent', 'gemini', '--tool', 'run_shell_command', ...input)).verdict).toBe('deny');
  const { status, stderr: problem } = await machine.holdgate([...explain, '--tool', 'Read', ...input]);
  expect([status, problem]).toEqual([1, expect.stringMatching(/^[^\n]*no input for Read[^\n]*file_path[^\n]*\n$/)]);
});
