// Installing into the hook files of Copilot and Cursor, and what `doctor` makes of them.
import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../../support/fixtures.ts';
import { run } from '../../support/machine.ts';
import { PWSH, PWSH_ENV } from '../../support/pwsh.ts';

const FILES = {
  'copilot user': '../.copilot/hooks/holdgate.json',
  'copilot project': '.github/hooks/holdgate.json',
  'cursor user': '../.cursor/hooks.json',
  'cursor project': '.cursor/hooks.json',
};

const findings = async (machine) =>
  JSON.parse((await machine.holdgate(['doctor', '--json'])).stdout)
    .checks.filter(({ result }) => result !== 'ok')
    .map(({ result, topic, detail, fix }) => `${result} ${topic}: ${detail} ${fix}`);

async function useWired(...installs) {
  const machine = useMachine({ user: "o'brien and co" });
  await machine.use(canaryPolicy());
  const each = async (command) => {
    for (const [agent, scope] of installs.map((one) => one.split(' '))) {
      await machine.must([command, '--agent', agent, '--scope', scope]);
    }
  };
  return { machine, install: () => each('install'), uninstall: () => each('uninstall') };
}

test("every scope refuses doctor's test call, the editors are called unproven, and an uninstall leaves nothing", async () => {
  const { machine, install, uninstall } = await useWired(...Object.keys(FILES));
  machine.write('../.vscode/argv.json', '{}');
  expect(await findings(machine)).toContainEqual(expect.stringMatching(/^warning vscode: .*--agent copilot/));
  await install();
  expect(await findings(machine)).toEqual([
    expect.stringMatching(/^warning vscode: Support for Copilot in VS Code is unproven.*holdgate rejects/),
    expect.stringMatching(/^warning cursor: Support for Cursor is unproven.*holdgate rejects/),
  ]);
  const { version, hooks } = JSON.parse(machine.read(FILES['cursor user']));
  expect([version, Object.values(hooks).every(([{ failClosed }]) => failClosed)]).toEqual([1, true]);
  await uninstall();
  expect(Object.values(FILES).filter(machine.has)).toEqual([]);
});

test("the user's own hooks and line ends survive, and a narrowed hook is found and mended", async () => {
  const { machine, install, uninstall } = await useWired('cursor user');
  const path = FILES['cursor user'];
  const own =
    '\uFEFF{\r\n\t"version": 1,\r\n\t"hooks": { "stop": [{ "command": "./mine.sh" }], "preToolUse": [] }\r\n}\r\n';
  machine.write(path, own);
  await install();
  const wired = machine.read(path);
  machine.write(path, wired.replace(/(?<=preToolUse; .*\s+)"timeout"/, '"matcher": "Read", "timeout"'));
  expect(await findings(machine)).toContainEqual(
    expect.stringMatching(/^problem cursor: .*narrows it, for preToolUse/),
  );
  await install();
  await uninstall();
  expect(machine.read(path)).toBe(own);
});

test("doctor knows what turns Copilot's hooks off", async () => {
  const { machine, install } = await useWired('copilot project');
  await install();
  const off = ['../.copilot/settings.json', '.github/copilot/settings.local.json', '.claude/settings.json'];
  for (const path of off) machine.write(path, '// Mine\n{ "disableAllHooks": true }');
  const own = FILES['copilot project'];
  machine.write(own, JSON.stringify({ ...JSON.parse(machine.read(own)), version: 2, disableAllHooks: true }));
  const causes = ['"version" is not 1', 'holdgate.json: "disableAllHooks"', 'not a trusted folder', ...off];
  expect(await findings(machine)).toEqual(causes.map((cause) => expect.stringContaining(cause.replace('../', ''))));
});

test.for(['cursor user', 'cursor project'])('the hook of %s gets its event however it is attached', async (name) => {
  const { machine, install } = await useWired(name);
  await install();
  const [{ command }] = JSON.parse(machine.read(FILES[name])).hooks.beforeShellExecution;
  const event = JSON.stringify({ conversation_id: 's', workspace_roots: [machine.project], command: 'touch canary' });
  machine.write('event.json', event);
  const env = { ...machine.env, HOLDGATE_NO_RELAY: '1' };
  const answerTo = async (line) => JSON.parse((await run(['bash', '-c', line], { env, cwd: machine.project })).stdout);
  expect((await answerTo(`cat event.json | ${command}`)).permission).toBe('deny');
  expect((await answerTo(`${command} <<'END'\n${event}\nEND`)).permission).toBe('deny');
  // With failClosed, silence would block every call of a colleague who has no Holdgate.
  await machine.must(['relay', 'stop']);
  rmSync(`${machine.holdgateHome}/bin/holdgate-hook`);
  expect((await run(['bash', '-c', command], { env })).status === 0).toBe(name === 'cursor project');
  rmSync(machine.holdgateHome, { recursive: true });
  expect(await answerTo(command)).toEqual({});
  if (PWSH && name === 'cursor project') {
    const { stdout } = await run([PWSH, '-NoProfile', '-Command', command], { env: { ...env, ...PWSH_ENV } });
    expect(stdout.trim()).toBe('{}');
  }
});
