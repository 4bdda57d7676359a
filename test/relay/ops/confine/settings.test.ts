// What the confine op does to the agents' settings files. test/agents/confine.test.ts shows that the agents heed it.
import { describe, expect, test } from 'vitest';
import { compilePolicy } from '../../../../relay/cli/policy-file.ts';
import { backingOf } from '../../../../relay/ops/confine/backing.ts';
import { useFleet, useMachine } from '../../../support/fixtures.ts';
import { useOps } from '../../../support/ops.ts';
import { denying, needsSandbox } from '../../../support/sandbox.ts';
import { needsLinux } from '../../../support/system.ts';
import { signedIn } from '../../../support/visitor.ts';

const FROZEN = { frozen: { write: 'frozen/**' } };
const settingsOf = (machine) => JSON.parse(machine.read(machine.settingsPath));
const confineChecks = async (machine, options = {}) =>
  JSON.parse((await machine.holdgate(['doctor', '--json'], options)).stdout).checks.filter(
    ({ topic }) => topic === 'confine',
  );

async function useInstalled(settings, policy = denying(FROZEN)) {
  const machine = useMachine();
  machine.write(machine.settingsPath, settings);
  await machine.use(policy);
  return { machine, installed: await machine.holdgate(['install']) };
}

test.for([
  [{ match: { write: ['a/**', '~/b'] } }, 'yes', 'yes'],
  [{ match: { any: [{ read: 'a' }, { run: 'make' }] } }, 'partly', 'partly'],
  [{ match: { write: '**/*.lock' } }, 'no', 'yes'],
  [{ match: { write: ['a/**', '!a/b'] } }, 'no', 'yes'],
  [{ match: { write: { except: ['**'] } } }, 'no', 'yes'],
  [{ match: { write: { except: ['**/*.ts'] } } }, 'no', 'no'],
  [{ match: { read: { except: ['**'] } } }, 'no', 'no'],
  [{ match: { fetch: '*.example.com' } }, 'yes', 'no'],
  [{ match: { fetch: { except: ['example.com'] } } }, 'yes', 'yes'],
  [{ match: { fetch: ['*', '!example.com'] } }, 'yes', 'yes'],
  [{ match: { fetch: { except: ['*.example.com', '!bad.example.com'] } } }, 'no', 'yes'],
  [{ match: { delete: 'a/**' } }, 'no', 'no'],
  [{ match: { write: 'a/**', branch: 'main' } }, 'no', 'no'],
  [{ match: { write: 'a/**', not: { via: 'make.sh' } } }, 'no', 'no'],
  [{ match: { write: { path: 'a/**', loses: true } } }, 'no', 'no'],
  [{ match: { read: { path: 'a/**', unless: { shows: 'nothing' } } } }, 'no', 'no'],
  [{ action: 'ask' }, 'no', 'no'],
  [{ mode: 'observe' }, 'no', 'no'],
  [{ limit: 3 }, 'no', 'no'],
  [{ undoable: true }, 'no', 'no'],
  [{ exceptions: { max: '1h', by: 'user' } }, 'no', 'no'],
])('%j is backed by the agent: %s, and by run: %s', ([rule, agent, run]) => {
  const rules = [{ id: 'r', action: 'deny', reason: 'It is kept.', match: FROZEN.frozen, ...rule }];
  expect(backingOf(compilePolicy(denying({}, { rules }), 'test').policy)).toMatchObject([{ agent, run }]);
});

test('policy check says which rules the kernel backs, and why not the others', async () => {
  const machine = useMachine();
  const file = machine.write('p.json', denying({ ...FROZEN, push: { run: 'git push' } }));
  expect((await machine.must(['policy', 'check', file])).split('\n').slice(-5)).toEqual([
    'The kernel backs:',
    "  frozen: agent's sandbox yes, run --confine yes",
    'It cannot back:',
    '  push (the kernel sees only paths and hosts)',
    '',
  ]);
});

test.for([
  [{}, 'ask'],
  [{ strict: true }, 'deny'],
  [{ mode: 'observe' }, 'none'],
])('with %j, leaving the sandbox gets %s', async ([confine, verdict]) => {
  const { before, shell } = useOps({ confine });
  expect((await before('Bash', { command: 'ls', dangerouslyDisableSandbox: true })).verdict).toBe(verdict);
  expect((await shell('ls')).verdict).toBe('none');
});

