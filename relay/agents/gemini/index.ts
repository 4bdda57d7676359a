import type { Agent } from '../agent.ts';
import { adapter } from './adapter.ts';
import { wiring } from './wiring.ts';

const program = ['gemini', 'gemini-cli'];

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
  startsWithoutHooks: [
    { program, env: { 'GEMINI_CLI_{HOME,SYSTEM_SETTINGS_PATH,SYSTEM_DEFAULTS_PATH,TRUSTED_FOLDERS_PATH}': true } },
    { program, env: { HOME: true } },
    // No hook runs in a folder that is not trusted.
    { program, env: { GEMINI_CLI_TRUST_WORKSPACE: 'false' } },
    { program, env: { GEMINI_RESTRICTED_MODE: 'true' } },
  ],
  sessionFolders: 'tmp/*/chats',
};
