// Cursor and Copilot in VS Code, as their makers' docs describe them. Neither client can be run here.
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AGENTS } from '../../../relay/agents/index.ts';
import { readCall } from '../../../relay/hook/call.ts';
import { HookHandler } from '../../../relay/hook/handler.ts';
import { OPS } from '../../../relay/ops/index.ts';
import { useOps } from '../../support/ops.ts';

const EVENTS = join(import.meta.dirname, '../../fixtures/events');
const filesOf = (folder) => readdirSync(join(EVENTS, folder)).filter((file) => file.endsWith('.json'));
const rule = (id, match) => ({ id, action: 'deny', reason: `Not ${id}.`, match });
const RULES = [
  rule('frozen', { write: 'frozen/**' }),
  rule('kept', { delete: 'kept/**' }),
  rule('private', { read: '**/*.pem' }),
  rule('ship', { run: 'ship' }),
  rule('drop', { tool: 'mcp__my_db__drop' }),
  rule('codename', { prompt: 'codename' }),
  rule('package', { package: 'event-stream' }),
];

function useEditor(agent, ops = {}, policy = { rules: RULES }) {
  const box = useOps(ops, { policy });
  const handler = new HookHandler({ ...box.device, ops: OPS, log: () => {} });
  async function send(name, fields = {}, wired = 'claude-code') {
    const text = readFileSync(join(EVENTS, agent, `${name}.json`), 'utf8').replaceAll('/home/dev/project', box.project);
    const unique = { timestamp: randomUUID(), generation_id: randomUUID() };
    const payload = Buffer.from(JSON.stringify({ ...JSON.parse(text), ...unique, ...fields }));
    const call = { adapter: AGENTS.get(wired), callId: randomUUID(), cwd: box.userHome, env: box.env, payload };
    return JSON.parse((await handler.handle(call)).answer);
  }
  const gate = agent === 'cursor' ? 'preToolUse.Shell' : 'PreToolUse.run_in_terminal';
  const refuser = async (...args) => /\(rule ([\w/-]+)/.exec(JSON.stringify(await send(...args)))?.[1];
  return { ...box, send, refuser, call: (tool_name, tool_input) => refuser(gate, { tool_name, tool_input }) };
}

const eventOf = (wired, payload) => {
  const call = { adapter: AGENTS.get(wired), cwd: '/', env: {}, payload: Buffer.from(JSON.stringify(payload)) };
  return readCall(call, {}).event;
};
const recorded = (path) => JSON.parse(readFileSync(join(EVENTS, path), 'utf8'));

test.for([
  ['claude-code', 'claude-code', 'claude-code'],
  ['claude-code', 'copilot', 'copilot'],
  ['claude-code', 'copilot-camel', 'copilot'],
  ['claude-code', 'vscode', 'vscode'],
  ['claude-code', 'cursor', 'cursor'],
  ['copilot', 'copilot-camel', 'copilot'],
])("at %s's hook, the events in %s are told to be %s's", ([wired, folder, agent]) => {
  for (const file of filesOf(folder)) {
    const event = eventOf(wired, recorded(`${folder}/${file}`));
    expect([event.agent, event.kind === 'unreadable'], file).toEqual([agent, false]);
  }
});

test('VS Code is known without a transcript, and in the spelling of its first versions', () => {
  const { transcript_path, hook_event_name, session_id, ...call } = recorded('vscode/PreToolUse.run_in_terminal.json');
  const known = { agent: 'vscode', kind: 'tool_call', session: 's1' };
  expect(eventOf('copilot', { ...call, hook_event_name, session_id })).toMatchObject(known);
  expect(eventOf('copilot', { ...call, hookEventName: hook_event_name, sessionId: session_id })).toMatchObject(known);
});

test('VS Code gets a refusal, a blocked prompt and a hold in its own format', async () => {
  const { send } = useEditor('vscode', { exit_hold: {} });
  const reason = (text) => expect.stringContaining(text);
  expect(await send('PreToolUse.run_in_terminal', { tool_input: { command: 'ship' } })).toEqual({
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision: 'deny',
      permissionDecisionReason: reason('Not ship.'),
    },
  });
  expect(await send('UserPromptSubmit', { prompt: 'codename' })).toEqual({
    decision: 'block',
    reason: reason('Not codename.'),
  });
  await send('PostToolUse.run_in_terminal', { tool_name: 'create_file', tool_input: { filePath: 'a', content: 'x' } });
  expect((await send('Stop')).hookSpecificOutput).toEqual({
    hookEventName: 'Stop',
    decision: 'block',
    reason: reason('Held by'),
  });
});

test("VS Code's tasks are judged by what they run, and its MCP tools by Claude Code's names", async () => {
  const { call, write } = useEditor('vscode');
  write('package.json', JSON.stringify({ scripts: { release: 'ship' } }));
  write(
    '.vscode/tasks.json',
    `// Ours\n{ "tasks": [{ "label": "all", "dependsOn": ["all", "out"] }, { "label": "out", "command": "ship" },
      { "label": "look", "command": "ls" },] }`,
  );
  const ids = ['shell: out', 'all', 'npm: release', 'shell: look'];
  expect(await Promise.all(ids.map((id) => call('run_task', { id })))).toEqual(['ship', 'ship', 'ship', undefined]);
  expect([await call('mcp_my_db_drop', {}), await call('mcp_other_drop', {})]).toEqual(['drop', undefined]);
});

