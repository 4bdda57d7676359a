import type { Agent } from '../agent.ts';
import { adapter } from './adapter.ts';
import { wiring } from './wiring.ts';

const program = ['claude', 'claude-code'];
const HOOKS_OFF = '*{disableAllHooks,allowManagedHooksOnly}*';

export const claudeCode: Agent = {
  ...adapter,
  wiring,
  // Only with one of these may a shell have printed something before the hook's answer.
  exitsTwoOnlyWith: ['COPILOT_CLI', 'CLAUDE_CODE_SHELL_PREFIX'],
  variables: {
    perCall: ['CLAUDE_PROJECT_DIR', 'CLAUDE_CONFIG_DIR'],
    shell: ['CLAUDE_CODE_SHELL', 'SHELL'],
    markers: ['CLAUDECODE'],
    inShell: { project: 'CLAUDE_PROJECT_DIR', agentHome: 'CLAUDE_CONFIG_DIR' },
  },
  settingsFiles: [
    // The two usual names are written out so that a symlink to either is followed.
    '{.,~}/.claude/settings{,.local,*}.json',
    '$AGENT_HOME/plugins/cache/holdgate/**',
    '$AGENT_HOME/settings*.json',
    '/etc/claude-code/**',
    '/Library/Application Support/ClaudeCode/**',
  ],
  tokenFiles: ['$AGENT_HOME/.credentials.json'],
  startsWithoutHooks: [
    { program, options: ['--bare', '--safe-mode', '--restricted'] },
    { program, options: { '--settings': HOOKS_OFF } },
    { program, options: { '--managed-settings': HOOKS_OFF } },
    { program, options: { '--setting-sources': '!*user*' } },
    { program, env: { '{CLAUDE_CONFIG_DIR,CLAUDE_CODE_SIMPLE,CLAUDE_CODE_MANAGED_SETTINGS_PATH,HOME}': true } },
    { program, env: { 'CLAUDE_CODE_{SAFE_MODE,RESTRICTED}': ['?*', '!{0,false}'] } },
  ],
  sessionFolders: 'projects/*',
};
