import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudeCode } from '../../../relay/agents/claude-code/index.ts';
import { homeAt } from '../../../relay/host/home.ts';

const folder = join(import.meta.dirname, '../../fixtures/events/claude-code');
const recorded = (name) => JSON.parse(readFileSync(join(folder, `${name}.json`), 'utf8'));
const delivery = { wiredFor: undefined, home: homeAt('/nonexistent') };
const read = (name, extra) => claudeCode.read({ ...recorded(name), ...extra }, delivery);

const KINDS = {
  PreToolUse: 'tool_call',
  PreSkillShellCommand: 'tool_call',
  PostToolUse: 'tool_result',
  PostToolUseFailure: 'tool_result',
  UserPromptSubmit: 'prompt',
  'UserPromptSubmit.task-notification': 'notification',
  TaskCreated: 'task',
  TaskCompleted: 'task',
  SessionStart: 'session_start',
  SessionEnd: 'session_end',
  Stop: 'stop',
  SubagentStart: 'subagent_start',
  SubagentStop: 'subagent_stop',
  PreCompact: 'pre_compact',
  PostCompact: 'post_compact',
};

test.for(readdirSync(folder).map((file) => file.replace('.json', '')))('understands %s', (name) => {
  const { hook_event_name, session_id, cwd } = recorded(name);
  const event = read(name, { a_future_field: { x: 1 } });
  expect(event).toMatchObject({
    kind: KINDS[name] ?? KINDS[hook_event_name] ?? 'other',
    name: hook_event_name,
    session: session_id,
    cwd,
  });
  expect(claudeCode.answer({}, event)).toEqual({});
});

test('an unknown event or tool is harmless', () => {
  expect(read('Stop', { hook_event_name: 'Teleport' }).kind).toBe('other');
  expect(read('PreToolUse.Bash', { tool_name: 'constructor' }).call.actions).toEqual([]);
});

test.for([
  ['PreToolUse.Bash', { kind: 'shell', shell: 'bash', command: 'touch canary && echo hello' }],
  ['PreSkillShellCommand.Bash', { kind: 'shell', shell: 'bash', command: 'touch canary' }],
  ['PreToolUse.Write', { kind: 'write', path: '/home/dev/project/hello.txt', content: 'hello\n' }],
  ['PreToolUse.Edit', { kind: 'write', path: '/home/dev/project/hello.txt', content: 'goodbye' }],
  ['PreToolUse.NotebookEdit', { kind: 'write', path: '/home/dev/project/nb.ipynb', content: '2' }],
  ['PreToolUse.Read', { kind: 'read', path: '/home/dev/project/hello.txt' }],
])('%s becomes an action', ([name, action]) => {
  expect(read(name).call.actions).toEqual([action]);
});

test.for([
  [
    'MultiEdit',
    { file_path: 'a', edits: [{ new_string: 'x' }, { new_string: 'y' }] },
    { kind: 'write', path: 'a', content: 'x\ny' },
  ],
  ['Grep', { pattern: 'x', glob: '*.env' }, { kind: 'search', path: '.', glob: '*.env' }],
  ['WebFetch', { url: 'https://example.com/' }, { kind: 'fetch', url: 'https://example.com/' }],
  ['Monitor', { command: 'ls' }, { kind: 'shell', shell: 'bash', command: 'ls' }],
  ['PowerShell', { command: 'dir' }, { kind: 'shell', shell: 'powershell', command: 'dir' }],
])('%s becomes an action', ([tool_name, tool_input, action]) => {
  expect(read('PreToolUse.Bash', { tool_name, tool_input }).call.actions).toEqual([action]);
});

test('only an agent id marks a subagent', () => {
  expect(read('PreToolUse.Bash.agent-flag-lead').actor).toEqual({
    type: 'lead',
    agent: 'claude-code',
    permissionMode: 'default',
  });
  expect(read('PreToolUse.Bash.in-subagent').actor.id).toBe('a22f55c4a9ec5540f');
  expect(read('PreToolUse.Bash', { agent_id: '' }).actor.id).toBeUndefined();
});

test.for([
  [
    'PreToolUse.Bash',
    { verdict: { action: 'deny', reason: 'r' } },
    { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: 'r' } },
  ],
  [
    'PreSkillShellCommand.Bash',
    { verdict: { action: 'ask', reason: 'r' } },
    {
      hookSpecificOutput: {
        hookEventName: 'PreSkillShellCommand',
        permissionDecision: 'ask',
        permissionDecisionReason: 'r',
      },
    },
  ],
  ['Stop', { verdict: { action: 'hold', reason: 'r' } }, { decision: 'block', reason: 'r' }],
  [
    'UserPromptSubmit',
    { answer: 'a' },
    {
      decision: 'block',
      reason: 'a',
      hookSpecificOutput: { hookEventName: 'UserPromptSubmit', suppressOriginalPrompt: true },
    },
  ],
  [
    'SessionStart.startup',
    { context: 'c', notice: 'n' },
    { systemMessage: 'n', hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: 'c' } },
  ],
])('answers %s in its own shape', ([name, outcome, answer]) => {
  expect(claudeCode.answer(outcome, read(name))).toStrictEqual(answer);
});
