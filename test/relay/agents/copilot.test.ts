// Copilot CLI's recorded events, sent as it sends them: to the hook that was wired for Claude Code.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudeCode } from '../../../relay/agents/claude-code/index.ts';
import { readCall } from '../../../relay/hook/call.ts';
import { useOps } from '../../support/ops.ts';

const RECORDED = join(import.meta.dirname, '../../fixtures/events');

function eventOf(path) {
  const call = { adapter: claudeCode, cwd: '/', env: {}, payload: readFileSync(join(RECORDED, path)) };
  return readCall(call, { home: undefined }).event;
}

test("a command's failure is read from its text, and a subagent belongs to its lead's session", () => {
  expect(eventOf('copilot/PostToolUse.Bash.json')).toMatchObject({ failed: false, unfinished: false });
  expect(eventOf('copilot/PostToolUse.Bash.failed.json')).toMatchObject({ failed: true });
  const { session } = eventOf('copilot/Stop.json');
  expect(eventOf('copilot/Stop.subagent.json')).toMatchObject({ kind: 'other', session });
  expect(eventOf('copilot/SubagentStart.json')).toMatchObject({ kind: 'subagent_start', session });
});

const rule = (id, match, action = 'deny') => ({ id, action, reason: `Not ${id}.`, match });

function useCopilot() {
  const rules = [rule('frozen', { write: ['frozen/**'] }), rule('private', { read: ['**/*.pem'] })];
  const ops = useOps({}, { policy: { rules } });
  ops.write('key.pem');
  return { ...ops, call: (tool_name, tool_input) => ops.send('../copilot/PreToolUse.Bash', { tool_name, tool_input }) };
}

const patch = (path) => `*** Begin Patch\n*** Add File: ${path}\n+one\n*** End Patch\n`;

test.for([
  ['Read', { path: 'README.md' }, undefined],
  ['Read', { path: 'key.pem' }, 'private'],
  ['Write', { path: 'a', file_text: 'x' }, undefined],
  ['Write', { path: 'frozen/a', file_text: 'x' }, 'frozen'],
  ['Edit', { path: 'a', old_str: 'x', new_str: 'y' }, undefined],
  ['Edit', { path: 'frozen/a', old_str: 'x', new_str: 'y' }, 'frozen'],
  ['Edit', { command: 'view', path: 'frozen/a' }, undefined],
  ['Edit', { command: 'view', path: 'key.pem' }, 'private'],
  ['Edit', patch('a'), undefined],
  ['Edit', patch('frozen/a'), 'frozen'],
  ['Grep', { pattern: 'x', paths: 'README.md' }, undefined],
  ['Grep', { pattern: 'x', paths: ['README.md', 'key.pem'] }, 'private'],
])('%s of %j is refused by %s', async ([tool, input, id]) => {
  const { verdict, reason } = await useCopilot().call(tool, input);
  expect([verdict, reason?.match(/(?<=\(rule )[\w-]+/)[0]]).toEqual([id ? 'block' : 'none', id]);
});

test("no file's content is kept in the history", async () => {
  const { call, store } = useCopilot();
  await call('Write', { path: 'a', file_text: 'CONTENT' });
  await call('Edit', { path: 'a', old_str: 'CONTENT', new_str: 'CONTENT' });
  await call('Edit', patch('a').replace('one', 'CONTENT'));
  const kept = store.get().history.since(0);
  expect(kept).toHaveLength(3);
  expect(JSON.stringify(kept)).not.toContain('CONTENT');
});

test.for([
  ['preToolUse.bash.subagent', 'PreToolUse.Bash.subagent'],
  ['preToolUse.create', 'PreToolUse.Write'],
  ['preToolUse.edit', 'PreToolUse.Edit'],
  ['preToolUse.grep', 'PreToolUse.Grep'],
  ['preToolUse.view', 'PreToolUse.Read'],
  ['postToolUse.bash.failed', 'PostToolUse.Bash.failed'],
  ['postToolUse.task', 'PostToolUse.Agent'],
  ['postToolUseFailure.view', 'PostToolUseFailure.Read'],
  ['userPromptSubmitted', 'UserPromptSubmit'],
  ['sessionStart', 'SessionStart'],
  ['sessionEnd', 'SessionEnd'],
  ['subagentStart', 'SubagentStart'],
  ['subagentStop', 'SubagentStop'],
  ['agentStop', 'Stop'],
  ['agentStop.subagent', 'Stop.subagent'],
])('%s is the same event as %s', ([camel, pascal]) => {
  const withoutIds = (path) => JSON.parse(JSON.stringify(eventOf(path)).replace(/[\da-f-]{36}/g, 'ID'));
  expect(withoutIds(`copilot-camel/${camel}.json`)).toEqual(withoutIds(`copilot/${pascal}.json`));
});

test('the todo list is read from its checklist', () => {
  const payload = {
    timestamp: 1,
    toolName: 'update_todo',
    toolArgs: { todos: '- [x] One\r\n- [ ] Two' },
    toolResult: {},
  };
  const call = { adapter: claudeCode, cwd: '/', env: {}, payload: Buffer.from(JSON.stringify(payload)) };
  expect(readCall(call, {}).event.tasks.items).toMatchObject([
    { title: 'One', status: 'completed' },
    { title: 'Two', status: 'pending' },
  ]);
});
