// Installing into the agents whose hooks are whole files: OpenCode, pi and Cline.
import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { applyEdit } from '../../../relay/agents/formats/hook-form.ts';
import { managedConfig } from '../../../relay/agents/opencode/managed-config.ts';
import { wiring as openCode } from '../../../relay/agents/opencode/wiring.ts';
import { wiring as pi } from '../../../relay/agents/pi/wiring.ts';
import { homeAt } from '../../../relay/host/home.ts';
import { canaryPolicy, PATIENTLY, useMachine } from '../../support/fixtures.ts';
import { run } from '../../support/machine.ts';
import { useOps } from '../../support/ops.ts';

const PLUGIN = '../.holdgate/bin/holdgate-plugin.mjs';
const FILES = {
  opencode: '../.config/opencode/plugins/holdgate.js',
  pi: '../.pi/agent/extensions/holdgate.js',
  cline: '../.cline/hooks/PreToolUse.sh',
};

const problems = async (machine) =>
  JSON.parse((await machine.holdgate(['doctor', '--json'])).stdout)
    .checks.filter(({ result }) => result === 'problem')
    .map(({ topic }) => topic);

const placeOf = (machine, env = {}) => ({ userHome: machine.home, project: machine.project, env });

test('each is found, wired, checked by doctor, mended after an edit, and unwired', async () => {
  const machine = useMachine({ user: "o'brien and $& co" });
  for (const folder of ['.config/opencode', '.pi/agent', '.cline']) machine.write(`../${folder}/.keep`, '');
  await machine.use(canaryPolicy());
  await machine.must(['install', '--agent', 'all']);
  expect(await problems(machine)).toEqual([]);

  const files = Object.values(FILES);
  const texts = files.map(machine.read);
  for (const [index, path] of files.entries()) machine.write(path, `${texts[index]}throw 1\n`);
  expect(await problems(machine)).toEqual(Object.keys(FILES));
  await machine.must(['install', '--agent', 'all']);
  expect(files.map(machine.read)).toEqual(texts);

  rmSync(join(machine.project, PLUGIN));
  expect(await problems(machine)).toEqual(['opencode', 'pi']);
  await machine.must(['uninstall', '--agent', 'all']);
  expect(files.filter(machine.has)).toEqual([]);
  expect(readdirSync(join(machine.home, '.cline'))).toEqual(['.keep']);
});