test("VS Code's edits are read for packages, and their text stays out of the history", async () => {
  const { call, write, store } = useEditor('vscode');
  const filePath = write('package.json', '{ "dependencies": { "left-pad": "1" } }');
  const edit = { filePath, oldString: '"left-pad": "1"', newString: '"left-pad": "1", "event-stream": "CONTENT"' };
  expect(await call('replace_string_in_file', edit)).toBe('package');
  expect(await call('multi_replace_string_in_file', { replacements: [edit] })).toBe('package');
  await call('insert_edit_into_file', { filePath: 'a', code: 'CONTENT' });
  await call('replace_string_in_file', { filePath: 'a', oldString: 'CONTENT', newString: 'CONTENT' });
  expect(
    JSON.stringify(
      store
        .get()
        .history.since(0)
        .filter(({ call }) => call.input.filePath === 'a'),
    ),
  ).toMatch(/^(?!.*CONTENT).*insert_edit_into_file/);
});

test("the safety pack refuses only those changes to VS Code's settings that concern hooks", async () => {
  const { call } = useEditor('vscode', {}, { packs: ['safety'] });
  const setting = (content) => call('create_file', { filePath: '.vscode/settings.json', content });
  expect(await setting('{ "chat.useHooks": false }')).toBe('safety/hook-settings');
  expect(await setting('{ "editor.tabSize": 2 }')).toBeUndefined();
});

test('a command that fails is told from one that passes', () => {
  const inVsCode = (tool_response) =>
    eventOf('copilot', { ...recorded('vscode/PostToolUse.run_in_terminal.json'), tool_response });
  const inCursor = (tool_output) => eventOf('cursor', { ...recorded('cursor/postToolUse.Shell.json'), tool_output });
  const passed = { failed: false, unfinished: false, output: 'ok' };
  expect([inVsCode('ok'), inCursor('{"exitCode":0,"stdout":"ok"}')]).toMatchObject([passed, passed]);
  expect([inVsCode('no\nCommand exited with code 1').failed, inCursor('{"exitCode":1}').failed]).toEqual([true, true]);
  expect(inCursor('{}').unfinished).toBe(true);
});

test.for(['cursor', 'claude-code'])("Cursor gets its own format through %s's hooks", async (wired) => {
  const { send, project } = useEditor('cursor', { exit_hold: {} });
  const refusal = (text) => {
    const reason = expect.stringContaining(text);
    return { permission: 'deny', user_message: reason, agent_message: reason };
  };
  const shipping = { tool_input: { command: 'ship' } };
  expect(await send('preToolUse.Shell', shipping, wired)).toEqual(refusal('Not ship.'));
  expect(await send('preToolUse.Shell', { ...shipping, hook_event_name: 'PreToolUse' }, wired)).toEqual(
    refusal('Not ship.'),
  );
  expect(await send('beforeShellExecution', { command: 'ship' }, wired)).toEqual(refusal('Not ship.'));
  expect(await send('beforeReadFile', { file_path: join(project, 'a.pem') }, wired)).toEqual(refusal('Not private.'));
  expect(await send('beforeSubmitPrompt', { prompt: 'codename' }, wired)).toEqual({
    continue: false,
    user_message: expect.stringContaining('Not codename.'),
  });
  await send('postToolUse.Shell', { tool_name: 'Write', tool_input: { file_path: 'a', content: 'x' } }, wired);
  expect(await send('stop', { status: 'aborted' }, wired)).toEqual({});
  expect(await send('stop', {}, wired)).toEqual({ followup_message: expect.stringContaining('Held by') });
});

test("Cursor's calls are judged in their own folder and workspace root", async () => {
  const { call, refuser, write, project, userHome } = useEditor('cursor');
  write('frozen/a');
  expect(await call('Shell', { command: 'date > a', working_directory: 'frozen' })).toBe('frozen');
  expect(await call('Shell', { command: 'date > a' })).toBeUndefined();
  expect(await call('Delete', { file_path: write('kept/a') })).toBe('kept');
  const inSecondRoot = { workspace_roots: [join(userHome, 'other'), project], tool_name: 'Write' };
  expect(await refuser('preToolUse.Shell', { ...inSecondRoot, tool_input: { file_path: write('frozen/a') } })).toBe(
    'frozen',
  );
});

test("Cursor's MCP calls are judged once, with their server where a hook shows it", async () => {
  const { call, refuser, write, records } = useEditor('cursor');
  const servers = { my_db: { command: 'npx', args: ['db'] }, wiki: { url: 'https://wiki.example.com/mcp' } };
  write('.cursor/mcp.json', JSON.stringify({ mcpServers: servers }));
  const drop = (fields) => refuser('beforeMCPExecution', { tool_name: 'drop', ...fields }, 'cursor');
  expect(await drop({})).toBeUndefined();
  expect([await drop({ url: undefined, command: 'npx db' }), await drop({ mcp_server_name: 'my_db' })]).toEqual([
    'drop',
    'drop',
  ]);

  const tool_input = { path: write('frozen/a'), content: 'x' };
  expect(await call('MCP:write_file', tool_input)).toBe('frozen');
  const hook = { command: '/home/bin/holdgate-hook cursor beforeMCPExecution' };
  write('../.cursor/hooks.json', JSON.stringify({ version: 1, hooks: { beforeMCPExecution: [hook] } }));
  expect(await call('MCP:write_file', tool_input)).toBeUndefined();
  expect(await drop({ tool_name: 'write_file', tool_input: JSON.stringify(tool_input) })).toBe('frozen');
  expect(records('reject')).toHaveLength(4);
});
