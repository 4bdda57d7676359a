import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { generic } from '../../../relay/agents/generic/index.ts';
import { HookHandler } from '../../../relay/hook/handler.ts';
import { touchRule, useGate } from '../../support/gate.ts';
import { useOps } from '../../support/ops.ts';

const rules = [
  touchRule(),
  touchRule({ id: 'frozen', match: { write: 'frozen/**' } }),
  touchRule({ id: 'asks', action: 'ask', match: { run: 'mkdir' } }),
  touchRule({ id: 'warns', action: 'warn', match: { run: 'ls' } }),
  touchRule({ id: 'no-secrets', match: { prompt: 'secret' } }),
];

function useHarness() {
  const { device, project, env, root } = useOps({}, { policy: { rules } });
  const handler = new HookHandler({ ...device, ops: [], log: () => {} });
  async function send(event, cwd = project) {
    const payload = Buffer.from(typeof event === 'string' ? event : JSON.stringify(event));
    return JSON.parse((await handler.handle({ adapter: generic, callId: randomUUID(), cwd, env, payload })).answer);
  }
  return { send, project, root };
}

test('every answer has the same fields', async () => {
  const { send } = useHarness();
  const meta = { event: 'session_start', session_id: 'default', action: null, rules: [], notice: '' };
  expect(await send({})).toEqual({ decision: 'none', reason: '', context: '', meta });
  expect(await send({ event: 'tool_call', session_id: 's', tool_input: { command: 'touch canary' } })).toEqual({
    decision: 'block',
    reason: expect.stringContaining('Nothing is touched here.'),
    context: '',
    meta: { ...meta, event: 'tool_call', session_id: 's', action: 'deny', rules: ['no-touch'] },
  });
  expect(await send({ tool_input: { command: 'ls' } })).toMatchObject({
    decision: 'none',
    context: expect.stringContaining('Warning from Holdgate'),
  });
});

test('calls are judged as harnesses spell them', async () => {
  const { send } = useHarness();
  for (const [event, rule] of [
    [{ event: 'PreToolUse', tool_name: 'Bash', tool_input: { command: 'touch canary' } }, 'no-touch'],
    [{ event: 'pre_tool_use', tool_name: 'shell', tool_input: { command: ['touch', 'canary'] } }, 'no-touch'],
    [{ event: null, session_id: null, tool_name: 'my_runner', tool_input: '{"command":"touch canary"}' }, 'no-touch'],
    [{ tool_name: 'write_file', tool_input: { path: 'frozen/a', content: '' } }, 'frozen'],
    [{ tool_name: 'DeleteFile', tool_input: { path: 'frozen/a' } }, 'frozen'],
    [{ tool_input: { command: 'mkdir a' } }, 'asks'],
    [{ prompt: 'my secret' }, 'no-secrets'],
  ]) {
    expect(await send(event), JSON.stringify(event)).toMatchObject({ decision: 'block', meta: { rules: [rule] } });
  }
});

test('workspace_root is the project, wherever the hook runs', async () => {
  const { send, project, root } = useHarness();
  const call = { tool_name: 'Write', tool_input: { file_path: `${project}/frozen/a` } };
  expect((await send(call, root)).decision).toBe('none');
  expect((await send({ ...call, workspace_root: project }, root)).decision).toBe('block');
});

test('an unreadable call is blocked, and any other unreadable event is reported', async () => {
  const { send } = useHarness();
  for (const event of ['', 'not JSON', [], { event: 'tool_cal', tool_name: 'Bash' }, { tool_name: 'Write' }]) {
    expect((await send(event)).decision, JSON.stringify(event)).toBe('block');
  }
  expect(await send({ event: 'stopp' })).toMatchObject({
    decision: 'none',
    meta: { notice: expect.stringContaining('no event is called "stopp"') },
  });
});

test('hook --op runs that op and no rules', async () => {
  const { holdgate, use, has, delivered } = useGate();
  const hook = (event, ...flags) =>
    holdgate(['hook', '--agent', 'generic', ...flags], { input: JSON.stringify(event) });
  const call = { tool_input: { command: 'touch canary' } };
  expect(JSON.parse((await hook(call, '--op', 'notify')).stdout).decision).toBe('none');
  use({ rules, ops: { notify: { on_task_complete: [{ run: ['touch', 'told'] }] } } });
  expect(JSON.parse((await hook(call)).stdout).decision).toBe('block');
  expect(JSON.parse((await hook(call, '--op', 'notify')).stdout).decision).toBe('none');
  await hook({ event: 'task_complete', task: 'One' }, '--op', 'notify');
  await delivered();
  expect(has('told')).toBe(true);
  const write = { tool_name: 'write_file', tool_input: { path: 'src/a.ts' } };
  expect(JSON.parse((await hook(write, '--op', 'delegation')).stdout).reason).toContain('delegation');
  expect(await hook(call, '--op', 'notfy')).toMatchObject({ status: 1, stderr: expect.stringContaining('notify') });
});
