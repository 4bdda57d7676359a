const patch = (change) => ['apply_patch', { command: `*** Begin Patch\n${change}\n*** End Patch\n` }];

export const codex = {
  recorded: 'PreToolUse.Bash',
  shell: (command) => ['Bash', { command }],
  write: (path) => [patch(`*** Add File: ${path}\n+new`), patch(`*** Update File: ${path}\n@@\n-old\n+new`)],
  read: (path) => [['view_image', { path }]],
  fetch: () => [],
  others: () => [
    ['spawn_agent', { message: 'Look around.' }],
    ['wait_agent', { targets: ['a1'] }],
    ['update_plan', { plan: [{ step: 'Page the list', status: 'pending' }] }],
    ['list_mcp_resources', {}],
    ['read_mcp_resource', { server: 'wiki', uri: 'wiki://home' }],
    ['mcp__wiki__search', { query: 'paging' }],
  ],
};
