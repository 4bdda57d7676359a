// How Copilot CLI, VS Code and Cursor spell the events of ops-everywhere.test.ts.
// `stamped` makes each event a new one, and `heard` reads an answer that is not in Claude Code's shape.
import { randomUUID } from 'node:crypto';
import { DatabaseSync } from 'node:sqlite';

let time = 0;
const withTime = (fields) => ({ timestamp: new Date(++time).toISOString(), ...fields });

function saveTodo({ title, status }, { write }) {
  using db = new DatabaseSync(write('../.copilot/session-state/s1/session.db', ''));
  db.exec('CREATE TABLE todos (id, title, status)');
  db.prepare("INSERT INTO todos VALUES ('a', ?, ?)").run(title, status);
}

export const copilot = {
  events: { before: 'PreToolUse.Bash', after: 'PostToolUse.Bash', prompt: 'UserPromptSubmit', stop: 'Stop' },
  stamped({ tool_response, saved, ...fields }, box) {
    if (saved) saveTodo(saved, box);
    return withTime({
      ...fields,
      ...(tool_response && { tool_result: { text_result_for_llm: tool_response.llmContent } }),
    });
  },
  heard: ({ decision, reason, additionalContext, modifiedResult }) => ({
    verdict: decision ? 'deny' : 'none',
    reason: reason ?? modifiedResult?.textResultForLlm,
    context: additionalContext,
  }),
  shell: (command, code) => ({ tool_input: { command }, tool_response: { llmContent: `<exit code ${code}>` } }),
  write: (path) => ({ tool_name: 'Write', tool_input: { path, file_text: 'x' } }),
  read: (path, from) => ({ tool_name: 'Read', tool_input: { path, view_range: [from, 9] } }),
  todo: (title, status = 'in_progress') => ({
    tool_name: 'sql',
    tool_input: { query: 'UPDATE todos' },
    saved: { title, status: status.replace('completed', 'done') },
  }),
  mcp: { tool_name: 'wiki-save', tool_input: {} },
  report: (text) => ['SubagentStop', { last_assistant_message: text, parent_agent_id: 's1' }],
};

export const vscode = {
  events: {
    before: 'PreToolUse.run_in_terminal',
    after: 'PostToolUse.run_in_terminal',
    prompt: 'UserPromptSubmit',
    stop: 'Stop',
  },
  stamped: ({ agent_id, ...fields }) => withTime({ tool_use_id: randomUUID(), ...fields }),
  shell: (command, code) => ({
    tool_input: { command },
    tool_response: code ? `Command exited with code ${code}` : 'x',
  }),
  write: (filePath) => ({ tool_name: 'create_file', tool_input: { filePath, content: 'x' } }),
  read: (filePath, startLine) => ({ tool_name: 'read_file', tool_input: { filePath, startLine } }),
  todo: (title, status = 'in-progress') => ({
    tool_name: 'manage_todo_list',
    tool_input: { todoList: [{ title, status }] },
  }),
  mcp: { tool_name: 'mcp_wiki_save', tool_input: {} },
  report: (text) => ['after', { tool_name: 'runSubagent', tool_input: { description: 'Look' }, tool_response: text }],
};

export const cursor = {
  events: {
    before: 'preToolUse.Shell',
    after: 'postToolUse.Shell',
    prompt: 'beforeSubmitPrompt',
    stop: 'stop',
    SessionStart: 'sessionStart',
  },
  stamped: ({ agent_id, session_id = 's1', tool_response, ...fields }) => ({
    // Only an MCP tool's result can be replaced.
    ...(tool_response && { tool_name: 'MCP:logs', tool_output: JSON.stringify({ content: tool_response.llmContent }) }),
    ...fields,
    conversation_id: session_id,
    generation_id: randomUUID(),
    tool_use_id: randomUUID(),
  }),
  heard: ({ user_message, followup_message: reason = user_message, additional_context, updated_mcp_tool_output }) => ({
    verdict: reason ? 'deny' : 'none',
    reason: reason ?? updated_mcp_tool_output?.content,
    context: additional_context,
  }),
  shell: (command, exitCode) => ({ tool_input: { command }, tool_output: JSON.stringify({ exitCode, stdout: 'x' }) }),
  write: (file_path) => ({ tool_name: 'Write', tool_input: { file_path, content: 'x' } }),
  read: (file_path, offset) => ({ tool_name: 'Read', tool_input: { file_path, offset } }),
  todo: (content, status = 'in_progress') => ({ tool_name: 'TodoWrite', tool_input: { todos: [{ content, status }] } }),
  mcp: { tool_name: 'MCP:wiki:save', tool_input: {} },
  report: (summary) => ['subagentStop', { summary }],
};
