// The plugin inside the real Claude Code: who delivers each event, and that the outcome never depends on it.
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { canaryPolicy, PATIENTLY, useMachine } from '../support/fixtures.ts';
import { run } from '../support/machine.ts';
import { CLAUDE, claude, PLUGIN, pluginArgs, QUIET, watchLauncher } from './claude.ts';
import { tool } from './mock-model.ts';

const bash = (command) => tool('Bash', { command });

const POLICY = `${canaryPolicy()}
  - { id: asked, action: ask, reason: Ask first., match: { write: [asked] } }
  - { id: warned, action: warn, reason: Mind that file., match: { write: [warned] } }
  - { id: helpers, action: deny, reason: Not for helpers., match: { write: [helper], actor: general-purpose } }
`;

/** A copy of the plugin with one of its lines changed. */
function alteredPlugin(machine, from: string, to: string) {
  const args = pluginArgs(machine);
  const gate = join(args[1], 'hooks/gate.ts');
  expect(machine.read(gate)).toContain(from);
  machine.write(gate, machine.read(gate).replace(from, to));
  return args;
}

async function workThrough({ plugin = false, relay = true }) {
  const machine = useMachine({ user: 'a user' });
  await machine.enforce(POLICY);
  if (!relay) await machine.must(['relay', 'stop']);
  const launched = watchLauncher(machine);
  machine.write('frozen/.keep', '');
  const { requests } = await claude(
    machine,
    {
      lead: [
        [bash('touch canary'), bash('echo > asked')],
        bash('echo > warned; exit 3'),
        tool('Agent', { description: 'work', prompt: 'WORKER go', run_in_background: false }),
        bash('cd frozen'),
        bash('echo > moved'),
      ],
      subagents: { WORKER: [bash('echo > helper'), bash('echo > allowed')] },
    },
    { args: plugin ? pluginArgs(machine) : [], env: { HOLDGATE_NO_RELAY: '1' } },
  );
  using store = new DatabaseSync(join(machine.holdgateHome, 'relay.db'));
  const answers = store.prepare('SELECT answer FROM answers').all();
  const told = JSON.stringify(requests.at(-1).body.messages);
  return {
    launchedForTools: launched().filter((event) => event.includes('ToolUse')).length,
    outcome: {
      files: ['canary', 'asked', 'warned', 'helper', 'allowed', 'frozen/moved'].filter(machine.has),
      rejects: (await machine.rejects()).map(({ rule }) => rule).sort(),
      answers: answers.map(({ answer }) => answer.replaceAll(machine.root, '')).sort(),
      told: ['Leave it alone.', 'Ask first.', 'Mind that file.'].map((text) => told.split(text).length - 1),
    },
  };
}

test('plugin, launcher and fallback give identical answers, and the plugin starts no process', async () => {
  const launcher = await workThrough({});
  expect(launcher.outcome).toMatchObject({
    files: ['warned', 'allowed'],
    rejects: ['asked', 'frozen', 'helpers', 'no-touch', 'warned'],
    told: [1, 1, 1],
  });
  expect(launcher.launchedForTools).toBe(12);
  expect((await workThrough({ plugin: true, relay: false })).outcome).toEqual(launcher.outcome);

  // The client does not wait for a plugin's settings, so on a busy machine the launcher may run as well.
  const launches = [];
  while (launches.length < 3 && !launches.includes(0)) {
    const plugin = await workThrough({ plugin: true });
    expect(plugin.outcome).toEqual(launcher.outcome);
    launches.push(plugin.launchedForTools);
  }
  expect(launches).toContain(0);
});

const OWNS = "if (!(await owns($, 'PreToolUse', e.tool))) return next(e);";

test.for([
  ['does not load', OWNS, `${OWNS} ]`],
  ['is restarted during a call', OWNS, 'claim = undefined; throw new Error("restarted");'],
  ['fails to take the launcher out', 'withoutLauncher(read.value, claim)', 'read.value'],
])('a plugin that %s loses nothing, and nothing counts twice', async ([, from, to]) => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy());
  await claude(
    machine,
    { lead: [bash('touch canary'), bash('echo > allowed')] },
    { args: alteredPlugin(machine, from, to) },
  );
  expect([machine.has('canary'), machine.has('allowed')]).toEqual([false, true]);
  expect(await machine.rejects()).toHaveLength(1);
});

test('a frozen relay changes no verdict, and a slow check runs once', async () => {
  const machine = useMachine();
  const script = JSON.stringify(['/bin/sh', '-c', `echo ran >> ${machine.root}/runs; sleep 2.5; exit 1`]);
  await machine.enforce(
    `${canaryPolicy()}  - { id: slow, action: deny, reason: Slow., match: { write: [slow] }, script: ${script} }\n`,
  );
  const { pid } = (await machine.status()).relay;
  const signalling = (signal, turn) => () => process.kill(pid, signal) && turn;
  const lead = [bash('echo > slow'), signalling('SIGSTOP', bash('touch canary')), signalling('SIGCONT', bash('true'))];
  await claude(machine, { lead }, { args: pluginArgs(machine), env: { HOLDGATE_NO_RELAY: '1' } });
  expect(['slow', 'canary'].filter(machine.has)).toEqual([]);
  expect(machine.read(`${machine.root}/runs`)).toBe('ran\n');
  expect((await machine.rejects()).map(({ rule }) => rule)).toEqual(['slow', 'no-touch']);
});

test("installed from the repository as a marketplace, it leaves the user's own hooks and MCP calls as they were", async () => {
  const machine = useMachine();
  const own = { type: 'command', command: 'grep -q theirs && { echo No. >&2; exit 2; } || true' };
  machine.write(machine.settingsPath, JSON.stringify({ hooks: { PreToolUse: [{ hooks: [own] }] } }));
  await machine.enforce(`${canaryPolicy()}  - { id: mcp, action: deny, reason: No., match: { tool: "mcp__*" } }\n`);
  for (const args of [
    ['marketplace', 'add', join(PLUGIN, '..')],
    ['install', 'holdgate@holdgate'],
  ]) {
    expect(
      await run([CLAUDE, 'plugin', ...args], { cwd: machine.project, env: { ...machine.env, ...QUIET } }),
    ).toMatchObject({ status: 0 });
  }
  const launched = watchLauncher(machine);
  const mcpServers = { notes: { command: join(machine.holdgateHome, 'bin/holdgate'), args: ['mcp'] } };
  const lead = [
    bash('touch canary'),
    bash('echo > theirs'),
    bash('echo > allowed'),
    tool('mcp__notes__note', { text: 'x' }),
  ];
  await claude(machine, { lead }, { args: ['--mcp-config', JSON.stringify({ mcpServers })] });
  expect(['canary', 'theirs', 'allowed'].filter(machine.has)).toEqual(['allowed']);
  expect((await machine.rejects()).map(({ rule }) => rule)).toEqual(['no-touch', 'mcp']);
  expect(launched()).toContain('PreToolUse');
});

test('a settings change that the safety pack refuses does not release the plugin', async () => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy('mode: enforce\npacks: [safety]'));
  const removeHooks = async () => {
    const refused = async () => {
      const tools = (await machine.rejects()).map((reject) => reject.tool);
      if (tools.length === 0) machine.write(machine.settingsPath, '{}');
      return tools;
    };
    await expect.poll(refused, { ...PATIENTLY, interval: 4000 }).toContain('ConfigChange');
    return bash('touch canary');
  };
  await claude(machine, { lead: [removeHooks, bash('echo > allowed')] }, { args: pluginArgs(machine) });
  expect(['canary', 'allowed'].filter(machine.has)).toEqual(['allowed']);
});
