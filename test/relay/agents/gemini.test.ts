import { expect, test } from 'vitest';
import { useAgent, useListener } from '../../support/recorded-agent.ts';

test.for([
  ['run_shell_command', { command: 'echo > a', dir_path: 'frozen' }, ['frozen']],
  ['write_file', { file_path: 'frozen/a', content: '' }, ['frozen']],
  ['write_file', { file_path: '@frozen/a', content: '' }, ['frozen']],
  ['write_file', { file_path: 'fr%6fzen/a', content: '' }, ['frozen']],
  ['write_file', { file_path: '100%.txt', content: '' }, []],
  ['replace', { file_path: 'old.sql', old_string: 'a', new_string: 'b' }, ['frozen']],
  ['replace', { file_path: 'old.sql', old_string: '', new_string: 'b' }, []],
  ['read_file', { file_path: 'keys/a.pem' }, ['private']],
  ['read_many_files', { include: ['README.md', 'keys/*.pem'] }, ['private']],
  ['grep_search', { pattern: 'KEY', include_pattern: '*.pem' }, ['private']],
  ['grep_search', { pattern: 'KEY' }, []],
  ['web_fetch', { prompt: 'Compare https://example.com with https://paste.example.com/x please' }, ['pastebin']],
])('%s %j is refused by %j', async ([tool, input, rules]) => {
  const { refusers, write } = useAgent('gemini');
  write('frozen/deep/old.sql');
  write('keys/a.pem');
  expect(await refusers(tool, input)).toEqual(rules);
});

test('an MCP tool has the name that Claude Code gives it', async () => {
  const mcp_context = { server_name: 'db', tool_name: 'drop' };
  expect(await useAgent('gemini').refusers('mcp_db_drop', {}, { mcp_context })).toEqual(['mcp']);
});

test('a warning, which cannot reach the model before a call, comes once with the result', async () => {
  const { shell, send } = useAgent('gemini');
  expect((await shell('slow')).answer).toEqual({});
  expect((await send('AfterTool.run_shell_command')).context).toContain('Not warned.');
  expect((await send('AfterTool.run_shell_command')).answer).toEqual({});
});

test('a prompt is what the person typed', async () => {
  const { heard } = useListener('gemini');
  const prompt = '<hook_context>earlier notes</hook_context>\n\nstatus';
  expect(await heard('BeforeAgent', { prompt })).toMatchObject({ kind: 'prompt', prompt: 'status' });
  expect((await heard('BeforeAgent', { prompt: 'Held by Holdgate (exit_hold, user policy): …' })).kind).toBe('other');
});

test.for([
  ['Output: no\nExit Code: 3\nProcess Group PGID: 7', { failed: true }],
  ['Output: a\nExit Code: 3\nwas printed\nProcess Group PGID: 7', { failed: false, unfinished: false }],
  ['Command is running in background. PID: 7.', { failed: false, unfinished: true }],
])('the result %j is %j', async ([text, outcome]) => {
  const tool_response = { llmContent: `<untrusted_context>\n${text}\n</untrusted_context>` };
  expect(await useListener('gemini').heard('AfterTool.run_shell_command', { tool_response })).toMatchObject(outcome);
});
