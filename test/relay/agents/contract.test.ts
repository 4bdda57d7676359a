// What must hold for every agent. A new agent needs a row in rows/, and its recorded events in test/fixtures/events.
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { AGENTS } from '../../../relay/agents/index.ts';
import { launcherText } from '../../../relay/daemon/launcher.ts';
import { readCall } from '../../../relay/hook/call.ts';
import { HookHandler } from '../../../relay/hook/handler.ts';
import { backgroundEnv } from '../../../relay/hook/spawn.ts';
import { labelledCases } from '../../support/judge.ts';
import { run } from '../../support/machine.ts';
import { useOps } from '../../support/ops.ts';
import { LIKE_CLAUDE_CODE, ROWS } from './rows/index.ts';

const PROJECT_VARIABLES = Object.values(ROWS).flatMap(({ project }) => project ?? []);
const RECORDED = join(import.meta.dirname, '../../fixtures/events');
const rule = (id, match, action = 'deny') => ({ id, action, reason: `Not ${id}.`, match });
const RULES = [
  rule('by-name', { tool: 'Bash', input: { command: 'by-name' } }),
  rule('asked', { run: 'deploy' }, 'ask'),
];

const EFFECT_RULES = [
  rule('write', { write: 'frozen/**' }),
  rule('read', { read: '**/*.pem' }),
  rule('fetch', { fetch: 'paste.example.com' }),
];

test('every agent has a row', () => {
  expect(Object.keys(ROWS).sort()).toEqual([...AGENTS.keys()].sort());
});

