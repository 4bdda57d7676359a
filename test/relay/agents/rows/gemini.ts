export const gemini = {
  recorded: 'BeforeTool.run_shell_command',
  project: 'GEMINI_PROJECT_DIR',
  shell: (command) => ['run_shell_command', { command }],
  write: (file_path) => [
    ['write_file', { file_path, content: 'new' }],
    ['replace', { file_path, instruction: 'Renew it.', old_string: 'old', new_string: 'new' }],
  ],
  read: (file_path) => [
    ['read_file', { file_path }],
    ['read_many_files', { include: [file_path] }],
    ['grep_search', { pattern: 'old', dir_path: file_path }],
  ],
  fetch: (url) => [['web_fetch', { prompt: `Sum up ${url}` }]],
  others: (dir_path) => [
    ['glob', { pattern: '**/*.ts' }],
    ['list_directory', { dir_path }],
    ['google_web_search', { query: 'paging' }],
    ['invoke_agent', { agent_name: 'generalist', prompt: 'Look around.' }],
    ['activate_skill', { name: 'review' }],
    ['write_todos', { todos: [{ description: 'Page the list', status: 'pending' }] }],
    ['enter_plan_mode', { reason: 'It is large.' }],
    ['exit_plan_mode', { plan_filename: 'plan.md' }],
    ['read_mcp_resource', { uri: 'wiki://home' }],
    ['mcp_wiki_search', { query: 'paging' }],
  ],
};
