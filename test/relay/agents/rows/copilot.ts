export const copilot = {
  recorded: 'PreToolUse.Bash',
  shell: (command) => ['Bash', { command }],
  write: (path) => [
    ['Write', { path, file_text: 'new' }],
    ['Edit', { path, old_str: 'old', new_str: 'new' }],
    ['create', { path, file_text: 'new' }],
    ['str_replace_editor', { command: 'insert', path, insert_line: 0, new_str: 'new' }],
    ['Write', JSON.stringify({ file_path: path, content: 'new' })],
    ['write_bash', { shellId: '0', input: `date > ${path}\n` }],
    ['disk-write_file', { path, content: 'new' }],
    ['Edit', `*** Begin Patch\n*** Add File: ${path}\n+new\n*** End Patch\n`],
  ],
  read: (path) => [
    ['Read', { path }],
    ['view', { path }],
    ['rg', { pattern: 'old', path }],
    ['Grep', { pattern: 'old', paths: path, output_mode: 'content' }],
  ],
  fetch: (url) => [
    ['WebFetch', { url }],
    ['web_fetch', { url }],
  ],
  others: () => [
    ['Glob', { pattern: '**/*.ts' }],
    ['read_bash', { shellId: '0', delay: 1 }],
    ['sql', { description: 'Clear the todos', query: 'DELETE FROM todos' }],
    ['session_store_sql', { description: 'Recall', query: 'SELECT * FROM sessions' }],
    ['write_agent', { agent_id: 'a', message: 'Go on.' }],
    ['skill', { skill: 'review' }],
    ['Agent', { agent_type: 'explore', description: 'Look', prompt: 'Look around.' }],
  ],
};
