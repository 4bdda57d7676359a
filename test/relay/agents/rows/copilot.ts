export const copilot = {
  recorded: 'PreToolUse.Bash',
  shell: (command) => ['Bash', { command }],
  write: (path) => [
    ['Write', { path, file_text: 'new' }],
    ['Edit', { path, old_str: 'old', new_str: 'new' }],
    ['Edit', `*** Begin Patch\n*** Add File: ${path}\n+new\n*** End Patch\n`],
  ],
  read: (path) => [
    ['Read', { path }],
    ['Grep', { pattern: 'old', paths: path, output_mode: 'content' }],
  ],
  fetch: (url) => [['WebFetch', { url }]],
  others: () => [
    ['Glob', { pattern: '**/*.ts' }],
    ['Agent', { agent_type: 'explore', description: 'Look', prompt: 'Look around.' }],
  ],
};
