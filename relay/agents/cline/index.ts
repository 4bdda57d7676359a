import type { Agent } from '../agent.ts';
import { adapter } from './adapter.ts';
import { wiring } from './wiring.ts';

const program = 'cline';

export const cline: Agent = {
  ...adapter,
  wiring,
  variables: { perCall: ['CLINE_DIR'], inherited: ['CLINE_DIR'], inShell: { agentHome: 'CLINE_DIR' } },
  // Any other hook or plugin can change a call after Holdgate has judged it.
  settingsFiles: [
    '{.,~}/.cline/{hooks,plugins}/**',
    './.clinerules/hooks/**',
    '~/Documents/Cline/{Hooks,Plugins}/**',
    '$AGENT_HOME/hooks/{Pre,Post}ToolUse{,.sh,.bash,.zsh}',
  ],
  tokenFiles: ['~/.cline/data/{secrets.json,settings/providers.json}'],
  startsWithoutHooks: [
    { program, options: '--config' },
    { program, env: { '{CLINE_DIR,HOME}': true } },
  ],
};
