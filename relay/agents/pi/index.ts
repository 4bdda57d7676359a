import type { Agent } from '../agent.ts';
import { pluginAdapter } from '../in-process/adapter.ts';
import { toolCallIn } from './tools.ts';
import { agentFolder, wiring } from './wiring.ts';

const program = ['pi', 'pi-coding-agent'];

export const pi: Agent = {
  ...pluginAdapter({ name: wiring.name, hasSubagents: false, toolCallIn }),
  agentHome: agentFolder,
  wiring,
  variables: {
    perCall: ['PI_CODING_AGENT_DIR'],
    inherited: ['PI_CODING_AGENT_DIR'],
    markers: ['PI_CODING_AGENT'],
    inShell: { agentHome: 'PI_CODING_AGENT_DIR' },
  },
  // Any other extension runs in the same process, and can change a call after Holdgate has judged it.
  settingsFiles: [
    '{./.pi,~/.pi/agent}/extensions/**',
    '{./.pi,~/.pi/agent}/settings.json',
    '{~/.pi/agent,$AGENT_HOME}/{trust.json,extensions/holdgate.js}',
  ],
  tokenFiles: ['~/.pi/agent/{auth,mcp-auth}.json', '$AGENT_HOME/{auth,mcp-auth}.json'],
  startsWithoutHooks: [
    ...['--no-extensions', '-ne', '--no-approve', '-na', '--agent-dir'].map((options) => ({ program, options })),
    { program, env: { '{PI_CODING_AGENT_DIR,HOME}': true } },
  ],
  sessionFolders: 'sessions/*',
};
