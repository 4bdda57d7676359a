import type { Agent } from '../agent.ts';
import { pluginAdapter } from '../in-process/adapter.ts';
import { detailsOf, toolCallIn } from './tools.ts';
import { configFolder, wiring } from './wiring.ts';

const program = ['opencode', 'opencode-ai'];

export const opencode: Agent = {
  ...pluginAdapter({ name: wiring.name, hasSubagents: true, toolCallIn, detailsOf }),
  agentHome: configFolder,
  wiring,
  variables: {
    perCall: ['XDG_CONFIG_HOME'],
    inherited: ['XDG_CONFIG_HOME', 'OPENCODE_TEST_MANAGED_CONFIG_DIR'],
    markers: ['OPENCODE'],
    shell: ['SHELL'],
  },
  // Any other plugin or custom tool runs in the same process, and can change a call after Holdgate has judged it.
  settingsFiles: [
    '{./.opencode,~/.opencode,~/.config/opencode}/{plugin,plugins,tool,tools}/**',
    '{.,./.opencode,~/.opencode,~/.config/opencode,$AGENT_HOME}/opencode.{json,jsonc}',
    '~/.config/opencode/config.json',
    '$AGENT_HOME/plugins/holdgate.js',
    '/etc/opencode/**',
    '/Library/Application Support/opencode/**',
  ],
  tokenFiles: ['~/.local/share/opencode/{auth,mcp-auth}.json'],
  startsWithoutHooks: [
    { program, options: '--pure' },
    { program, env: { 'OPENCODE_{PURE,DISABLE_PROJECT_CONFIG,TEST_MANAGED_CONFIG_DIR,TEST_HOME}': true } },
    { program, env: { '{XDG_CONFIG_HOME,HOME}': true } },
  ],
};
