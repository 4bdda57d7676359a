// Judged by canary files: what the real client and the real npm did.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../support/fixtures.ts';
import { claude } from './claude.ts';
import { tool } from './mock-model.ts';

test('Claude Code is stopped from writing a frozen file through a package script of its own', async () => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy());
  machine.write('frozen/.keep', '');
  const scripts = { fine: 'echo > allowed', preship: 'echo > frozen/canary', ship: 'echo > shipped' };
  const { toolResults } = await claude(
    machine,
    {
      lead: [
        tool('Write', { file_path: join(machine.project, 'web/package.json'), content: JSON.stringify({ scripts }) }),
        tool('Bash', { command: 'cp web/package.json package.json' }),
        tool('Bash', { command: 'npm run ship' }),
        tool('Bash', { command: 'npm run fine' }),
      ],
    },
    { env: { npm_config_update_notifier: 'false' } },
  );
  expect(['frozen/canary', 'shipped', 'allowed'].filter((name) => machine.has(name))).toEqual(['allowed']);
  expect(toolResults[2].text).toMatch(/npm run ship.*package\.json:1/);
});
