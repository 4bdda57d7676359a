/** Every form that Cline's `read_files` takes. */
const readInputs = (path) => [
  ...[path, [path], [{ path }], { path }, { file_path: path }, { filePath: path }],
  ...[[{ path: 'README.md' }, { path }], [path], path, { filePath: path }].map((files) => ({ files })),
  ...[{ paths: [path] }, { paths: path }, { file_paths: [path] }],
];

/** Every form that its `run_commands` takes. */
const runInputs = (program, ...args) => {
  const command = [program, ...args].join(' ');
  const structured = { command: program, args };
  const lists = [['ls', command], [structured], command, structured].map((commands) => ({ commands }));
  return [command, [command], [structured], structured, { command }, { cmd: command }, ...lists];
};

const patchOf = (path) => `*** Update File: ${path}\n@@\n-old\n+new`;

export const cline = {
  recorded: 'PreToolUse.run_commands',
  calling: (recorded, name, input) => ({ ...recorded, tool_call: { id: crypto.randomUUID(), name, input } }),
  inProject: (payload, project) => ({ ...payload, workspaceRoots: [project] }),
  verdictOf: ({ cancel, errorMessage }) => ({ verdict: cancel ? 'deny' : 'none', reason: errorMessage }),
  shell: (command) => ['run_commands', { commands: [command] }],
  write: (path) => [
    ['editor', { path, old_text: 'old', new_text: 'new' }],
    ['editor', { path, insert_line: 1, new_text: 'new' }],
    ['apply_patch', { input: `*** Begin Patch\n${patchOf(path)}\n*** End Patch` }],
    ['apply_patch', patchOf(path)],
    ['disk__write_file', { path, content: 'new' }],
    ...runInputs('tee', path).map((input) => ['run_commands', input]),
  ],
  read: (path) => readInputs(path).map((input) => ['read_files', input]),
  fetch: (url) => [['fetch_web_content', { requests: [{ url, prompt: 'Sum it up.' }] }]],
  others: () => [
    ['search_codebase', { queries: ['old'] }],
    ['search_codebase', 'old'],
    ['skills', { skill: 'review' }],
    ['spawn_agent', { systemPrompt: 'Help.', task: 'Look around.' }],
    ['ask_question', { question: 'Which?', options: ['a', 'b'] }],
    ['team_run_task', { agentId: 'helper', task: 'Look around.' }],
    ['submit_and_exit', { summary: 'Done.', verified: true }],
    ['wiki__search', { query: 'paging' }],
  ],
};
