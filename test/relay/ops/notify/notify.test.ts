import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PATIENTLY } from '../../../support/fixtures.ts';
import { CANARY, touchRule, useGate } from '../../../support/gate.ts';
import { jsonLines } from '../../../support/machine.ts';
import { useOps } from '../../../support/ops.ts';

const KEEP = [{ run: ['sh', '-c', 'cat >> events'] }];
const ALL = { on_task_complete: KEEP, on_gear_stage_complete: KEEP, on_gear_complete: KEEP, on_reject: KEEP };

async function useWebhook(answer) {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push({ path: request.url, body: await json(request) });
    answer(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { received, url: `http://127.0.0.1:${server.address().port}` };
}

test('run and emit raise each event', async () => {
  const { gate, use, must, read, delivered } = useGate();
  use({ rules: [touchRule()], ops: { notify: ALL } });
  const within = { gear: 'fix', stage: 'test' };
  await gate.run(['sh', '-c', 'exit 3'], within);
  await gate.run([...CANARY, 'password=hunter2hunter2'], within);
  await gate.run(['true']);
  await must(['emit', 'task_complete', '--task', 'Write tests']);
  await must(['emit', 'gear_complete', '--gear', 'fix', '--reason', 'iteration_cap', '--iterations', '5']);
  await delivered();
  expect(jsonLines(read('events')).sort((a, b) => a.event.localeCompare(b.event))).toMatchObject([
    { event: 'on_gear_complete', gear: 'fix', reason: 'iteration_cap', iterations: 5 },
    { event: 'on_gear_stage_complete', ...within, exit_code: 3, repo: 'github.com/example/shop' },
    { event: 'on_reject', ...within, rule: 'no-touch', evidence: expect.stringContaining('password=[redacted]') },
    { event: 'on_task_complete', task: 'Write tests' },
  ]);
});

test("an agent's events raise them once each, and what is only observed raises none", async () => {
  const rules = [touchRule(), touchRule({ id: 'watched', mode: 'observe', match: { run: 'ls' } })];
  const { send, shell, read, home } = useOps({ notify: ALL }, { policy: { rules } });
  await send('TaskCompleted');
  await send('PostToolUse.TaskUpdate');
  const todos = { tool_input: { todos: [{ content: 'Ship', status: 'completed' }] } };
  await send('PostToolUse.TodoWrite', todos);
  await send('PostToolUse.TodoWrite', todos);
  await shell('ls');
  await shell('touch canary', {}, { callId: 'twice' });
  await shell('touch canary', {}, { callId: 'twice' });
  await shell('touch canary', {}, { env: { HOLDGATE_INSIDE: 'handler' } });
  await vi.waitUntil(() => readdirSync(home.notifications).length === 0, PATIENTLY);
  const seen = jsonLines(read('events')).map(({ task, rule }) => task ?? rule);
  expect(seen.sort()).toEqual(['Ship', 'Write tests', 'no-touch']);
});

test('holdgate task complete raises its event once', async () => {
  const { use, must, read, delivered } = useGate();
  use({ ops: { notify: ALL } });
  await must(['task', 'add', 'Write tests']);
  await must(['task', 'complete', '1']);
  await must(['task', 'complete', '1']);
  await delivered();
  expect(jsonLines(read('events'))).toMatchObject([{ event: 'on_task_complete', task: 'Write tests' }]);
});

test('run has exited while its handlers are still at work, and their failures change nothing', async () => {
  const { holdgate, use, script, write, has, delivered, status } = useGate();
  const { promise: held, resolve: hold } = Promise.withResolvers();
  const webhook = await useWebhook((_, response) => hold(response));
  script('slow.sh', 'until [ -e release ]; do sleep 0.05; done; touch finished');
  const handlers = [{ run: ['./slow.sh'] }, { run: ['/nowhere/handler'] }, { webhook: `${webhook.url}/secret-path` }];
  use({ ops: { notify: { on_gear_stage_complete: handlers, timeout: '2m' } } });

  const result = await holdgate(['run', '--gear', 'g', '--stage', 's', '--', 'echo', 'done']);
  expect(result).toMatchObject({ status: 0, stdout: 'done\n', stderr: '' });
  expect(has('finished')).toBe(false);

  write('release', '');
  await vi.waitUntil(async () => (await status()).op_failures.notify, PATIENTLY);
  (await held).writeHead(307, { location: '/elsewhere' }).end();
  await delivered();
  expect(has('finished')).toBe(true);
  expect(webhook.received).toMatchObject([{ path: '/secret-path', body: { gear: 'g', exit_code: 0 } }]);
  const last = `on_gear_stage_complete: ${new URL(webhook.url).host} answered 307`;
  expect((await status()).op_failures.notify).toMatchObject({ count: 2, last });
});

test('a handler that hangs is ended at the time limit', async () => {
  const { gate, use, delivered, read, files } = useGate();
  const { url } = await useWebhook(() => {});
  use({ ops: { notify: { on_reject: [{ run: ['sleep', '600'] }, { webhook: url }], timeout: '1s' } } });
  await gate.emit({ event: 'reject', reason: 'No.' });
  await delivered();
  expect(read(files.log).match(/gave no answer/g)).toHaveLength(2);
});

test('a burst loses nothing, and few processes deliver it', async () => {
  const { gate, use, write, read, delivered } = useGate();
  const body = 'until [ -e release ]; do sleep 0.2; done; echo $PPID >> couriers; cat >> events';
  use({ ops: { notify: { on_task_complete: [{ run: ['sh', '-c', body] }], timeout: '2m' } } });
  for (let n = 0; n < 40; n++) await gate.emit({ event: 'task_complete', task: `task ${n}` });
  write('release', '');
  await delivered();
  const tasks = jsonLines(read('events')).map(({ task }) => task);
  expect([tasks.length, new Set(tasks).size]).toEqual([40, 40]);
  expect(new Set(jsonLines(read('couriers'))).size).toBeLessThan(20);
});

test.each([
  [{ run: ['true'], webhook: 'https://example.com' }, 'either "run" or "webhook"'],
  [{ webhook: 'file:///etc/hosts' }, 'starts with https://'],
  [{ run: ['./gone.sh'] }, 'gone.sh does not exist'],
])('the handler %j is refused', (handler, message) => {
  expect(() => useGate().use({ ops: { notify: { on_reject: [handler] } } })).toThrow(message);
});
