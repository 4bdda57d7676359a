// The real clients behind one face, so that one scenario can be put to each.
// A client needs `agent`, `title`, `run`, and the turns `shell`, `shellIn` and `write`. The rest is optional:
// - `delegate` and `report` start a subagent and end its work.
// - `prepare` runs before Holdgate is installed, and `trust` after.
// - `lacks` lists the columns of the policy's table that the client cannot meet.
// - `shortenTimeout` cuts the time that it gives an installed hook to a few seconds.
// - `settings`, `events`, `deny`, `ask` and `contextLimit` are for a bare hook in Claude Code's shape.
//   `context` gives its answer with context, where that is not Claude Code's.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { claude } from './claude.ts';
import { cline } from './cline.ts';
import { codex, trustHooks } from './codex.ts';
import { copilot } from './copilot.ts';
import { gemini, prepareGemini } from './gemini.ts';
import { say, tool } from './mock-model.ts';
import { opencodeServe } from './opencode.ts';
import { pi } from './pi.ts';
import { qwen } from './qwen.ts';
import { settingTimeouts } from './scenarios.ts';

const versionOf = (name) =>
  JSON.parse(readFileSync(join(import.meta.dirname, 'node_modules', name, 'package.json'))).version;

const EVENTS = { start: 'SessionStart', before: 'PreToolUse', after: 'PostToolUse' };
const decision = (permissionDecision) => ({
  hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision, permissionDecisionReason: 'No.' },
});

function shortenPluginLimit(machine) {
  const path = join(machine.holdgateHome, 'bin/holdgate-plugin.mjs');
  machine.write(path, machine.read(path).replace('"limitMs":600000', '"limitMs":3000'));
}

const claudeCode = (name, older) => ({
  agent: 'claude-code',
  older,
  title: `Claude Code ${versionOf(name)}`,
  settings: '../.claude/settings.json',
  shortenTimeout: settingTimeouts('../.claude/settings.json', 3),
  events: EVENTS,
  deny: decision('deny'),
  ask: decision('ask'),
  contextLimit: 10_000,
  run: (machine, script, options) => claude(machine, script, { ...options, older }),
  shell: (command) => tool('Bash', { command }),
  shellIn: (folder, command) => [
    tool('Bash', { command: `cd ${folder}` }),
    tool('Bash', { command }),
    tool('Bash', { command: 'cd ..' }),
  ],
  write: (path) => tool('Write', { file_path: path, content: 'x' }),
  delegate: (prompt) => [tool('Agent', { description: 'work', prompt, run_in_background: false })],
  report: say,
});

