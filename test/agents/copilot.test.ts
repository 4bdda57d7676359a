import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../support/fixtures.ts';
import { copilot } from './copilot.ts';
import { say, tool } from './mock-model.ts';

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
