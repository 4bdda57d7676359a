import { expect, test } from 'vitest';
import { generic } from '../../../relay/agents/generic/index.ts';
import { worldOfPast } from '../../../relay/hook/call.ts';
import { replay } from '../../../relay/policy/backtest.ts';
import { subjectOfExample } from '../../../relay/policy/examples.ts';
import { createRuleSet } from '../../../relay/rules/rule-set.ts';
import { useOps } from '../../support/ops.ts';

const rulesWith = (match, more = {}) => [{ id: 'r', action: 'deny', reason: 'No.', match, ...more }];
const BYPASS = { permission_mode: 'bypassPermissions' };

test.each(['claude-code', 'codex'])('%s is refused in bypass mode alone', async (agent) => {
  const ops = useOps({}, { policy: { rules: rulesWith({ ...BYPASS, agent }) } });
  const refusal = await ops.shell('ls', BYPASS, { agent });
  expect(refusal).toMatchObject({ verdict: 'deny', reason: expect.stringContaining('mode is bypassPermissions') });
  expect((await ops.shell('ls', {}, { agent })).verdict).toBe('none');
  expect((await ops.shell('ls', BYPASS, { agent: agent === 'codex' ? 'claude-code' : 'codex' })).verdict).toBe('none');
});

test('an agent that names no mode has an unknown one', async () => {
  const ops = useOps({}, { policy: { rules: rulesWith({ permission_mode: 'unknown', agent: 'gemini' }) } });
  expect((await ops.send('BeforeTool.run_shell_command', {}, { agent: 'gemini' })).verdict).toBe('deny');
});

test('a harness names its mode, and yolo is bypass', () => {
  const { actor } = generic.read({ tool_input: { command: 'ls' }, permission_mode: 'yolo' }, {});
  const rules = createRuleSet(rulesWith({ ...BYPASS, agent: 'generic' }));
  expect(rules.match({ ...subjectOfExample({ command: 'ls' }), actor })).toHaveLength(1);
  expect(rules.match(subjectOfExample({ command: 'ls', agent: 'generic', ...BYPASS }))).toHaveLength(1);
  expect(rules.match(subjectOfExample({ command: 'ls', agent: 'generic' }))).toEqual([]);
});

test('a script is told the mode', async () => {
  const script = ['sh', '-c', 'grep -q permission_mode...plan'];
  const ops = useOps({}, { policy: { rules: rulesWith({ run: 'ls' }, { script }) } });
  expect((await ops.shell('ls', { permission_mode: 'plan' })).verdict).toBe('none');
  expect((await ops.shell('ls')).verdict).toBe('deny');
});

test('a backtest knows the agent, its mode and what an edit of a manifest added', async () => {
  const ops = useOps();
  const file_path = ops.write('requirements.txt', 'flask\n');
  await ops.shell('ls', BYPASS);
  await ops.shell('ls', {}, { agent: 'codex' });
  await ops.before('Edit', { file_path, old_string: 'flask', new_string: 'flask\nrich' });
  const past = ops.store.get().history.since(0);
  for (const match of [BYPASS, { agent: 'codex' }, { package: 'rich' }]) {
    const replayed = await replay(past, undefined, { rules: rulesWith(match) }, (call) => worldOfPast(call, ops.home));
    expect(replayed).toMatchObject({ calls: 3, newly_refused: 1 });
  }
});