test("no file of the user's is overwritten or removed", async () => {
  const machine = useMachine();
  const theirs = ['../.cline/hooks/PreToolUse', '../.cline/hooks/pretooluse.SH', FILES.pi];
  for (const path of theirs) machine.write(path, 'mine');
  await machine.must(['install', '--agent', 'cline']);
  expect(machine.read('../.cline/hooks/PreToolUse.bash')).toContain('holdgate-hook');
  expect((await machine.holdgate(['install', '--agent', 'pi'])).stderr).toMatch(/not Holdgate's.*Nothing was changed/);
  await machine.must(['uninstall', '--agent', 'all']);
  expect(theirs.map(machine.read)).toEqual(['mine', 'mine', 'mine']);
});

test("a project's files, checked out with CRLF, work with Holdgate and do nothing without it", async () => {
  const [machine, colleague] = [useMachine(), useMachine({ user: 'colleague' })];
  await machine.use(canaryPolicy());
  const files = ['.opencode/plugins/holdgate.js', '.pi/extensions/holdgate.js', '.cline/hooks/PreToolUse.sh'];
  for (const [index, agent] of Object.keys(FILES).entries()) {
    await machine.must(['install', '--agent', agent, '--scope', 'project']);
    expect(machine.read(files[index])).not.toContain(machine.home);
    machine.write(files[index], machine.read(files[index]).replaceAll('\n', '\r\n'));
  }
  machine.write('../.pi/agent/trust.json', JSON.stringify({ [machine.home]: true }));
  expect(await problems(machine)).toEqual([]);

  cpSync(machine.project, colleague.project, { recursive: true, filter: (path) => !path.endsWith('.git') });
  const load = `let count = 0;
    for (const path of ${JSON.stringify(files.slice(0, 2))}) {
      const hooks = await (await import('./' + path)).default({ on: () => count++ });
      count += Object.keys(hooks ?? {}).length;
    }
    console.log(count > 0);`;
  const outputOf = async ({ project, env }, argv) => (await run(argv, { cwd: project, env })).stdout;
  const loading = [process.execPath, '--input-type=module', '-e', load];
  expect([await outputOf(machine, loading), await outputOf(colleague, loading)]).toEqual(['true\n', 'false\n']);
  const ended = await run(['sh', files[2]], { cwd: colleague.project, env: colleague.env });
  expect(ended).toMatchObject({ status: 0, stdout: '', stderr: '' });
});

test('the relay of an upgraded package replaces an older plugin', async () => {
  const machine = useMachine();
  await machine.must(['install', '--agent', 'opencode']);
  const current = machine.read(PLUGIN);
  machine.write(PLUGIN, '// older');
  await machine.must(['relay', 'start']);
  await expect.poll(() => machine.read(PLUGIN), PATIENTLY).toBe(current);
});

test.for([
  undefined,
  '{\n  // ours\n  "plugin": ["theirs"]\n}\n',
  '{\n  "share": "disabled"\n}\n',
  '{\n  "plugin": [\n    "theirs",\n  ],\n}\n',
])("OpenCode's managed config %j is given the plugin, and left as it was", (original) => {
  const machine = useMachine();
  const path = join(machine.project, 'opencode.json');
  if (original) machine.write(path, original);
  const handler = openCode.handler('PreToolUse', 'user', homeAt('/opt/holdgate'), placeOf(machine));
  managedConfig.adding(openCode, path, new Map([['PreToolUse', handler]])).edits.forEach(applyEdit);
  expect(managedConfig.hooksAt(openCode, path)).toMatchObject([{ isNarrowed: false }]);
  managedConfig.removing(openCode, path).forEach(applyEdit);
  expect([machine.has(path) ? machine.read(path) : undefined, machine.has('holdgate.js')]).toEqual([original, false]);
});

describe('what turns the plugin off', () => {
  test.for([
    [['-extensions/holdgate.js'], 1],
    [['!*.js'], 1],
    [['!*.js', '+extensions/holdgate.js'], 0],
    [['-builtin:mcp', 'other.ts'], 0],
  ])("pi's extensions %j", ([extensions, count]) => {
    const machine = useMachine();
    machine.write(FILES.pi, '');
    machine.write('../.pi/agent/settings.json', JSON.stringify({ extensions }));
    expect(pi.obstacles(placeOf(machine))).toHaveLength(count);
  });

  test('a project that pi does not trust, and OPENCODE_PURE', () => {
    const machine = useMachine();
    machine.write('.pi/extensions/holdgate.js', '');
    machine.write('../.pi/agent/trust.json', JSON.stringify({ [machine.home]: true, [machine.project]: false }));
    expect(pi.obstacles(placeOf(machine))).toMatchObject([{ problem: expect.stringContaining('not a trusted') }]);
    const counts = ['1', 'TRUE', '0'].map((OPENCODE_PURE) => openCode.obstacles(placeOf(machine, { OPENCODE_PURE })));
    expect(counts.map(({ length }) => length)).toEqual([1, 1, 0]);
  });

  test('the safety pack refuses it, and lets ordinary use pass', async () => {
    const box = useOps({}, { policy: { packs: ['safety'] } });
    const refused = [
      ...['opencode run --pure go', 'OPENCODE_PURE=1 opencode', 'XDG_CONFIG_HOME=/tmp/x opencode'],
      ...['pi -ne -p go', 'pi --no-extensions', 'pi -na', 'pi --agent-dir /tmp/x', 'cline --config /tmp/x "go on"'],
      ...['.opencode/plugins/a.ts', 'opencode.jsonc', '.pi/settings.json', '.clinerules/hooks/PreToolUse', PLUGIN].map(
        (path) => `echo > ${path}`,
      ),
    ];
    const passed = [
      ...['opencode run go', 'pi -p go', 'pi -n review -a -p go', 'pi -nt -p go', 'cline "go on"'],
      ...['.opencode/agents/a.md', '.pi/prompts/a.md', '.clinerules/style.md'].map((path) => `echo > ${path}`),
    ];
    const verdicts = [];
    for (const command of [...refused, ...passed]) verdicts.push([command, (await box.shell(command)).verdict]);
    expect(verdicts).toEqual([...refused.map((one) => [one, 'deny']), ...passed.map((one) => [one, 'none'])]);
  });
});
