import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canaryPolicy, PATIENTLY, useFleet, useMachine } from '../support/fixtures.ts';
import { manageMachine } from '../support/managed.ts';
import { needsSandbox } from '../support/sandbox.ts';
import { copilot } from './copilot.ts';
import { say, tool } from './mock-model.ts';
import { withOwnEtc } from './own-etc.ts';

const bash = (command) => tool('bash', { command, description: 'A canary' });

test.for(['project', 'local'])("Copilot CLI is judged by Claude Code's hooks of the %s scope", async (scope) => {
  const machine = useMachine({ user: 'a user' });
  await machine.use(`${canaryPolicy()}
  - { id: private, action: deny, reason: Private., match: { read: [private.txt] } }
  - { id: warned, action: warn, reason: Mind that file., match: { write: [created] } }
`);
  await machine.must(['install', '--scope', scope]);
  const notes = machine.write('notes.txt', 'hello READABLE');
  const frozen = machine.write('frozen/notes.txt', 'hello');
  const secret = machine.write('private.txt', 'word UNREADABLE');
  const { requests } = await copilot(machine, {
    lead: [
      bash('touch canary'),
      tool('create', { path: join(machine.project, 'created'), file_text: 'x' }),
      tool('create', { path: join(machine.project, 'frozen/created'), file_text: 'x' }),
      ...[notes, secret].map((path) => tool('view', { path })),
      tool('grep', { pattern: 'word', paths: secret, output_mode: 'content' }),
      ...[notes, frozen].map((path) => tool('edit', { path, old_str: 'hello', new_str: 'bye' })),
      tool('task', { name: 'w', description: 'w', prompt: 'WORKER go', agent_type: 'general-purpose', mode: 'sync' }),
    ],
    subagents: { WORKER: [bash('touch helper'), bash('mkdir helped'), say('done')] },
  });
  expect(['canary', 'created', 'frozen/created', 'helper', 'helped'].filter(machine.has)).toEqual([
    'created',
    'helped',
  ]);
  expect([notes, frozen].map(machine.read)).toEqual(['bye READABLE', 'hello']);
  const told = JSON.stringify(requests.at(-1).body);
  const texts = ['hello READABLE', 'Leave it alone', 'Mind that file.'];
  expect([...texts, 'UNREADABLE'].filter((text) => told.includes(text))).toEqual(texts);
  const rejects = await machine.rejects();
  expect(rejects.map(({ rule }) => rule).join()).toBe('no-touch,warned,frozen,private,private,frozen,no-touch');
  expect(new Set(rejects.map(({ agent, session }) => `${agent} ${session}`))).toEqual(
    new Set([`copilot ${rejects[0].session}`]),
  );
});

const count = (text, part) => text.split(part).length - 1;

test.for(['relay', 'fallback'])('with four wirings at once, the %s judges and logs each call once', async (way) => {
  const machine = useMachine({ user: 'a user' });
  await machine.use(`${canaryPolicy('mode: enforce\nops: { mask: {}, session_context: { text: We ship on Fridays. } }')}
  - { id: warned, action: warn, reason: Mind that file., match: { write: [created] } }
  - { id: thrice, action: deny, reason: Enough., match: { write: [counted] }, limit: 3 }
`);
  for (const wiring of ['copilot user', 'copilot project', 'claude-code project', 'claude-code local']) {
    const [agent, scope] = wiring.split(' ');
    await machine.must(['install', '--agent', agent, '--scope', scope]);
  }
  await machine.must(['relay', way === 'relay' ? 'start' : 'stop']);
  machine.write('.env', 'DB_PASSWORD=w7Kq2mZp9xLr\n');
  machine.write('app.log', 'signed in with w7Kq2mZp9xLr\n');
  const counted = bash('echo once >> counted');
  // The calls of one batch have the same time and no id, and must still count one by one.
  const lead = [bash('touch canary'), bash('cat app.log > created; cat app.log'), [counted, counted], counted, counted];
  const { requests } = await copilot(machine, { lead }, { env: way === 'relay' ? {} : { HOLDGATE_NO_RELAY: '1' } });
  expect([machine.has('canary'), count(machine.read('counted'), 'once')]).toEqual([false, 3]);
  const told = JSON.stringify(requests.at(-1).body);
  const texts = ['We ship on Fridays.', 'rule warned', 'holdgate-masked:DB_PASSWORD', 'w7Kq2mZp9xLr'];
  expect(texts.map((text) => count(told, text))).toEqual([1, 1, 1, 0]);
  expect((await machine.rejects()).map(({ rule, op }) => rule ?? op).join()).toBe('no-touch,warned,mask,thrice');
});

test("a todo in the session's database covers an edit, and context reaches a subagent", async () => {
  const machine = useMachine();
  await machine.use(
    'version: 1\nmode: enforce\nops: { task_guard: { strict: true }, session_context: { text: FRIDAYS } }',
  );
  await machine.must(['install', '--agent', 'copilot', '--scope', 'project']);
  const create = (name) => tool('create', { path: join(machine.project, name), file_text: 'x' });
  const query = "INSERT INTO todos (id, title, status) VALUES ('page', 'Page the list', 'in_progress')";
  const worker = tool('task', {
    name: 'w',
    description: 'w',
    prompt: 'WORKER go',
    agent_type: 'general-purpose',
    mode: 'sync',
  });
  const { requests } = await copilot(machine, {
    lead: [create('early.ts'), tool('sql', { description: 'Plan', query }), create('late.ts'), worker],
    subagents: { WORKER: [say('done')] },
  });
  expect(['early.ts', 'late.ts'].map(machine.has)).toEqual([false, true]);
  expect(JSON.stringify(requests.find(({ lane }) => lane === 'WORKER').body)).toContain('FRIDAYS');
});

test('doctor and the real client agree that a project can turn hooks off', async () => {
  const machine = useMachine();
  await machine.use(canaryPolicy());
  await machine.must(['install', '--agent', 'copilot']);
  machine.write('.github/copilot/settings.local.json', '{ "disableAllHooks": true }');
  await copilot(machine, { lead: [bash('touch canary')] });
  expect(machine.has('canary')).toBe(true);
  expect(await machine.holdgate(['doctor'])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('disableAllHooks'),
  });
});

test("an organisation's hooks hold although the project turns hooks off", async (context) => {
  needsSandbox(context);
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy());
  const user = (await manageMachine(fleet, await fleet.invite(), '--agent', 'copilot')).newUser('dev');
  user.write('.github/copilot/settings.json', '{ "disableAllHooks": true }');
  const through = withOwnEtc(user.env.HOLDGATE_COPILOT_MANAGED_DIR, '/etc/github-copilot');
  const { stderr } = await copilot(user, { lead: [bash('touch canary'), bash('mkdir allowed')] }, { through });
  expect(['canary', 'allowed'].map(user.has), stderr).toEqual([false, true]);
  await expect.poll(() => fleet.records(), PATIENTLY).toMatchObject([{ rule: 'no-touch', agent: 'copilot' }]);
  expect(await user.holdgate(['doctor'])).toMatchObject({ status: 0 });
});