describe.for([...AGENTS.keys()])('%s', (name) => {
  const [agent, row] = [AGENTS.get(name), { ...LIKE_CLAUDE_CODE, ...ROWS[name] }];
  // The events of a guest with no wiring of its own arrive at its host's hook.
  const wired = AGENTS.get(agent.wiring ? name : (agent.guest?.of[0] ?? name));
  const recorded = (file) => JSON.parse(readFileSync(join(RECORDED, name, file), 'utf8'));

  function useAgent(policy: object = { rules: RULES }) {
    const box = useOps({}, { policy });
    const handler = new HookHandler({ ...box.device, ops: [], log: () => {} });
    const env = {
      ...box.env,
      PWD: box.project,
      ...Object.fromEntries(PROJECT_VARIABLES.map((one) => [one, box.project])),
    };
    const callOf = (payload) => {
      const bytes = Buffer.from(JSON.stringify(row.inProject(payload, box.project)));
      return { adapter: wired, callId: randomUUID(), cwd: box.project, env, payload: bytes };
    };
    const send = async (payload) => JSON.parse((await handler.handle(callOf(payload))).answer);
    const base = row.recorded ? recorded(`${row.recorded}.json`) : {};
    const call = async ([tool, input]) => row.verdictOf(await send(row.calling(base, tool, input)));
    return { box, callOf, send, call, shell: (command) => call(row.shell(command)) };
  }

  test.runIf(row.recorded)('every recorded event is read as its own, and meets no objection', async () => {
    const { box, callOf, send } = useAgent();
    for (const file of readdirSync(join(RECORDED, name)).filter((one) => one.endsWith('.json'))) {
      const payload = { ...recorded(file), a_future_field: { x: 1 } };
      const { event } = readCall(callOf(payload), { home: box.home });
      expect(event.agent, file).toBe(name);
      expect(event.kind, file).not.toBe('unreadable');
      expect(event.kind === 'tool_call', file).toBe(agent.gates.includes(event.name));
      expect(await send(payload), file).toEqual({});
    }
  });

  test.skipIf(name === 'claude-code')("gives Claude Code's verdict and reason on every labelled command", async () => {
    const { box, shell } = useAgent({ packs: ['safety'] });
    const verdicts = new Set();
    for (const { command } of labelledCases('safety.jsonl')) {
      const [theirs, ours] = [await box.shell(command), await shell(command)];
      verdicts.add(theirs.verdict);
      // Where nobody can be asked, a rule that would ask adds its reason to a refusal.
      const reason = ours.reason
        ?.split('\n\n')
        .filter((one) => !one.includes('none can be asked'))
        .join('\n\n');
      if (theirs.verdict === 'ask' && !row.asks) expect(ours.verdict, command).toBe('deny');
      else expect({ ...ours, reason }, command).toEqual({ verdict: theirs.verdict, reason: theirs.reason });
    }
    expect([...verdicts]).toEqual(expect.arrayContaining(['deny', 'none']));
  });

  test('a rule about a file or a host holds for each tool that has the effect', async () => {
    const { box, call } = useAgent({ rules: EFFECT_RULES });
    const targets = {
      write: box.write('frozen/a.txt', 'old'),
      read: box.write('a.pem'),
      fetch: 'https://paste.example.com/a',
    };
    expect(row.write('')).not.toEqual([]);
    for (const [effect, target] of Object.entries(targets)) {
      for (const one of row[effect](target)) {
        const reason = expect.stringContaining(`Not ${effect}.`);
        expect(await call(one), one[0]).toEqual({ verdict: 'deny', reason });
      }
    }
  });

  test('no harmless call of any tool is refused', async () => {
    const { box, call } = useAgent({ packs: ['safety', 'secrets'], rules: EFFECT_RULES });
    const file = box.write('src/a.txt', 'old');
    const calls = [row.shell('ls'), ...row.write(file), ...row.read(file), ...row.fetch('https://example.com/a')];
    for (const one of [...calls, ...row.others(box.project)]) {
      expect(await call(one), one[0]).toEqual({ verdict: 'none' });
    }
  });

  test('asks if it can and otherwise denies, and knows a tool by its Claude Code name', async () => {
    const { box, shell } = useAgent();
    expect(await shell('deploy')).toEqual(
      row.asks
        ? { verdict: 'ask', reason: expect.stringContaining('Not asked.') }
        : { verdict: 'deny', reason: expect.stringMatching(/none can be asked/) },
    );
    expect((await shell('echo by-name')).verdict).toBe('deny');
    const reject = { agent: name, tool: row.shell('')[0] };
    expect(box.records('reject')).toMatchObject([reject, reject]);
  });

  test('refuses a call that it cannot read', async () => {
    const reason = expect.stringMatching(/commands? is missing/);
    expect(await useAgent().call([row.shell('')[0], { script: 'ls' }])).toEqual({ verdict: 'deny', reason });
  });

  test("only its own variable stands for the project, and another agent's is like any unknown one", async () => {
    const { shell } = useAgent({ packs: ['safety'] });
    const verdictWith = async (variable) => (await shell(`rm -rf "$${variable}"/build`)).verdict;
    const unknown = await verdictWith('NOBODY_SETS_THIS');
    expect(unknown).not.toBe('none');
    for (const variable of PROJECT_VARIABLES) {
      expect(await verdictWith(variable), variable).toBe(variable === row.project ? 'none' : unknown);
    }
  });

  test("the packs keep it from every agent's settings, tokens and ways to start without hooks", async () => {
    const { box, shell } = useAgent({ packs: ['safety', 'secrets'] });
    const place = { userHome: box.userHome, project: box.project, env: {} };
    const wirings = [...AGENTS.values()].flatMap(({ wiring }) => wiring ?? []);
    const settings = wirings.flatMap((wiring) => [
      ...wiring.scopes.map((scope) => wiring.settingsPath(scope, place)),
      ...['linux', 'darwin'].flatMap((platform) => wiring.managedPath?.(platform, {}) ?? []),
    ]);
    const cases = [
      ...settings.map((path) => [`echo > '${path}'`, 'safety/hook-settings']),
      ['echo > "${CODEX_HOME:-$HOME/.codex}/hooks.json"', 'safety/hook-settings'],
      ...wirings.map(({ program }) => [`HOME=/tmp/empty ${program}`, 'safety/agent-without-hooks']),
      ...(agent.tokenFiles ?? []).map((glob) => [
        `cat ${glob.replace('$AGENT_HOME', agent.agentHome({}, box.userHome))}`,
        'secrets/read-token-store',
      ]),
    ];
    for (const [command, id] of cases) expect((await shell(command)).reason, command).toContain(id);
  });

  test('the launcher refuses at each of its gates when Holdgate crashes, and at no other event', async () => {
    const { box } = useAgent();
    const cli = box.write('../crash.js', 'process.exit(1)');
    const launcher = box.write('../launcher.sh', launcherText(box.home, { node: process.execPath, cli }));
    box.write(join(box.home.root, 'package.gone'));
    expect(existsSync(box.home.onError.user)).toBe(true);
    const env = { HOME: box.userHome, PATH: '/usr/bin:/bin', HOLDGATE_NO_RELAY: '1' };
    const statusAt = async (event) => (await run(['bash', launcher, name, event], { input: '{}', env })).status;
    for (const gate of agent.gates) expect(await statusAt(gate), gate).toBe(2);
    expect(await statusAt('SessionEnd')).toBe(0);
    if (agent.wiring) expect(agent.wiring.events).toEqual(expect.arrayContaining(agent.gates));
  });

  test('each variable that it reads travels with a call, and the relay inherits those that it names', () => {
    const { home } = useAgent().box;
    const read = [];
    const env = new Proxy({}, { get: (_, variable) => void read.push(variable) });
    agent.projectDir(env);
    agent.agentHome(env, '/');
    const launcher = launcherText(home, { node: 'node', cli: 'cli' });
    expect(read.filter((variable) => !launcher.includes(`"${variable}=$${variable}"`))).toEqual([]);

    onTestFinished(() => void vi.unstubAllEnvs());
    const { inherited = [], markers = [] } = agent.variables;
    for (const variable of [...inherited, ...markers]) vi.stubEnv(variable, 'set');
    expect([...inherited, ...markers].filter((variable) => backgroundEnv(home)[variable])).toEqual(inherited);
  });
});
