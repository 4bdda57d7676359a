import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../../support/fixtures.ts';
import { run } from '../../support/machine.ts';

const FILES = ['../.claude/settings.json', '../.codex/hooks.json', '../.gemini/settings.json'];

const problems = async (machine, env = {}) =>
  JSON.parse((await machine.holdgate(['doctor', '--json'], { env })).stdout)
    .checks.filter(({ result }) => result !== 'ok')
    .map(({ result, topic, detail }) => `${result} ${topic}: ${detail}`);

test('--agent all wires the agents that it finds, and takes every hook out again', async () => {
  const machine = useMachine({ user: "o'brien and co" });
  expect((await machine.holdgate(['install', '--agent', 'all'])).stderr).toMatch(/No agent was found/);

  const commented = '// mine\n{\n  "ui": { "theme": "GitHub" } // light\n}\n';
  machine.write(FILES[2], commented);
  machine.write('../bin/codex', '');
  const env = { PATH: `${machine.home}/bin:${machine.env.PATH}` };
  await machine.use(canaryPolicy());
  const { stderr } = await machine.holdgate(['install', '--agent', 'all'], { env });
  expect(FILES.map(machine.has)).toEqual([false, true, true]);
  expect(stderr).toMatch(/Codex skips.*\/hooks/);
  expect(await problems(machine)).toEqual([
    expect.stringMatching(/^problem codex: .*not trusted/),
    expect.stringMatching(/^problem gemini: .*not a trusted folder/),
  ]);

  await machine.must(['uninstall', '--agent', 'all']);
  expect([machine.has(FILES[1]), machine.read(FILES[2])]).toEqual([false, commented]);
});

test('one broken file leaves every file as it was, and a scope that an agent lacks is refused', async () => {
  const machine = useMachine();
  machine.write(FILES[1], '{}');
  machine.write(FILES[2], '{');
  expect((await machine.holdgate(['install', '--agent', 'all'])).stderr).toMatch(
    /settings.json:1:2.*Nothing was changed/,
  );
  expect(machine.read(FILES[1])).toBe('{}');
  expect((await machine.holdgate(['install', '--agent', 'codex', '--scope', 'local'])).stderr).toMatch(
    /user or project/,
  );
});

test("doctor follows Gemini's trusted folders, and only warns of a second agent that is not wired", async () => {
  const machine = useMachine();
  await machine.use(canaryPolicy());
  await machine.must(['install', '--agent', 'gemini']);
  const trust = (rules) => machine.write('../.gemini/trustedFolders.json', JSON.stringify(rules));
  trust({ [`${machine.home}/other`]: 'TRUST_PARENT' });
  machine.write('../.codex/config.toml', '');
  expect(await problems(machine)).toEqual(['warning codex: No hooks are wired.']);
  trust({ [machine.home]: 'TRUST_FOLDER', [machine.project]: 'DO_NOT_TRUST' });
  expect((await problems(machine)).at(-1)).toMatch(/not a trusted folder/);
});

test('doctor asks for no trust on a managed machine until its user has run Gemini', async () => {
  const machine = useMachine();
  await machine.use(canaryPolicy());
  await machine.must(['install', '--agent', 'gemini']);
  machine.write(machine.env.GEMINI_CLI_SYSTEM_SETTINGS_PATH, machine.read(FILES[2]));
  expect(await problems(machine)).toContainEqual(expect.stringMatching(/not a trusted folder/));
  rmSync(`${machine.home}/.gemini`, { recursive: true });
  expect(await problems(machine)).toEqual([]);
});

test('a removed home does not lock Gemini out', async () => {
  const machine = useMachine();
  await machine.must(['install', '--agent', 'gemini']);
  rmSync(machine.holdgateHome, { recursive: true });
  const argv = machine.installedHook('BeforeTool', `${machine.home}/.gemini/settings.json`);
  expect((await run(argv, { env: machine.env })).status).toBe(1);
});

test("an upgrade renews Claude Code's hooks, and leaves Codex's as they were trusted", async () => {
  const machine = useMachine();
  for (const agent of ['claude-code', 'codex']) await machine.must(['install', '--agent', agent]);
  for (const path of FILES.slice(0, 2))
    machine.write(path, machine.read(path).replace(/,\s*"onFailure": "block"/g, ''));
  await machine.must(['upgrade', '--finish']);
  const areClosed = () => FILES.slice(0, 2).map((path) => machine.read(path).includes('onFailure'));
  expect(areClosed()).toEqual([true, false]);
  await machine.must(['install', '--agent', 'codex']);
  expect(areClosed()).toEqual([true, true]);
});

test('an uninstall takes away the empty folders that the install made, so that no agent is found by them', async () => {
  const machine = useMachine();
  for (const agent of ['codex', 'pi', 'cline']) await machine.must(['install', '--agent', agent]);
  machine.write('../.cline/data/history', 'mine');
  await machine.must(['uninstall', '--agent', 'all']);
  const left = ['../.codex', '../.pi', '../.cline/hooks', '../.cline/data/history'].filter(machine.has);
  expect(left).toEqual(['../.cline/data/history']);
});

test("with two scopes, the user's hooks are never the ones to remove, and a plugin needs no removing", async () => {
  const machine = useMachine();
  await machine.use(canaryPolicy());
  for (const agent of ['qwen', 'pi']) await machine.must(['install', '--agent', agent]);
  const { stderr } = await machine.holdgate(['install', '--agent', 'all', '--scope', 'project']);
  expect(stderr.match(/holdgate uninstall[^`]*/g)).toEqual(['holdgate uninstall --agent qwen --scope project']);
  expect(await problems(machine)).toEqual([expect.stringMatching(/^warning qwen: .*count twice/)]);
});

test('doctor warns of a hook that lets a call run when it fails, as those of 0.1.0 do', async () => {
  const machine = useMachine();
  await machine.use(canaryPolicy());
  await machine.must(['install']);
  machine.write(FILES[0], machine.read(FILES[0]).replace(/,\s*"onFailure": "block"/g, ''));
  expect(await problems(machine)).toEqual([expect.stringMatching(/^warning claude-code: .*lacks "onFailure"/)]);
  await machine.must(['install']);
  expect(await problems(machine)).toEqual([]);
});

test("status says that an agent is not working when another file turns the user's hooks off", async () => {
  const machine = useMachine();
  await machine.must(['install']);
  machine.write('.claude/settings.local.json', '{"disableAllHooks": true}');
  expect(await machine.must(['status'])).toContain('claude-code: wired, but not working');
});

test("Cursor's comments stay, and a broken file that was never wired does not stop an uninstall", async () => {
  const machine = useMachine();
  const commented = '{\n  // mine\n  "version": 1\n}\n';
  machine.write('../.cursor/hooks.json', commented);
  expect(await machine.holdgate(['install', '--agent', 'cursor'])).toMatchObject({ status: 0, stderr: '' });
  for (const path of [FILES[2], machine.env.QWEN_CODE_SYSTEM_SETTINGS_PATH]) machine.write(path, '{');
  await machine.must(['uninstall', '--agent', 'all']);
  expect(machine.read('../.cursor/hooks.json')).toBe(commented);
  expect(await machine.must(['uninstall', '--scope', 'managed'])).toContain('no managed install');
});