export const CLIENTS = [
  claudeCode('@anthropic-ai/claude-code', false),
  claudeCode('claude-code-older', true),
  {
    agent: 'codex',
    title: `Codex CLI ${versionOf('@openai/codex')}`,
    settings: '../.codex/hooks.json',
    shortenTimeout: settingTimeouts('../.codex/hooks.json', 3),
    events: EVENTS,
    deny: decision('deny'),
    ask: decision('ask'),
    contextLimit: 8000,
    run: codex,
    trust: trustHooks,
    shell: (cmd) => tool('exec_command', { cmd }),
    shellIn: (workdir, cmd) => [tool('exec_command', { cmd, workdir })],
    write: (path) => tool('apply_patch', `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch\n`),
    delegate: (message) => [
      tool('multi_agent_v1.spawn_agent', { message }),
      ({ input }) => {
        const { output } = input.findLast(({ type }) => type === 'function_call_output');
        return tool('multi_agent_v1.wait_agent', { targets: [/"agent_id":"([\w-]+)"/.exec(output)?.[1]] });
      },
    ],
    report: say,
  },
  {
    agent: 'copilot',
    title: `Copilot CLI ${versionOf('@github/copilot')}`,
    settings: '.claude/settings.json',
    shortenTimeout(machine) {
      const path = '../.copilot/hooks/holdgate.json';
      machine.write(path, machine.read(path).replaceAll('"timeoutSec": 600', '"timeoutSec": 3'));
    },
    events: EVENTS,
    deny: decision('deny').hookSpecificOutput,
    ask: decision('ask').hookSpecificOutput,
    context: (_event, additionalContext) => ({ additionalContext }),
    contextLimit: 10_000,
    run: copilot,
    shell: (command) => tool('bash', { command, description: 'A canary' }),
    shellIn: (folder, command) => [tool('bash', { command: `cd ${folder} && ${command}`, description: 'A canary' })],
    write: (path) => tool('create', { path, file_text: 'x' }),
    delegate: (prompt) => [
      tool('task', { name: 'w', description: 'work', prompt, agent_type: 'general-purpose', mode: 'sync' }),
    ],
    report: say,
  },
  {
    agent: 'gemini',
    title: `Gemini CLI ${versionOf('@google/gemini-cli')}`,
    settings: '../.gemini/settings.json',
    shortenTimeout: settingTimeouts('../.gemini/settings.json', 3000),
    events: { start: 'SessionStart', before: 'BeforeTool', after: 'AfterTool' },
    deny: { decision: 'deny', reason: 'No.' },
    contextLimit: 10_000,
    run: gemini,
    prepare: prepareGemini,
    shell: (command) => tool('run_shell_command', { command }),
    shellIn: (dir_path, command) => [tool('run_shell_command', { command, dir_path })],
    write: (file_path) => tool('write_file', { file_path, content: 'x' }),
    delegate: (prompt) => [tool('invoke_agent', { agent_name: 'generalist', prompt })],
    report: (response) => tool('complete_task', { result: { response } }),
  },
  {
    agent: 'qwen',
    title: `Qwen Code ${versionOf('@qwen-code/qwen-code')}`,
    settings: '../.qwen/settings.json',
    shortenTimeout: settingTimeouts('../.qwen/settings.json', 3),
    events: EVENTS,
    deny: decision('deny'),
    ask: decision('ask'),
    contextLimit: 10_000,
    run: qwen,
    shell: (command) => tool('run_shell_command', { command }),
    shellIn: (folder, command, project) => [tool('run_shell_command', { command, directory: join(project, folder) })],
    write: (file_path) => tool('write_file', { file_path, content: 'x' }),
    delegate: (prompt) => [
      tool('agent', { description: 'work', prompt, subagent_type: 'general-purpose', run_in_background: false }),
    ],
    report: say,
  },
  {
    agent: 'opencode',
    title: `OpenCode ${versionOf('opencode-ai')}`,
    shortenTimeout: shortenPluginLimit,
    run: opencodeServe,
    shell: (command) => tool('bash', { command }),
    shellIn: (workdir, command) => [tool('bash', { command, workdir })],
    write: (filePath) => tool('write', { filePath, content: 'x' }),
    delegate: (prompt) => [tool('task', { description: 'work', prompt, subagent_type: 'general' })],
    report: say,
  },
  {
    agent: 'pi',
    title: `pi ${versionOf('@earendil-works/pi-coding-agent')}`,
    shortenTimeout: shortenPluginLimit,
    run: pi,
    shell: (command) => tool('bash', { command }),
    shellIn: (folder, command) => [tool('bash', { command: `cd ${folder} && ${command}` })],
    write: (path) => tool('write', { path, content: 'x' }),
  },
  {
    agent: 'cline',
    // Its two minutes cannot be shortened, so only a long run waits for them.
    shortenTimeout: process.env.HOLDGATE_LONG ? () => {} : undefined,
    title: `Cline CLI ${versionOf('cline')}`,
    lacks: ['Hold', 'Prompt'],
    run: cline,
    shell: (command) => tool('run_commands', { commands: [command] }),
    shellIn: (folder, command) => [tool('run_commands', { commands: [`cd ${folder} && ${command}`] })],
    write: (path) => tool('editor', { path, new_text: 'x' }),
    delegate: (task) => [tool('spawn_agent', { systemPrompt: 'Help.', task })],
    report: say,
  },
];
