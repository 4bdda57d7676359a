import type { Agent } from '../agent.ts';
import { adapter } from './adapter.ts';
import { wiring } from './wiring.ts';

const program = ['qwen', 'qwen-code'];
const SETTINGS = '{settings.json,trustedFolders.json,.env}';
const TOKENS = '{oauth_creds,mcp-oauth-tokens,mcp-oauth-tokens-v2}.json';

export const qwen: Agent = {
  ...adapter,
  wiring,
  variables: {
    perCall: ['QWEN_PROJECT_DIR', 'QWEN_HOME'],
    inherited: ['QWEN_HOME', 'QWEN_CODE_SYSTEM_SETTINGS_PATH'],
    markers: ['QWEN_CODE'],
    inShell: { agentHome: 'QWEN_HOME' },
  },
  settingsFiles: [
    `{.,~}/.qwen/${SETTINGS}`,
    '$AGENT_HOME/{settings.json,trustedFolders.json}',
    '/etc/qwen-code/**',
    '/Library/Application Support/QwenCode/**',
  ],
  tokenFiles: [`~/.qwen/${TOKENS}`, `$AGENT_HOME/${TOKENS}`],
  startsWithoutHooks: [
    { program, options: ['--bare', '--safe-mode'] },
    { program, env: { '{HOME,QWEN_HOME,QWEN_CODE_{SYSTEM_SETTINGS,SYSTEM_DEFAULTS,TRUSTED_FOLDERS}_PATH}': true } },
    { program, env: { 'QWEN_CODE_{SIMPLE,SAFE_MODE}': ['?*', '!{0,false}'] } },
  ],
  sessionFolders: 'projects/*/chats',
};
