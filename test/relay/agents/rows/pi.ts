import { pathToFileURL } from 'node:url';

export const pi = {
  recorded: 'PreToolUse.bash',
  asks: true,
  calling: (recorded, tool_name, tool_input) => ({ ...recorded, tool_name, tool_input, can_ask: true }),
  shell: (command) => ['bash', { command }],
  write: (path) => [
    ['write', { path, content: 'new' }],
    ['write', { path: pathToFileURL(path).href, content: 'new' }],
    ['edit', { path, edits: [{ oldText: 'old', newText: 'new' }] }],
    ['edit', { file_path: path, oldText: 'old', newText: 'new' }],
    ['powershell', { command: `Set-Content '${path}' new` }],
    ['mcp__disk__write_file', { path, content: 'new' }],
  ],
  read: (path) => [
    ['read', { path }],
    ['read', { path: pathToFileURL(path).href }],
    ['grep', { pattern: 'old', path }],
  ],
  fetch: (url) => [['mcp__web__fetch', { url }]],
  others: () => [
    ['grep', { pattern: 'old' }],
    ['find', { pattern: '**/*.ts' }],
    ['ls', {}],
    ['codemode', { code: 'return 1' }],
    ['tool_search', { query: 'paging' }],
    ['read_mcp_resource', { server: 'wiki', uri: 'wiki://home' }],
  ],
};
