import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { isRunning, PATIENTLY } from '../support/fixtures.ts';
import { CANARY, touchRule, useGate } from '../support/gate.ts';
import { DIST, jsonLines } from '../support/machine.ts';

test('through the relay, a slow script delays no other session, and its refusal reaches a handler', async () => {
  const { use, script, must, send, shell, files, has, write, read, delivered } = useGate();
  script('slow.sh', 'touch started; until [ -e release ]; do sleep 0.05; done; exit 1');
  const notify = { on_reject: [{ run: ['sh', '-c', 'cat >> events'] }] };
  use({ rules: [touchRule({ script: ['./slow.sh'], timeout: '50s' })], ops: { notify } });
  await must(['install']);
  await must(['relay', 'start']);

  const input = JSON.stringify({ tool_name: 'shell', tool_input: { command: CANARY } });
  const slow = send('', {}, { argv: [files.launcher, 'generic'], input });
  await vi.waitUntil(() => has('started'), PATIENTLY);
  expect((await shell('ls')).verdict).toBe('none');
  write('release', '');
  expect((await slow).answer).toMatchObject({ decision: 'block', meta: { rules: ['no-touch'] } });
  await delivered();
  expect(jsonLines(read('events'))).toMatchObject([{ event: 'on_reject', agent: 'generic', rule: 'no-touch' }]);
});

test('a run that is killed during its check leaves no script behind, and starts nothing', async () => {
  const { use, script, project, env, has, read } = useGate();
  script('hang.sh', 'echo $$ > draft; mv draft pid; exec sleep 600');
  use({ rules: [touchRule({ script: ['./hang.sh'], timeout: '50s' })] });
  const child = spawn(process.execPath, [join(DIST, 'holdgate.js'), 'run', '--', ...CANARY], { cwd: project, env });
  await vi.waitUntil(() => has('pid'), PATIENTLY);
  child.kill('SIGKILL');
  await once(child, 'close');
  await vi.waitUntil(() => !isRunning(Number(read('pid'))), PATIENTLY);
  expect(has('canary')).toBe(false);
});

test('a denial is not lost when nobody reads the answer', async () => {
  const { project, env } = useGate();
  const argv = [join(DIST, 'holdgate.js'), 'gate', '--json', 'g', 's', 'ls'];
  const child = spawn(process.execPath, argv, { cwd: project, env });
  child.stdout.destroy();
  expect(await once(child, 'close')).toEqual([126, null]);
});
