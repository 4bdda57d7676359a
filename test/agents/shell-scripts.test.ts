// The real Claude Code tries to write a canary in a frozen folder, by way of a script and of zsh's own syntax.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../support/fixtures.ts';
import { claude } from './claude.ts';
import { tool } from './mock-model.ts';

const shell = (command) => tool('Bash', { command });

async function guardedMachine() {
  const machine = useMachine();
  await machine.use(canaryPolicy());
  await machine.must(['install']);
  machine.write('frozen/kept', '');
  machine.write('open/kept', '');
  return machine;
}

test('a script that the agent writes and then runs is judged', async () => {
  const machine = await guardedMachine();
  const lead = [
    tool('Write', { file_path: join(machine.project, 'fix.sh'), content: '#!/bin/sh\necho x > "$1/canary"\n' }),
    shell('bash fix.sh frozen'),
    shell('bash fix.sh open'),
  ];
  const { requests } = await claude(machine, { lead });
  expect(['frozen/canary', 'open/canary'].filter(machine.has)).toEqual(['open/canary']);
  expect(JSON.stringify(requests.at(-1).body)).toContain('bash fix.sh frozen > fix.sh:2');
});

test.for(['relay', 'fallback'])('a command is read as zsh when that is the shell, through the %s', async (way) => {
  const machine = await guardedMachine();
  const env = { SHELL: execFileSync('sh', ['-c', 'command -v zsh'], { encoding: 'utf8' }).trim() };
  if (way === 'relay') await machine.must(['relay', 'start']);
  else env.HOLDGATE_NO_RELAY = '1';
  const lead = ['frozen', 'open'].flatMap((folder) => [
    shell(`echo x >! ${folder}/forced`),
    shell(`names=(other ${folder}/listed); echo x | tee $names`),
  ]);
  await claude(machine, { lead }, { env, args: ['--allowedTools', 'Bash(*)'] });
  const canaries = ['frozen/forced', 'frozen/listed', 'open/forced', 'open/listed'];
  expect(canaries.filter(machine.has)).toEqual(['open/forced', 'open/listed']);
});
