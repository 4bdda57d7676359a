import { randomUUID } from 'node:crypto';

export const cursor = {
  recorded: 'preToolUse.Shell',
  calling: (recorded, tool_name, tool_input) => ({ ...recorded, tool_name, tool_input, tool_use_id: randomUUID() }),
  inProject: (payload, project) => ({ ...payload, workspace_roots: [project] }),
  verdictOf: ({ permission = 'none', agent_message }) => ({ verdict: permission, reason: agent_message }),
  shell: (command) => ['Shell', { command, working_directory: '' }],
  write: (path) => [
    ['Write', { file_path: path, content: 'new' }],
    ['Write', { path, contents: 'new' }],
    ['StrReplace', { path, old_string: 'old', new_string: 'new' }],
    ['edit_file', { target_file: path, code_edit: 'new' }],
    ['EditNotebook', { target_notebook: path, cell_idx: 0, old_string: 'old', new_string: 'new' }],
    ['ApplyPatch', `*** Begin Patch\n*** Add File: ${path}\n+new\n*** End Patch\n`],
    ['Delete', { file_path: path }],
    ['FetchMcpResource', { server: 'wiki', uri: 'wiki://a', downloadPath: path }],
    ['MCP:write_file', { path, content: 'new' }],
  ],
  read: (path) => [
    ['Read', { file_path: path }],
    ['ReadFile', { path }],
    ['Grep', { pattern: 'old', file_path: path }],
    ['MCP:read_text_file', JSON.stringify({ path })],
  ],
  fetch: (url) => ['WebFetch', 'Fetch'].map((tool) => [tool, { url }]),
  others: (path) => [
    ['Glob', { glob_pattern: '**/*.ts', target_directory: path }],
    ['SemanticSearch', { query: 'paging', target_directories: [] }],
    ['List', { file_path: path, ignore: [] }],
    ['WriteShellStdin', { shell_id: 1, chars_length: 2 }],
    ['ReadLints', { paths: [path] }],
    ['WebSearch', { search_term: 'paging' }],
    ['Task', { description: 'Look', prompt: 'Look around.', subagent_type: 'explore' }],
    ['TodoWrite', { merge: false, todos: [{ id: '1', content: 'Page the list', status: 'pending' }] }],
    ['MCP:search', { query: 'paging' }],
  ],
};
