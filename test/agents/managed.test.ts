import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canaryPolicy, PATIENTLY, useFleet } from '../support/fixtures.ts';
import { manageMachine } from '../support/managed.ts';
import { needsSandbox } from '../support/sandbox.ts';
import { claude } from './claude.ts';
import { codex, withEtcCodex } from './codex.ts';
import { gemini, prepareGemini } from './gemini.ts';
import { say, tool } from './mock-model.ts';
import { qwen } from './qwen.ts';

const bash = (command) => tool('Bash', { command });

test('the staged settings stop the real client for a user who never ran Holdgate, and enrol them', async () => {
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy());
  const { settingsPath, newUser } = await manageMachine(fleet, await fleet.invite());
  const user = newUser('dev');

  // The client reads managed hooks only from the machine's own folder, which no test may write.
  const args = ['--settings', settingsPath];
  await claude(user, { lead: [bash('touch canary'), bash('echo > allowed'), say('done')] }, { args });
  expect([user.has('canary'), user.has('allowed')]).toEqual([false, true]);
  await expect.poll(() => fleet.records(), PATIENTLY).toMatchObject([{ rule: 'no-touch' }]);
});

test('the real Gemini CLI takes them as its system settings', async () => {
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy());
  const user = (await manageMachine(fleet, await fleet.invite(), '--agent', 'gemini')).newUser('dev');
  prepareGemini(user);
  const shell = (command) => tool('run_shell_command', { command });
  await gemini(user, { lead: [shell('touch canary'), shell('echo > allowed'), say('done')] });
  expect([user.has('canary'), user.has('allowed')]).toEqual([false, true]);
  await expect.poll(() => fleet.records(), PATIENTLY).toMatchObject([{ rule: 'no-touch', agent: 'gemini' }]);
});

test("the real Qwen Code runs them although the user's and the project's settings turn hooks off", async () => {
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy());
  const user = (await manageMachine(fleet, await fleet.invite(), '--agent', 'qwen')).newUser('dev');
  for (const path of ['../.qwen/settings.json', '.qwen/settings.json']) user.write(path, '{"disableAllHooks": true}');
  const shell = (command) => tool('run_shell_command', { command });
  await qwen(user, { lead: [shell('touch canary'), shell('echo > allowed')] });
  expect([user.has('canary'), user.has('allowed')]).toEqual([false, true]);
  await expect.poll(() => fleet.records(), PATIENTLY).toMatchObject([{ rule: 'no-touch', agent: 'qwen' }]);
  expect(await user.holdgate(['doctor'])).toMatchObject({ status: 0 });
});

test("the real Codex runs them with no trust from the user, who cannot turn them off, beside the organisation's own", async (context) => {
  needsSandbox(context);
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy());
  const { system, newUser, ship } = await manageMachine(fleet, await fleet.invite());
  const folder = system.env.HOLDGATE_CODEX_MANAGED_DIR;
  const own = `allow_managed_hooks_only = true\n\n[[hooks.Stop]]\nhooks = [{ type = "command", command = "mkdir theirs" }]\n`;
  system.write(join(fleet.admin.root, 'stage', folder, 'requirements.toml'), own);
  await ship(await fleet.invite(), '--agent', 'codex');
  const user = newUser('dev');
  user.write('../.codex/config.toml', 'features.hooks = false\n');

  const lead = ['touch canary', 'echo > allowed'].map((cmd) => tool('exec_command', { cmd }));
  // A relay that started behind that /etc could not be stopped from outside it.
  const { stderr } = await codex(user, { lead }, { through: withEtcCodex(folder), env: { HOLDGATE_NO_RELAY: '1' } });
  expect(['canary', 'allowed', 'theirs'].map(user.has), stderr).toEqual([false, true, true]);
  await user.must(['sync']);
  await expect.poll(() => fleet.records(), PATIENTLY).toMatchObject([{ rule: 'no-touch', agent: 'codex' }]);
  expect(await user.holdgate(['doctor'])).toMatchObject({ status: 0 });
});