describe('with a sandbox', () => {
  test("entries follow the policy, and the user's own text comes back byte for byte", async (context) => {
    needsSandbox(context);
    const own = '\uFEFF{\r\n\t"permissions": { "deny": ["Read(.//private/**)"] },\r\n\t"sandbox": {}\r\n}\r\n';
    const { machine } = await useInstalled(own, denying({ ...FROZEN, private: { read: 'private/**' } }));
    const now = () => JSON.parse(machine.read(machine.settingsPath).slice(1));
    expect(now()).toMatchObject({
      permissions: { deny: ['Read(.//private/**)', 'Edit(.//frozen/**)'] },
      sandbox: { enabled: true, autoAllowBashIfSandboxed: false },
    });
    expect((await confineChecks(machine)).map(({ result }) => result)).toEqual(['ok', 'ok']);
    await machine.use(denying(FROZEN, { mode: 'observe' }));
    expect([now().permissions.deny, now().sandbox]).toEqual([['Read(.//private/**)'], {}]);
    await machine.use(denying({ other: { write: 'other.txt' } }));
    expect(now().permissions.deny).toEqual(['Read(.//private/**)', 'Edit(.//other.txt)']);
    await machine.must(['uninstall']);
    expect(machine.read(machine.settingsPath)).toBe(own);
  });

  test("the user's own sandbox only gains refusals", async (context) => {
    needsSandbox(context);
    const policy = denying({ paste: { fetch: 'paste.example' }, known: { fetch: { except: ['example.com'] } } });
    const { machine, installed } = await useInstalled('{ "sandbox": { "enabled": true } }', policy);
    expect(installed.stderr).toContain('adding the list of allowed hosts could loosen it');
    expect(settingsOf(machine).sandbox).toEqual({ enabled: true, network: { deniedDomains: ['paste.example'] } });
  });

  test('limits that the user has listed are kept, though nothing turns them on', async (context) => {
    needsSandbox(context);
    const network = { allowedDomains: ['example.com'] };
    const { machine } = await useInstalled(JSON.stringify({ sandbox: { network } }));
    expect(settingsOf(machine).sandbox).toEqual({ enabled: true, autoAllowBashIfSandboxed: false, network });
  });

  test.for([{ enabled: false }, { autoAllowBashIfSandboxed: true }])(
    '%j is not overruled',
    async (sandbox, context) => {
      needsSandbox(context);
      const { machine, installed } = await useInstalled(JSON.stringify({ sandbox }));
      expect(settingsOf(machine).sandbox).toEqual(sandbox);
      expect(installed.stderr).toMatch(/claude-code is not confined.*Remove that setting/);
    },
  );

  test('a release confines a device, the fleet sees it, and the next release undoes it', async (context) => {
    needsSandbox(context);
    const [fleet, machine] = [await useFleet(), useMachine()];
    await fleet.publish(denying(FROZEN));
    await fleet.enrol(machine);
    const [device] = (await fleet.get('/devices')).items;
    expect(device.health.agents).toMatchObject([{ name: 'claude-code', confined: true }]);
    const visitor = await signedIn(fleet);
    expect((await visitor.get('/devices')).text).toContain('claude-code (confined)');
    expect((await visitor.get(`/devices/${device.id}`)).text).toContain('Confined');

    await fleet.publish(denying(FROZEN, { ops: {} }));
    await machine.must(['sync']);
    expect(Object.keys(settingsOf(machine))).toEqual(['hooks', 'permissions']);
    expect(settingsOf(machine).permissions.deny).toBeUndefined();
    expect((await fleet.get('/devices')).items[0].health.agents[0].confined).toBeUndefined();
  });
});

test('where the sandbox is missing, nothing is written and doctor says so', async (context) => {
  needsLinux(context, 'a sandbox that can be missing');
  const machine = useMachine();
  const options = { env: { PATH: machine.project } };
  await machine.use(denying(FROZEN));
  await machine.must(['install'], options);
  expect(await confineChecks(machine, options)).toMatchObject([
    { result: 'problem', fix: expect.stringContaining('Install bubblewrap and socat') },
    { result: 'warning' },
  ]);
  expect(settingsOf(machine).sandbox).toBeUndefined();
});

test("Codex's config is changed only while the user has chosen the profile", async () => {
  const machine = useMachine();
  const [config, own] = ['../.codex/config.toml', 'model = "a"\r\n[tui]\r\nanimations = false'];
  machine.write(config, own);
  await machine.use(denying(FROZEN));
  expect((await machine.holdgate(['install', '--agent', 'codex'])).stderr).toContain(
    'default_permissions = "holdgate"',
  );
  expect(machine.read(config)).toBe(own);
  machine.write(config, `default_permissions = "holdgate"\r\n${own}`);
  await machine.use(denying(FROZEN));
  expect(machine.read(config)).toContain('":workspace_roots" = { "frozen" = "read" }');
  machine.write(config, machine.read(config).replace(/^.*\r\n/, ''));
  await machine.must(['uninstall', '--agent', 'codex']);
  expect(machine.read(config)).toBe(own);
});
