import type { Agent } from '../agent.ts';
import { adapter } from './adapter.ts';
import { wiring } from './wiring.ts';

export const gemini: Agent = {
  ...adapter,
  wiring,
  variables: {
    perCall: ['GEMINI_PROJECT_DIR', 'GEMINI_CLI_HOME'],
    inherited: ['GEMINI_CLI_SYSTEM_SETTINGS_PATH'],
    markers: ['GEMINI_CLI'],
    inShell: { project: 'GEMINI_PROJECT_DIR' },
  },
  settingsFiles: [
    '{.,~}/.gemini/{settings,trustedFolders}.json',
    '$AGENT_HOME/settings*.json',
    '/etc/gemini-cli/**',
    '/Library/Application Support/GeminiCli/**',
  ],
  tokenFiles: ['$AGENT_HOME/oauth_creds.json'],
  startsWithoutHooks: [{ program: 'gemini', env: { '{GEMINI_CLI_HOME,GEMINI_CLI_SYSTEM_SETTINGS_PATH,HOME}': true } }],
  sessionFolders: 'tmp/*/chats',
};
