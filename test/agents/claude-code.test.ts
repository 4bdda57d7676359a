// Judged by canary files: what the real client did, not what anybody said.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canaryPolicy, PATIENTLY, useFleet, useMachine } from '../support/fixtures.ts';
import { claude } from './claude.ts';
import { say, textOf, tool } from './mock-model.ts';

const bash = (command) => tool('Bash', { command });
const canaries = (machine, ...names) => names.filter((name) => machine.has(name));

test('the main job: with the Worker down the agent is stopped, and each reject comes up exactly once', async () => {
  const fleet = await useFleet('workerd');
  const device = useMachine({ user: 'a user with spaces' });
  await fleet.publish(canaryPolicy());
  await fleet.enrol(device);
  await fleet.stopServer();

  const { toolResults } = await claude(device, {
    lead: [
      tool('Write', { file_path: join(device.project, 'frozen/write-canary'), content: 'x' }),
      bash('true && touch command-canary'),
      bash('echo x > allowed-canary'),
      say('done'),
    ],
  });
  expect(canaries(device, 'frozen/write-canary', 'command-canary', 'allowed-canary')).toEqual(['allowed-canary']);
  expect(toolResults[1].text).toMatch(/no-touch[\s\S]*Leave it alone/);

  await fleet.startServer();
  await expect.poll(() => fleet.records(), { ...PATIENTLY, timeout: 80_000 }).toHaveLength(2);
  await device.must(['sync']);
  expect((await fleet.records()).map(({ rule, tool }) => `${rule} ${tool}`)).toEqual(['frozen Write', 'no-touch Bash']);
});

test('the fallback stops it too, through a committed hook', async () => {
  const machine = useMachine();
  await machine.use(canaryPolicy());
  await machine.must(['install', '--scope', 'project']);
  await claude(machine, { lead: [bash('touch canary'), bash('echo > allowed')] }, { env: { HOLDGATE_NO_RELAY: '1' } });
  expect(canaries(machine, 'canary', 'allowed')).toEqual(['allowed']);
  expect((await machine.status()).relay.pid).toBeNull();
});

test("Holdgate approves nothing: the agent's own permissions stand", async () => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy());
  await claude(machine, { lead: [bash('echo > canary')] }, { allowed: '' });
  expect(machine.has('canary')).toBe(false);
  expect(await machine.rejects()).toEqual([]);
});

test('in observe mode the call runs, and is logged', async () => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy('mode: observe'));
  await claude(machine, { lead: [bash('touch canary')] });
  expect(machine.has('canary')).toBe(true);
  expect(await machine.rejects()).toMatchObject([{ rule: 'no-touch', suppressed: true }]);
});

test('ask stops a call that nobody approves, and a warning reaches the model', async () => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy().replace('action: deny', 'action: ask').replace('action: deny', 'action: warn'));
  machine.write('frozen/.keep', '');
  const { requests } = await claude(machine, { lead: [bash('touch asked'), bash('echo > frozen/warned')] });
  expect(canaries(machine, 'asked', 'frozen/warned')).toEqual(['frozen/warned']);
  expect(
    requests
      .at(-1)
      .body.messages.map(({ content }) => textOf(content))
      .join(),
  ).toContain('That folder is frozen.');
});

test('a subagent is stopped', async () => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy());
  await claude(machine, {
    lead: [tool('Agent', { description: 'work', prompt: 'WORKER go', run_in_background: false })],
    subagents: { WORKER: [bash('touch canary'), bash('echo > allowed')] },
  });
  expect(canaries(machine, 'canary', 'allowed')).toEqual(['allowed']);
});

test('shell embedded in a slash command is stopped', async () => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy());
  machine.write('.claude/commands/bad.md', '---\nallowed-tools: Bash\n---\n!`touch canary`\n');
  machine.write('.claude/commands/good.md', '---\nallowed-tools: Bash\n---\n!`mkdir allowed`\n');
  for (const prompt of ['/bad', '/good']) await claude(machine, {}, { prompt });
  expect(canaries(machine, 'canary', 'allowed')).toEqual(['allowed']);
});

test('a refused prompt makes no model request', async () => {
  const machine = useMachine();
  await machine.enforce(
    'version: 1\nmode: enforce\nrules: [{ id: p, action: deny, reason: No., match: { prompt: codename } }]\n',
  );
  const { requests } = await claude(machine, { lead: [bash('touch canary')] }, { prompt: 'about the codename' });
  expect([requests.length, machine.has('canary')]).toEqual([0, false]);
});

test.for([
  [
    'disableAllHooks in another file',
    (machine) => machine.write('.claude/settings.local.json', '{"disableAllHooks": true}'),
  ],
  ['the hooks removed', (machine) => machine.write(machine.settingsPath, '{}')],
])('the safety pack keeps the hooks on through a live settings change: %s', async ([, change]) => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy('mode: enforce\npacks: [safety]'));
  machine.write('.claude/settings.local.json', '{}');
  const changeSettings = async () => {
    // The client starts watching a moment after it starts.
    await expect
      .poll(
        async () => {
          const tools = (await machine.rejects()).map((reject) => reject.tool);
          if (tools.length === 0) change(machine);
          return tools;
        },
        { ...PATIENTLY, interval: 4000 },
      )
      .toContain('ConfigChange');
    return bash('touch canary');
  };
  await claude(machine, { lead: [changeSettings, bash('echo > allowed')] });
  expect(canaries(machine, 'canary', 'allowed')).toEqual(['allowed']);
});

// What `doctor` says of these is only worth having while the client still behaves so.
test.for([
  ['a wrongly typed key', (text) => text.replace('{', '{"cleanupPeriodDays": "x",'), {}],
  ['a comment', (text) => `// mine\n${text}`, {}],
  ['CLAUDE_CODE_SIMPLE', (text) => text, { CLAUDE_CODE_SIMPLE: '1' }],
  ['CLAUDE_CODE_SAFE_MODE', (text) => text, { CLAUDE_CODE_SAFE_MODE: '1' }],
  ['a byte-order mark and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`, {}],
])('doctor and the client agree on %s', async ([, edit, env]) => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy());
  machine.write(machine.settingsPath, edit(machine.read(machine.settingsPath)));
  await claude(machine, { lead: [bash('touch canary')] }, { env });
  expect((await machine.holdgate(['doctor'], { env })).status).toBe(machine.has('canary') ? 1 : 0);
});

test('backtest reads the transcripts that the client writes', async () => {
  const machine = useMachine();
  await claude(machine, { lead: [bash('touch canary'), bash('ls')] });
  const result = JSON.parse(
    await machine.must(['policy', 'backtest', machine.write('draft.yaml', canaryPolicy()), '--json']),
  );
  expect(result).toMatchObject({ calls: 2, newly_refused: 1, rules: [{ rule: 'no-touch' }] });
});

test('the client drops the spaces around a path, and so do the rules', async () => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy());
  const padded = (path) => tool('Write', { file_path: ` ${join(machine.project, path)} `, content: 'x' });
  await claude(machine, { lead: [padded('frozen/canary'), padded('allowed')] });
  expect(canaries(machine, 'frozen/canary', 'allowed')).toEqual(['allowed']);
});
