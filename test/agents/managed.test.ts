import { expect, test } from 'vitest';
import { canaryPolicy, PATIENTLY, useFleet } from '../support/fixtures.ts';
import { manageMachine } from '../support/managed.ts';
import { claude } from './claude.ts';
import { gemini, prepareGemini } from './gemini.ts';
import { say, tool } from './mock-model.ts';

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
